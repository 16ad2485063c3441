//! Power cuts at every byte of an erase and of a write, on each kind of flash.

use tinytd::checkpoint::CheckpointError;

use crate::mock::Cells;
use crate::{Flash, Td, dumped, learn, state, tiny, whole};

/// What a device that boots now would hold, if it finds a checkpoint.
pub fn boot(flash: &mut Flash) -> Option<Vec<u8>> {
    flash.power = usize::MAX;
    let mut learner = tiny();
    let booted = match whole(flash).restore(&mut learner) {
        Ok(_) => Some(state(&learner)),
        Err(CheckpointError::Empty | CheckpointError::Damaged) => None,
        Err(error) => panic!("{error}"),
    };
    // A debugger's dump shows torn words as if they were whole.
    if flash.cells != Cells::Ecc {
        assert_eq!(dumped(&flash.bytes).map(|found| found.1), booted);
    }
    booted
}

/// Cuts a save of `learner` at each byte in turn, and hands each flash that results to `then`.
pub fn cut_everywhere(flash: &Flash, learner: &Td, mut then: impl FnMut(&mut Flash)) {
    let before = boot(&mut flash.clone());
    let after = Some(state(learner));
    for power in 0.. {
        let mut flash = flash.clone();
        flash.power = power;
        let saved = whole(&mut flash).save(learner);
        let booted = boot(&mut flash);
        if saved.is_ok() {
            assert_eq!(booted, after);
            // Every byte after the header and the labels was written, and so has had a cut.
            assert!(power > state(learner).len() - 24);
            return;
        }
        // A cut in the padding, or in a last byte that had all its bits, completes the save.
        assert!(booted == before || booted == after, "cut at byte {power}");
        then(&mut flash);
    }
}

pub fn learned(steps: u64) -> Td {
    let mut learner = tiny();
    learn(&mut learner, steps);
    learner
}

#[test]
fn two_cuts_running_never_lose_the_last_complete_save() {
    for cells in Cells::ALL {
        let mut flash = Flash::of(cells, 384);
        for steps in [1, 2] {
            whole(&mut flash).save(&learned(steps)).unwrap();
        }
        let (first, second, clean) = (learned(3), learned(4), learned(5));
        cut_everywhere(&flash, &first, |flash| {
            cut_everywhere(flash, &second, |flash| {
                whole(flash).save(&clean).unwrap();
                assert_eq!(boot(flash), Some(state(&clean)));
            });
        });
    }
}

#[test]
fn a_cut_is_survived_from_the_first_save_on() {
    for cells in Cells::ALL {
        let mut flash = Flash::of(cells, 384);
        let clean = learned(9);
        for steps in 1..=4 {
            cut_everywhere(&flash, &learned(steps), |flash| {
                whole(flash).save(&clean).unwrap();
                assert_eq!(boot(flash), Some(state(&clean)));
            });
            whole(&mut flash).save(&learned(steps)).unwrap();
        }
    }
}

#[test]
fn a_cut_while_clearing_never_brings_back_an_older_save() {
    for cells in Cells::ALL {
        let mut saved = Flash::of(cells, 384);
        for steps in 1..=3 {
            whole(&mut saved).save(&learned(steps)).unwrap();
            for power in 0..384 {
                let mut flash = saved.clone();
                flash.power = power;
                assert!(whole(&mut flash).clear().is_err());
                assert!(boot(&mut flash).is_none_or(|booted| booted == state(&learned(steps))));
                // Nor do that cut and one in the next save leave the flash unusable.
                flash.power = 10;
                assert!(whole(&mut flash).save(&tiny()).is_err());
                flash.power = usize::MAX;
                whole(&mut flash).save(&learned(7)).unwrap();
                assert_eq!(boot(&mut flash), Some(state(&learned(7))));
            }
        }
        whole(&mut saved).clear().unwrap();
        let restored = whole(&mut saved).restore(&mut tiny());
        assert_eq!(restored, Err(CheckpointError::Empty));
    }
}
