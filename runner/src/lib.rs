//! The host side of tinytd: environments, exact answers, log files and the command line.

mod cli;
#[doc(hidden)]
pub mod embed;

mod dataset;
mod feed;
mod fit;
mod inspect;
mod log;
mod predict;
mod question;
mod task;
mod train;

mod env;
#[doc(hidden)]
pub mod evaluation;
mod exact;
mod plot;
mod random;
mod reproduce;
mod simulate;
mod spectrum;
mod stats;

mod export;
mod heap;
mod model_file;
mod output;
mod ram;

pub use cli::main;
pub use env::{Environment, Reading, Step};
pub use rand::Rng;
pub use simulate::{Report, simulate};
