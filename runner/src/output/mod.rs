//! Where results go: files, and the terminal.

mod destinations;
mod files;
mod ledger;
mod staged;
mod terminal;

pub(crate) use destinations::check_destinations;
pub(crate) use files::{Folder, Kind};
pub use terminal::Rendered;
pub(crate) use terminal::{digits, print, progress, say};
