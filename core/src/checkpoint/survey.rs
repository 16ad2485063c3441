//! Finds out what the two slots hold, though parts of them may be unreadable.
//!
//! On flash with ECC, a word whose write or erase was cut fails every read until it is erased, so
//! its slot must be given up and written again. A bus that fails for a while looks the same at
//! first, and must not get the newest checkpoint erased. The difference is that a torn word keeps
//! failing in one place, while reads in between succeed.

use embedded_storage::nor_flash::NorFlash;

use super::record::Header;
use super::slot::{Front, Slot};
use super::{CheckpointError, Checkpoints};

/// A slot is given up after this many looks in a row that fail alike.
const STEADY_LOOKS: u32 = 3;
/// Enough for a passing error to spoil any one look, beside a torn word.
const MOST_LOOKS: u32 = 2 * STEADY_LOOKS;

/// A complete record, and the slot that it is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Saved {
    pub slot: u32,
    pub header: Header,
}

/// What one look at both slots found.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Survey {
    /// The newest complete record that could be read.
    pub newest: Option<Saved>,
    /// Whether both slots are erased.
    pub blank: bool,
    /// Whether a read failed in each slot.
    unreadable: [bool; 2],
    /// Whether the front of either slot was read, which shows that the driver works.
    responds: bool,
}

impl Survey {
    /// The slot to erase, and the sequence number to write there. `known` was complete before.
    pub fn next_save(&self, known: Option<Saved>) -> (u32, u32) {
        let hidden = known.filter(|known| {
            let newer = |newest: Saved| known.header.follows(newest.header);
            self.unreadable[usize::from(known.slot == 1)] && self.newest.is_none_or(newer)
        });
        match hidden.or(self.newest) {
            Some(kept) => (1 - kept.slot, kept.header.sequence.wrapping_add(1)),
            // Leave the readable slot alone, so that another cut cannot make both unreadable.
            None => (u32::from(self.unreadable[1]), 1),
        }
    }
}

impl<F: NorFlash, const BUFFER: usize> Checkpoints<'_, F, BUFFER> {
    /// Looks until no read fails, or until the failures are steady and confined.
    pub(super) fn survey(&mut self) -> Result<Survey, CheckpointError<F::Error>> {
        let (mut before, mut alike, mut looks) = (Survey::default(), 0, 0);
        loop {
            let (survey, failure) = self.look();
            alike = if survey == before { alike + 1 } else { 1 };
            (before, looks) = (survey, looks + 1);
            match failure {
                None => return Ok(survey),
                Some(_) if alike >= STEADY_LOOKS && survey.responds => return Ok(survey),
                Some(error) if looks == MOST_LOOKS => return Err(error),
                Some(_) => {}
            }
        }
    }

    /// Reads both fronts, then the records that they begin, newest first, until one is complete.
    fn look(&mut self) -> (Survey, Option<CheckpointError<F::Error>>) {
        let mut survey = Survey {
            blank: true,
            ..Survey::default()
        };
        let (mut begun, mut failure) = ([None; 2], None);
        for slot in 0..2 {
            let front = self.slot(slot).with(Slot::front);
            survey.blank &= matches!(front, Ok(Front::Blank));
            survey.responds |= front.is_ok();
            let index = usize::from(slot == 1);
            match front {
                Ok(Front::Record(header)) => begun[index] = Some(Saved { slot, header }),
                Ok(Front::Blank | Front::Other) => {}
                Err(error) => (survey.unreadable[index], failure) = (true, Some(error)),
            }
        }
        if matches!(begun, [Some(first), Some(second)] if second.header.follows(first.header)) {
            begun.reverse();
        }
        for saved in begun.into_iter().flatten() {
            let mut slot = self.slot(saved.slot);
            match slot.with(|slot| slot.is_complete(saved.header)) {
                Ok(true) => {
                    survey.newest = Some(saved);
                    break;
                }
                Ok(false) => {}
                Err(error) => {
                    survey.unreadable[usize::from(saved.slot == 1)] = true;
                    failure = Some(error);
                }
            }
        }
        (survey, failure)
    }
}
