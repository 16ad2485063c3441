//! The commands of the manual's page on controllers run, and its firmware learns to balance a pole.

use anyhow::{Result, ensure};

use super::manual;
use crate::build::{OptLevel, cargo, example_path, output, scratch};
use crate::qemu::Log;
use crate::target::Target;

/// Gymnasium's mark for this task, of 500 steps.
const SOLVED: u64 = 475;

pub fn check(target: Target) -> Result<String> {
    let folder = scratch("pole")?;
    manual::run("docs/controller.md", &folder)?;
    let mut build = cargo("build", target, OptLevel::Size);
    output((build.arg("--example=pole")).env("TINYTD_MODEL", folder.join("pole.rs")))?;
    let log = Log::of(&example_path("pole", target))?;
    let (trials, ram) = (log.numbers("trial")?, log.number("ram")?);
    let mean = trials.iter().sum::<u64>() / trials.len() as u64;
    let text = format!("it learns to balance for {mean} steps of 500, in {ram} bytes of RAM");
    ensure!(mean >= SOLVED && ram <= 8192, text);
    Ok(text)
}
