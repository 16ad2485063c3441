//! What `boards/run test` checks.

mod bits;
mod c;
mod exported;
mod header;
mod lint;
mod manual;
mod memory;
mod microbit;
mod no_panic;
mod replay;

use anyhow::Result;

use crate::models::{adc, robot};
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
    check("exported", &ALL, exported::check),
    check("adc-rust", &[CORTEX_M0], |target| {
        replay::in_rust(target, adc()?)
    }),
    check("adc-c", &ALL, |target| replay::in_c(target, adc()?)),
    check("robot-rust", &ALL, |target| {
        replay::in_rust(target, robot()?)
    }),
    check("robot-alone", &[CORTEX_M0], |target| {
        replay::learning_alone(target, robot()?)
    }),
    check("robot-c", &ALL, |target| replay::in_c(target, robot()?)),
    check("c-examples", &ALL, c::examples),
    check("c-link", &[CORTEX_M4F, CORTEX_M0], c::link_orders),
    check("c-manual", &[CORTEX_M4F], manual::c),
    check("microbit", &[CORTEX_M0], microbit::check),
];

/// What `boards/run lint` checks.
pub const LINTS: &[Check] = &[check("clippy", &ALL, lint::check)];
