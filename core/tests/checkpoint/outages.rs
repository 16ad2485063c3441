//! Read errors that pass never cost the newest checkpoint.

use std::cell::RefCell;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use tinytd::checkpoint::Checkpoints;

use crate::mock::Cells;
use crate::power::{boot, learned};
use crate::{Flash, LABELS, state, tiny, whole};

/// Flash after `saves` whole saves, and after one more that was cut if `torn`.
fn holding(saves: u64, torn: bool) -> Flash {
    let mut flash = Flash::of(Cells::Ecc, 384);
    for steps in 1..=saves {
        whole(&mut flash).save(&learned(steps)).unwrap();
    }
    if torn {
        flash.power = 250;
        assert!(whole(&mut flash).save(&tiny()).is_err());
    }
    (flash.power, flash.reads) = (usize::MAX, 0);
    flash
}

#[test]
fn no_outage_gets_the_newest_save_erased() {
    for (saves, torn) in [1, 2, 3].into_iter().flat_map(|n| [(n, false), (n, true)]) {
        let (saved, newest) = (holding(saves, torn), Some(state(&learned(saves))));
        for (start, length) in (0..40).flat_map(|start| (1..60).map(move |n| (start, n))) {
            let mut flash = saved.clone();
            // The power goes as soon as the erase has done harm.
            (flash.outage, flash.power) = (start..start + length, 100);
            assert!(whole(&mut flash).save(&tiny()).is_err());
            flash.outage = 0..0;
            assert_eq!(boot(&mut flash), newest, "{length} reads from {start}");
        }
    }
}

#[test]
fn a_short_outage_goes_unnoticed() {
    for (start, torn) in (0..40).flat_map(|start| [(start, false), (start, true)]) {
        let mut flash = holding(2, torn);
        flash.outage = start..start + 2;
        assert_eq!(boot(&mut flash), Some(state(&learned(2))));
        flash.reads = 0;
        assert_eq!(whole(&mut flash).save(&tiny()), Ok(3));
    }
}

#[test]
fn what_lies_beyond_a_record_is_never_read() {
    let mut flash = holding(1, false);
    flash.hidden = 16 + state(&tiny()).len()..192;
    assert_eq!(boot(&mut flash), Some(state(&learned(1))));
}

#[test]
fn a_save_that_was_seen_whole_is_kept_while_its_slot_alone_fails() {
    let flash = RefCell::new(holding(3, false));
    let mut checkpoints = Checkpoints::new(Shared(&flash), 0..384, LABELS).unwrap();
    assert_eq!(checkpoints.restore(&mut tiny()), Ok(3));
    let before = flash.borrow().bytes[..192].to_vec();
    flash.borrow_mut().hidden = 0..192;
    assert_eq!(checkpoints.save(&learned(4)), Ok(4));
    assert_eq!(flash.borrow().bytes[..192], before);
    flash.borrow_mut().hidden = 0..0;
    assert_eq!(boot(&mut flash.borrow_mut()), Some(state(&learned(4))));
}

/// Flash that a test can change while it is in use.
struct Shared<'a>(&'a RefCell<Flash>);

impl ErrorType for Shared<'_> {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Shared<'_> {
    const READ_SIZE: usize = Flash::READ_SIZE;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.0.borrow_mut().read(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.0.borrow().capacity()
    }
}

impl NorFlash for Shared<'_> {
    const WRITE_SIZE: usize = Flash::WRITE_SIZE;
    const ERASE_SIZE: usize = Flash::ERASE_SIZE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        self.0.borrow_mut().erase(from, to)
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.0.borrow_mut().write(offset, bytes)
    }
}
