//! What `boards/run test` checks.

mod bits;
mod exported;
mod lint;
mod manual;
mod memory;
mod microbit;
mod no_panic;
mod pole;
mod replay;
mod saving;

use anyhow::Result;

use self::replay::Extent::{Bare, Whole};
use crate::models::{adc, gauge, heater, linear, pair, robot};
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
    check("bits", &ALL, bits::check),
    check("small-td", &[CORTEX_M4F], memory::small_td),
    check("large", &[RV32], memory::large),
    check("no-panic", &ALL, no_panic::check),
    check("no-panic-control", &[CORTEX_M0], no_panic::control),
    check("exported", &ALL, exported::check),
    check("linear-bare", &[CORTEX_M0], |on| {
        replay::small(on, linear()?)
    }),
    check("pair-bare", &ALL, |on| replay::in_rust(on, pair()?, Bare)),
    check("gauge-rust", &ALL, |on| {
        replay::in_rust(on, gauge()?, Whole)
    }),
    check("gauge-bare", &[CORTEX_M0], |on| {
        replay::in_rust(on, gauge()?, Bare)
    }),
    check("what-if", &ALL, |on| replay::in_rust(on, heater()?, Whole)),
    check("adc-rust", &[RV32], |on| replay::in_rust(on, adc()?, Whole)),
    check("robot-rust", &[CORTEX_M4F], |on| {
        replay::in_rust(on, robot()?, Whole)
    }),
    check("robot-bare", &[CORTEX_M0], |on| {
        replay::in_rust(on, robot()?, Bare)
    }),
    check("saving", &[CORTEX_M0], saving::check),
    check("pole", &[CORTEX_M4F], pole::check),
    check("manual", &[CORTEX_M0], manual::check),
    check("microbit", &[CORTEX_M0], microbit::check),
];

/// What `boards/run lint` checks.
pub const LINTS: &[Check] = &[check("clippy", &ALL, lint::check)];
