//! Models of every kind and version, exported to Rust, pass their self-tests.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::build::{OptLevel, cargo, example_path, output, scratch};
use crate::models::{Needs, every_kind, export};
use crate::qemu::Log;
use crate::target::Target;

/// Exports each of them to `folder`, and gives their names.
pub fn export_all(folder: &Path) -> Result<Vec<(&'static str, Needs)>> {
    let export_one = |model: &'static PathBuf| {
        let name = model.file_stem().and_then(|name| name.to_str());
        let name = name.context("it has no name")?;
        let module = folder.join(name).with_extension("rs");
        Ok((name, export(model, &module)?))
    };
    every_kind()?.iter().map(export_one).collect()
}

pub fn check(target: Target) -> Result<String> {
    let folder = scratch(&format!("rust-{}", target.triple))?;
    let models = export_all(&folder)?;
    let mut build = cargo("build", target, OptLevel::Size);
    output(build.arg("--example=exported").env("TINYTD_MODELS", folder))?;
    let log = Log::of(&example_path("exported", target))?;

    for (name, needs) in &models {
        needs.check_ram(log.number(name)?).context(*name)?;
        let stack = log.number(&format!("{name}-stack"))?;
        ensure!(
            stack <= needs.get("stack")?,
            "{name}: {stack} bytes is more stack than export printed"
        );
    }
    Ok(format!(
        "{} self-tests pass, in the RAM and stack printed",
        models.len()
    ))
}
