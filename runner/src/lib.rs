//! The host side of tinytd: environments, exact answers, log files and the command line.
//!
//! A program that fits, predicts or exports starts at [`api`].

pub mod api;
mod cli;

#[doc(hidden)]
pub mod control;
mod cost;
mod dataset;
mod experience;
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
#[doc(hidden)]
pub use cli::run as command;
pub use env::{Environment, Reading, Step};
pub use rand::Rng;
#[doc(hidden)]
pub use simulate::Papers;
pub use simulate::{Report, simulate};
