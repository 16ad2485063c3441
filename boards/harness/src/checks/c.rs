//! C exports build with their own Makefile, link beside the C libraries, and run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::build::{boards, output, scratch, target_dir};
use crate::models::{adc, every_kind, export};
use crate::target::Target;

/// Where the target's C exports go. They all share it, so that the library is built once.
pub fn folder(target: Target) -> Result<PathBuf> {
    scratch(&format!("c-{}", target.triple))
}

/// Builds `main` with the export in the target's folder and runs it. Gives the program's path.
pub fn run(target: Target, main: &Path, variables: &[&str]) -> Result<PathBuf> {
    let folder = folder(target)?;
    let name = main.file_stem().context("it has no name")?;
    let program = folder.join("build").join(target.triple).join(name);
    // Make would not notice that the variables have changed.
    fs::remove_file(&program).ok();
    let mut make = Command::new("timeout");
    make.args([
        "900",
        "make",
        "run",
        "CFLAGS=-std=gnu99 -trigraphs -Os -Wall -Wextra -Werror",
    ])
    .args([
        format!("TARGET={}", target.triple),
        format!("MAIN={}", main.display()),
    ])
    .args(variables)
    .env("CARGO_TARGET_DIR", target_dir());
    output(make.current_dir(folder))?;
    Ok(program)
}

/// Each example begins with its self-test, and exits with a failure if any call does.
pub fn examples(target: Target) -> Result<String> {
    let models = [&every_kind()?[..], std::slice::from_ref(&adc()?.model)].concat();
    for model in &models {
        export(model, "--c", &folder(target)?)?;
        run(target, Path::new("example.c"), &[]).with_context(|| model.display().to_string())?;
    }
    Ok(format!("{} examples pass their self-tests", models.len()))
}

pub fn link_orders(target: Target) -> Result<String> {
    export(&adc()?.model, "--c", &folder(target)?)?;
    // The Makefile puts LDFLAGS before tinytd's library, and LDLIBS after it.
    for libraries in ["LDFLAGS=-lm -lc -lgcc", "LDLIBS=-lm -lc -lgcc"] {
        run(target, &boards().join("c/clash.c"), &[libraries])?;
    }
    let abi = if target.has_fpu() { "hard" } else { "soft" };
    Ok(format!(
        "links before and after newlib-nano, with {abi} floats"
    ))
}
