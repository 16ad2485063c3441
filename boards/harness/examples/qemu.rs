//! `boards/run qemu ELF [QEMU OPTIONS]`: runs firmware and prints its log.

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use tinytd_harness::qemu::Machine;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (elf, options) = arguments.split_first().context("name an ELF file")?;
    let mut machine = Machine::start(Path::new(elf), Path::new("."), options)?;
    while let Some(line) = machine.line()? {
        if writeln!(io::stdout(), "{line}").is_err() {
            // The reader has left, as `head` does.
            break;
        }
    }
    Ok(())
}
