//! What `boards/run test` checks.

mod bits;
mod header;
mod memory;
mod no_panic;

use anyhow::Result;

use crate::target::{ALL, CORTEX_M0, CORTEX_M4F, RV32, Target};

pub struct Check {
    pub name: &'static str,
    pub targets: &'static [Target],
    /// Gives what it found, in a few words.
    pub run: fn(Target) -> Result<String>,
}

const fn check(
    name: &'static str,
    targets: &'static [Target],
    run: fn(Target) -> Result<String>,
) -> Check {
    Check { name, targets, run }
}

pub const CHECKS: &[Check] = &[
    check("header", &[RV32], header::check),
    check("bits", &ALL, bits::check),
    check("small-td", &ALL, memory::small_td),
    // The micro:bit has no room for it.
    check("large", &[CORTEX_M4F, RV32], memory::large),
    check("no-panic", &ALL, no_panic::check),
    check("no-panic-control", &[CORTEX_M0], no_panic::control),
];
