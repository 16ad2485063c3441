//! Nothing in the core can reach the panic handler.

use anyhow::{Context, Result, bail, ensure};

use crate::build::{OptLevel, cargo, firmware, output};
use crate::target::Target;

pub fn check(target: Target) -> Result<String> {
    for level in [OptLevel::Speed, OptLevel::Size] {
        firmware("no_panic", target, level).context(format!("at opt-level {}", level.name()))?;
    }
    Ok("links with no panic handler at opt-levels 3 and s".into())
}

/// The same firmware with one index that may be out of bounds must not link.
pub fn control(target: Target) -> Result<String> {
    let mut build = cargo("build", target, OptLevel::Size);
    let Err(error) = output(build.args(["--example=no_panic", "--features=control"])) else {
        bail!("firmware that can panic was linked");
    };
    let expected = "undefined symbol: something_can_panic";
    ensure!(error.to_string().contains(expected), error);
    Ok("firmware that can panic does not link".into())
}
