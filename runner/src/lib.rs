//! The host side of tinytd: environments, exact answers, log files and the command line.

mod cli;

mod dataset;

mod output;

pub use cli::main;
