//! Predicts a heater's temperature on a BBC micro:bit v1, keeps learning, and survives power cuts.
//!
//! `model.rs` comes from `tinytd export`; tinytd's docs/firmware.md has the steps. This firmware
//! has run only in QEMU.
#![no_std]
#![no_main]

mod flash;
mod model;
mod sampler;
mod sensors;
mod thermistor;

use defmt::{info, unwrap, warn};
use embedded_storage::nor_flash::ReadNorFlash;
use tinytd::checkpoint::{CheckpointError, Checkpoints};

#[cfg(feature = "probe")]
use defmt_rtt as _;
#[cfg(feature = "qemu")]
use defmt_semihosting as _;
use panic_probe as _;

/// An hour's samples, since flash wears out. In QEMU it does not, and nobody wants to wait.
const SAVE_EVERY: u32 = if cfg!(feature = "qemu") { 100 } else { 36_000 };
const LOG_EVERY: u32 = 50;

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns this into a `&'static mut`. It is all zeros, so it takes no flash.
    static mut PREDICTOR: model::Predictor = model::new();
    let predictor = PREDICTOR;
    let chip = unwrap!(nrf51_pac::Peripherals::take());

    defmt::assert!(model::self_test(predictor), "the host gave other bits");
    unwrap!(model::start(predictor));

    let flash = flash::Flash(chip.NVMC);
    let region = 0..flash.capacity() as u32;
    let mut checkpoints = unwrap!(Checkpoints::new(flash, region, model::LABELS));
    match checkpoints.restore(predictor) {
        Ok(number) => info!(
            "resumed checkpoint {} after {} updates",
            number,
            predictor.health().updates
        ),
        Err(CheckpointError::Empty) => info!("starting from the factory model"),
        Err(error) => warn!("starting from the factory model: {}", error),
    }
    // Time has passed since the save.
    predictor.gap();

    sampler::start(chip.TIMER0, sensors::Sensors::new());
    let mut count = 0;
    loop {
        let sample = sampler::next();
        if sample.lost > 0 {
            predictor.gap();
            warn!(
                "lost {} samples; gaps so far: {}",
                sample.lost,
                predictor.health().gaps
            );
        }
        count += 1;
        match predictor.observe(&sample.readings.to_array(), sample.millis) {
            Ok(coming) if count % LOG_EVERY == 0 => {
                info!(
                    "{} ms: {} C now, {} C coming",
                    sample.millis, sample.readings.temperature, coming
                );
            }
            Ok(_) => {}
            Err(error) => warn!("reading refused: {}", error),
        }
        if count == SAVE_EVERY {
            count = 0;
            // QEMU's flash takes no time. This stands in for it, so that a slow run can fill the queue.
            #[cfg(feature = "qemu")]
            cortex_m::asm::delay(3_400_000);
            match checkpoints.save(predictor) {
                Ok(number) => info!(
                    "saved checkpoint {} after {} updates",
                    number,
                    predictor.health().updates
                ),
                Err(error) => warn!("not saved: {}", error),
            }
        }
    }
}
