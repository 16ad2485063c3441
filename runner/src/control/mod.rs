//! Controllers: models that choose among actions.
//!
//! `design` lays one out within a budget, on `grids` or the papers' `network`. One that is `blank`
//! learns by `trying`. `logged` learns one from a log, and says what it is worth.

mod blank;
mod design;
mod grids;
pub(crate) mod logged;
mod network;
mod trying;

pub use self::blank::{Blank, Sense};
pub use self::trying::Trainer;
