//! Feeds the raw rows of `rows.bin` to the exported model that `TINYTD_MODEL` names. It writes the
//! answers to `values.bin`, followed by the stack that it took. It has no log, so that its size is
//! nearly all tinytd's.

mod flash;
#[path = "../../../support/src/stack.rs"]
mod stack;

mod model {
    include!(env!("TINYTD_MODEL"));
}

use core::hint::black_box;

use semihosting::fs::File;
use semihosting::io::{Read, Write};
use tinytd::Error;
use tinytd::checkpoint::Checkpoints;

use self::flash::{FLASH_BYTES, FileFlash};
use crate::WHOLE;

const INPUTS: usize = model::Readings::COLUMNS.len();
/// A model with an action is also asked what would come if that were held at this value.
const HELD: f32 = 50.0;

static mut PREDICTOR: model::Predictor = model::new();

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    semihosting::process::exit(1)
}

#[cfg_attr(target_arch = "arm", cortex_m_rt::entry)]
#[cfg_attr(target_arch = "riscv32", riscv_rt::entry)]
fn main() -> ! {
    stack::paint();
    semihosting::process::exit(replay().is_none().into())
}

#[inline(never)]
fn replay() -> Option<()> {
    // SAFETY: this runs once, and nothing else names the static.
    let predictor = unsafe { black_box(&raw mut PREDICTOR).as_mut() }?;
    (!WHOLE || model::self_test(predictor)).then_some(())?;
    model::start(predictor).ok()?;
    let mut rows = File::open(c"rows.bin").ok()?;
    let mut values = File::create(c"values.bin").ok()?;
    let mut put = |word: [u8; 4]| values.write(&word).ok().map(drop);
    let (mut ticks, mut row) = ([0; 4], [[0; 4]; INPUTS]);
    while rows.read(&mut ticks).ok()? > 0 {
        rows.read(row.as_flattened_mut()).ok()?;
        let (readings, ticks) = (row.map(f32::from_le_bytes), u32::from_le_bytes(ticks));
        predictor.observe(&readings, ticks).ok()?;
        for index in 0..model::Answers::COLUMNS.len() {
            put(predictor.answers().get(index)?.to_le_bytes())?;
            if WHOLE && let Some([low, high]) = predictor.interval(index) {
                put(low.to_le_bytes()).and(put(high.to_le_bytes()))?;
            }
        }
        if WHOLE {
            put(predictor.surprise()?.to_le_bytes())?;
            let mut answers = [0.0; model::Answers::COLUMNS.len()];
            if let Ok(()) | Err(Error::Unknown) = predictor.what_if(&[HELD], &mut answers, &mut [])
            {
                (answers.iter()).try_for_each(|answer| put(answer.to_le_bytes()))?;
            }
        }
    }
    if WHOLE {
        save_and_restore(predictor)?;
        use_the_rest(predictor);
    }
    put(stack::peak()?.to_le_bytes())
}

fn save_and_restore(predictor: &mut model::Predictor) -> Option<()> {
    let file = File::options().read(true).write(true).open(c"flash.bin");
    let flash = FileFlash(file.ok()?);
    let mut checkpoints = Checkpoints::new(flash, 0..FLASH_BYTES, model::LABELS).ok()?;
    // The second save has the factory's state in it unless the restore works.
    checkpoints.save(predictor).ok()?;
    model::start(predictor).ok()?;
    checkpoints.restore(predictor).ok()?;
    checkpoints.save(predictor).ok().map(drop)
}

/// The other calls that firmware makes, for the flash and the stack that they take.
fn use_the_rest(predictor: &mut model::Predictor) {
    black_box(predictor.reward(black_box(1.0)).is_ok());
    black_box(predictor.importance_ratio(black_box(1.0)).is_ok());
    predictor.terminate();
    black_box(&mut *predictor).gap();
    predictor.begin_series();
    predictor.set_clock(black_box(1), black_box(1));
    black_box(predictor.set_learning(black_box(false)).is_ok());
    black_box(predictor.health());
}
