//! The host's side of the firmware tests.

mod budgets;
mod build;
mod checks;
mod image;
mod models;
pub mod qemu;
mod skipped;
mod suite;
mod target;

pub use suite::run;
