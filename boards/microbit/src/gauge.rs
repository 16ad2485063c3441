//! A battery gauge on a BBC micro:bit v1: how long until the cell is under 3.3 V, between what
//! bounds, and how likely that is within two minutes. It learns from each flight.
//!
//! `cell.rs` comes from `tinytd export`; tinytd's docs/firmware.md has the steps. This firmware
//! has run only in QEMU.
#![no_std]
#![no_main]

mod battery;
mod cell;

use defmt::{info, warn};

#[cfg(feature = "probe")]
use defmt_rtt as _;
#[cfg(feature = "qemu")]
use defmt_semihosting as _;
use {nrf51_pac as _, panic_probe as _};

const LIMIT_VOLTS: f32 = 3.3;
const LOG_EVERY_SECONDS: u32 = 20;
const CYCLES_PER_SECOND: u32 = 16_000_000;

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns this into a `&'static mut`. It is all zeros, so it takes no flash.
    static mut GAUGE: cell::Predictor = cell::new();
    let gauge = GAUGE;
    defmt::assert!(cell::self_test(gauge), "the host gave other bits");

    let (mut battery, mut seconds, mut is_low) = (battery::Battery::new(), 0_u32, false);
    loop {
        if !cfg!(feature = "qemu") {
            cortex_m::asm::delay(CYCLES_PER_SECOND);
        }
        seconds += 1;
        let Some(readings) = battery.read() else {
            // The next flight does not follow from this one, but what was learned stays.
            gauge.begin_series();
            is_low = false;
            continue;
        };
        let ticks = seconds.wrapping_mul((1.0 / cell::TICK_SECONDS + 0.5) as u32);
        if let Err(error) = gauge.observe(&readings.to_array(), ticks) {
            warn!("reading refused: {}", error);
        } else if readings.voltage < LIMIT_VOLTS && !is_low {
            is_low = true;
            info!("{} s: under {} V", seconds, LIMIT_VOLTS);
        } else if seconds % LOG_EVERY_SECONDS == 0 && !is_low {
            let (coming, [low, high]) = (cell::Answers::of(gauge), cell::Answers::intervals(gauge));
            info!(
                "{} s: {} s left, from {} to {}; {}% within two minutes",
                seconds,
                coming.time as u32,
                low.time as u32,
                high.time as u32,
                (100.0 * coming.chance) as u32,
            );
        }
    }
}
