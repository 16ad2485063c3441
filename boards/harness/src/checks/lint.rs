//! Clippy has nothing to say of the firmware, or of the code that `tinytd export` writes.

use std::process::Command;

use anyhow::Result;

use super::exported::export_all;
use crate::build::{OptLevel, boards, cargo, output, scratch, target_dir};
use crate::models::{adc, export, gauge, tinytd};
use crate::target::{CORTEX_M0, Target};

const STRICT: [&str; 2] = ["--", "-Dwarnings"];

pub fn check(target: Target) -> Result<String> {
    let folder = scratch(&format!("lint-{}", target.triple))?;
    export_all(&folder)?;
    export(&adc()?.model, &folder.join("adc.rs"))?;
    let mut clippy = cargo("clippy", target, OptLevel::Size);
    clippy
        .env("TINYTD_MODELS", &folder)
        .env("TINYTD_MODEL", folder.join("adc.rs"));
    output(
        clippy
            .args(["--package=tinytd-board", "--lib", "--examples"])
            .args(STRICT),
    )?;
    if target == CORTEX_M0 {
        example()?;
    }
    Ok("clean".into())
}

fn example() -> Result<()> {
    let folder = scratch("lint-example")?;
    output(
        Command::new("cp")
            .arg("-r")
            .arg(boards().join("microbit/."))
            .arg(&folder),
    )?;
    let question = [
        "heater.csv",
        "--signal=temperature",
        "--gamma=0.9",
        "--ram=2KiB",
        "-omodel",
    ];
    output(tinytd("fit")?.args(question).current_dir(&folder))?;
    export(&folder.join("model"), &folder.join("src/model.rs"))?;
    export(&gauge()?.model, &folder.join("src/cell.rs"))?;
    let cargo = || {
        let mut cargo = Command::new("cargo");
        cargo
            .env("CARGO_TARGET_DIR", target_dir())
            .current_dir(&folder);
        cargo
    };
    output(cargo().args(["fmt", "--check"]))?;
    output(
        cargo()
            .args(["clippy", "--release", "--examples"])
            .args(STRICT),
    )?;
    Ok(())
}
