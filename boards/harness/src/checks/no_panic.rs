//! Nothing in the core can reach the panic handler.

use anyhow::{Result, bail, ensure};

use crate::build::{OptLevel, cargo, firmware, output};
use crate::target::Target;

/// The Cortex-M4F is built for speed and the others for size, so that each set of kernels and
/// each level is seen.
pub fn check(target: Target) -> Result<String> {
    let level = match target.has_fpu() {
        true => OptLevel::Speed,
        false => OptLevel::Size,
    };
    firmware("no_panic", target, level)?;
    let level = level.name();
    Ok(format!("links with no panic handler at opt-level {level}"))
}

/// The same firmware with one index that may be out of bounds in the place of the core must not link.
pub fn control(target: Target) -> Result<String> {
    let mut build = cargo("build", target, OptLevel::Size);
    let Err(error) = output(build.args(["--example=no_panic", "--features=control"])) else {
        bail!("firmware that can panic was linked");
    };
    let expected = "undefined symbol: something_can_panic";
    ensure!(error.to_string().contains(expected), error);
    Ok("firmware that can panic does not link".into())
}
