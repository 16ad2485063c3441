//! Times the saves and restores of the exported model that `TINYTD_MODEL` names, on a micro:bit.
#![no_std]
#![no_main]

#[path = "replays/ram.rs"]
mod ram;

mod model {
    include!(env!("TINYTD_MODEL"));
}

use board::ConstStaticCell;
use defmt::{println, unwrap};
use ram::Ram;
use tinytd::checkpoint::Checkpoints;

board::entry!(main);

/// Each half has room for a whole record and at least one short one.
const FLASH_BYTES: usize = 2 * (2 * model::CHECKPOINT_BYTES as usize).next_multiple_of(1024);

static PREDICTOR: ConstStaticCell<model::Predictor> = ConstStaticCell::new(model::new());
static FLASH: ConstStaticCell<Ram<FLASH_BYTES>> = ConstStaticCell::new(Ram([0; FLASH_BYTES]));

/// The ticks of 16 MHz that `job` takes, by the nRF51's first timer.
fn ticks<T>(job: impl FnOnce() -> T) -> (u32, T) {
    let register = |offset: usize| (0x4000_8000 + offset) as *mut u32;
    // SAFETY: these are the timer's registers, which nothing else uses.
    unsafe {
        // Count in 32 bits, undivided, from zero.
        for (offset, value) in [(0x508, 3), (0x510, 0), (0x00C, 1), (0x000, 1)] {
            register(offset).write_volatile(value);
        }
        let result = job();
        register(0x040).write_volatile(1);
        (register(0x540).read_volatile(), result)
    }
}

fn main() {
    let (predictor, flash) = (PREDICTOR.take(), FLASH.take());
    unwrap!(model::start(predictor));
    let mut checkpoints = unwrap!(Checkpoints::new(
        flash,
        0..FLASH_BYTES as u32,
        model::LABELS
    ));
    for _ in 0..2 {
        let (save, saved) = ticks(|| checkpoints.save(predictor));
        let (restore, restored) = ticks(|| checkpoints.restore(predictor));
        defmt::assert!(unwrap!(saved) == unwrap!(restored));
        println!("save {=u32}", save);
        println!("restore {=u32}", restore);
    }
}
