//! Simulated models of every kind, exported to Rust, pass their self-tests.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::build::{OptLevel, cargo, example_path, output, scratch};
use crate::models::{Needs, SIMULATED, export, simulated};
use crate::qemu::Log;
use crate::target::Target;

/// Exports every simulated model to `folder`.
pub fn export_all(folder: &Path) -> Result<Vec<Needs>> {
    let export_one = |(model, (name, _)): (&PathBuf, (&str, _))| {
        export(model, "--rust", &folder.join(name).with_extension("rs"))
    };
    simulated()?.iter().zip(SIMULATED).map(export_one).collect()
}

pub fn check(target: Target) -> Result<String> {
    let folder = scratch(&format!("rust-{}", target.triple))?;
    let needs = export_all(&folder)?;
    let mut build = cargo("build", target, OptLevel::Size);
    output(build.arg("--example=exported").env("TINYTD_MODELS", folder))?;
    let log = Log::of(&example_path("exported", target))?;

    for ((name, _), needs) in SIMULATED.into_iter().zip(needs) {
        needs.check_ram(log.number(name)?).context(name)?;
        let stack = log.number(&format!("{name}-stack"))?;
        ensure!(
            stack <= needs.get("stack")?,
            "{name}: {stack} bytes is more stack than export printed"
        );
    }
    Ok(format!(
        "{} self-tests pass, in the RAM and stack printed",
        SIMULATED.len()
    ))
}
