//! The command line: parses the arguments, runs one command and reports its failure.

mod budgets;
mod fit;
mod new;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Neural policy evaluation for microcontrollers: learn from a log or a simulation, then run the
/// same learner on the chip.
#[derive(Parser)]
#[command(name = "tinytd", version, after_help = "Example:\n  tinytd simulate")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Fit(Box<fit::Args>),
    New(Box<new::Args>),
    Predict(Box<crate::predict::PredictArgs>),
    Inspect(Box<crate::inspect::InspectArgs>),
    Export(crate::export::ExportArgs),
    Simulate(Box<crate::simulate::SimulateArgs>),
    Spectrum(crate::spectrum::SpectrumArgs),
    Reproduce(crate::reproduce::ReproduceArgs),
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Fit(args) => args.run(),
            Self::New(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Inspect(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Simulate(args) => crate::simulate::command(&args),
            Self::Spectrum(args) => crate::spectrum::command(&args),
            Self::Reproduce(args) => crate::reproduce::command(&args),
        }
    }
}

/// Runs the `tinytd` command with the arguments of this process.
pub fn main() -> ExitCode {
    run(std::env::args_os()).into()
}

/// Runs it with these `arguments`, the first of which is its name, and gives its exit code. Wrong
/// arguments end the process.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match Cli::parse_from(arguments).command.run() {
        Ok(()) => 0,
        Err(error) if reader_left(&error) => 0,
        Err(error) => {
            crate::output::say("error", format_args!("{error:#}"));
            1
        }
    }
}

/// Whether standard output was closed early, as `head` does.
fn reader_left(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
