//! Slots with room for short records: their wear, and all that can go wrong between them.

use crate::mock::{Cells, Mock};
use crate::power::{boot, cut_everywhere, learned};
use crate::refusals::seal;
use crate::*;

/// Two slots, each with room for a whole record and two short ones.
const SIZE: usize = 1024;
const SAVES_A_SLOT: u64 = 3;

fn after(saves: u64, mut flash: Flash) -> Flash {
    for steps in 1..=saves {
        assert_eq!(whole(&mut flash).save(&learned(steps)), Ok(steps as u32));
    }
    flash
}

/// What the first release left after two saves, built from the manual's table.
fn released(cells: Cells) -> Flash {
    let mut flash = Flash::of(cells, SIZE);
    let mut bytes = flash.bytes.clone();
    for (slot, sequence) in bytes.chunks_mut(SIZE / 2).zip([1_u32, 2]) {
        let model = state(&learned(sequence.into()));
        let [sequence, length] = [sequence, model.len() as u32].map(u32::to_le_bytes);
        let mut record = [&b"TTDC"[..], &sequence, &length, &model, &[0; 4]].concat();
        seal(&mut record);
        slot[..record.len()].copy_from_slice(&record);
    }
    flash.inherit(&bytes);
    flash
}

#[test]
fn saves_hold_only_state_and_wear_32_pages_evenly() {
    let mut flash = Mock::<1, 4, 256>::new(32 * 256);
    let (labels, learner) = ([b'x'; 500], tiny());
    let mut short = 0;
    for _ in 0..300 {
        flash.written = 0;
        let mut checkpoints = Checkpoints::new(&mut flash, 0..32 * 256, &labels).unwrap();
        checkpoints.save(&learner).unwrap();
        short += u32::from(flash.written <= state(&learner).len());
        let erases = || flash.erases.iter().copied();
        assert!(erases().max().unwrap() <= erases().min().unwrap() + 1);
    }
    let slots_begun = flash.erases[0] + flash.erases[31];
    assert!(
        short == 300 - slots_begun && slots_begun <= 15,
        "{slots_begun}"
    );
}

#[test]
fn cuts_lose_at_most_the_save_in_progress_as_the_region_wraps_or_is_taken_over() {
    let (second, clean) = (learned(20), learned(21));
    for cells in Cells::ALL {
        assert_eq!(boot(&mut released(cells)), Some(state(&learned(2))));
        for mut flash in [Flash::of(cells, SIZE), released(cells)] {
            for steps in 3..4 + 2 * SAVES_A_SLOT {
                let mut power = 0;
                cut_everywhere(&flash, &learned(steps), |flash| {
                    let before = boot(flash);
                    power = (power + 37) % 700;
                    flash.power = power;
                    let saved = whole(flash).save(&second).is_ok();
                    let booted = boot(flash);
                    assert!(booted == Some(state(&second)) || (!saved && booted == before));
                    whole(flash).save(&clean).unwrap();
                    assert_eq!(boot(flash), Some(state(&clean)));
                });
                whole(&mut flash).save(&learned(steps)).unwrap();
            }
            assert_eq!((flash.erases[0], *flash.erases.last().unwrap()), (2, 1));
        }
    }
}

#[test]
fn no_outage_costs_the_newest_save() {
    for saves in 1..=2 * SAVES_A_SLOT {
        let saved = after(saves, Flash::of(Cells::Ecc, SIZE));
        for (start, length) in (0..30).flat_map(|start| (1..60).step_by(4).map(move |n| (start, n)))
        {
            let mut flash = saved.clone();
            (flash.reads, flash.outage) = (0, start..start + length);
            let restored = whole(&mut flash).restore(&mut tiny());
            assert!(restored.is_err() || restored == Ok(saves as u32));
            (flash.reads, flash.power) = (0, 100);
            assert!(whole(&mut flash).save(&tiny()).is_err());
            flash.outage = 0..0;
            assert_eq!(boot(&mut flash), Some(state(&learned(saves))));
        }
    }
}

#[test]
fn a_flipped_bit_costs_at_most_its_slot_and_the_next_save_mends_it() {
    let saves = 2 * SAVES_A_SLOT - 1;
    let saved = after(saves, Flash::new(SIZE));
    for byte in SIZE / 2..SIZE {
        let mut flash = saved.clone();
        flash.bytes[byte] ^= 1 << (byte % 8);
        let mut learner = tiny();
        let number = whole(&mut flash).restore(&mut learner).unwrap().into();
        assert!(
            number >= SAVES_A_SLOT && state(&learner) == state(&learned(number)),
            "{byte}"
        );
        whole(&mut flash).save(&learned(9)).unwrap();
        assert_eq!(boot(&mut flash), Some(state(&learned(9))), "{byte}");
    }
}

#[test]
fn a_refitted_model_of_the_same_size_takes_the_region_over() {
    let mut flash = after(2, Flash::new(SIZE));
    let mut refitted = Checkpoints::new(&mut flash, 0..SIZE as u32, b"pomp").unwrap();
    assert!(refitted.restore(&mut tiny()).is_err());
    for number in 3..6 {
        assert_eq!(refitted.save(&tiny()), Ok(number));
        assert_eq!(refitted.restore(&mut tiny()), Ok(number));
    }
    assert_eq!(dumped(&flash.bytes).unwrap().0, 5);
}

#[test]
fn a_worn_place_is_passed_over() {
    let mut flash = after(1, Flash::new(SIZE));
    flash.worn = Some(16 + state(&tiny()).len() + 8 + 40);
    assert_eq!(whole(&mut flash).save(&learned(2)), Ok(2));
    assert_eq!(flash.erases.last(), Some(&1));
    assert_eq!(boot(&mut flash), Some(state(&learned(2))));
}

#[test]
fn a_stale_cache_smaller_than_the_region_does_no_harm() {
    for lines in [1, 4, 16] {
        let mut flash = Flash::new(SIZE);
        flash.cache_lines = lines;
        for steps in 1..20 {
            assert_eq!(whole(&mut flash).save(&learned(steps)), Ok(steps as u32));
            assert_eq!(boot(&mut flash), Some(state(&learned(steps))));
        }
        whole(&mut flash).clear().unwrap();
        assert_eq!(boot(&mut flash), None);
    }
}
