//! Saves and restores are quick.

use std::fs;

use anyhow::{Result, ensure};
use tinytd::Model;

use crate::build::{OptLevel, cargo, example_path, output, scratch};
use crate::models::{export, pair};
use crate::qemu::Log;
use crate::target::Target;

/// The timer counts at 16 MHz, and QEMU takes a nanosecond for an instruction.
const INSTRUCTIONS_A_TICK: f64 = 62.5;
const MOST_A_BYTE: f64 = 40.0;

pub fn check(target: Target) -> Result<String> {
    let (model, module) = (&pair()?.model, scratch("saving")?.join("model.rs"));
    let whole = export(model, &module)?.get("checkpoint")? as f64;
    let short = 16.0 + 4.0 * Model::parse(&fs::read(model)?)?.state().count() as f64;
    let mut build = cargo("build", target, OptLevel::Size);
    output(build.arg("--example=saving").env("TINYTD_MODEL", module))?;
    let log = Log::of(&example_path("saving", target))?;
    let mut found = Vec::new();
    for call in ["save", "restore"] {
        for (ticks, bytes) in log.numbers(call)?.into_iter().zip([whole, short]) {
            found.push((call, bytes, ticks as f64 * INSTRUCTIONS_A_TICK / bytes));
        }
    }
    let text = format!("instructions a byte: {found:.0?}");
    ensure!(
        found.iter().all(|it| (8.0..MOST_A_BYTE).contains(&it.2)),
        text
    );
    Ok(text)
}
