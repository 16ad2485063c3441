//! Finds out what the two slots hold, though parts of them may be unreadable.
//!
//! On flash with ECC, a word whose write or erase was cut fails every read until it is erased, so
//! its record must be given up. A bus that fails for a while looks the same at
//! first, and must not get the newest checkpoint erased. The difference is that a torn word keeps
//! failing in one place, while reads in between succeed.
//!
//! 1. A read has failed when the driver refuses it three times running.
//! 2. A *look* reads the 12 bytes at the front of both slots. In the newer, it finds the last short record
//!    by bisection, and checks back from there until a record is complete; failing that, it tries the older.
//!    A slot in which a read fails is *unreadable* in this look.
//! 3. A look with no unreadable slot is believed. So is the third of three looks in a row that found the
//!    same, if they read the front of at least one slot.
//! 4. After six looks with none believed, the call gives the driver's error. `clear` goes on regardless.
//!
//! | Call | Then |
//! |---|---|
//! | Restore | Loads the newest complete record. With none, it is `Empty` if both slots are blank, and else `Damaged` |
//! | Save | Adds a short record, if no read failed, the slot has this model's mark, its last record is complete and the next place is blank. Otherwise, or if that record does not read back, it erases the other slot and writes a whole one. With no complete record that is number 1, in the second slot if that is unreadable and else in the first |
//! | Clear | Erases the older slot, and then the other |
//!
//! The store remembers the last record that it saved or restored, and will not erase that one just because it has
//! become unreadable.

use embedded_storage::nor_flash::NorFlash;

use super::error::CheckpointError;
use super::record::{HEADER_BYTES, Header, MARK_BYTES, Mark, Places, follows};
use super::saved::{Saved, Short};
use super::slot::Slot;
use crate::Error;

/// A slot is given up after this many looks in a row that fail alike.
const STEADY_LOOKS: u32 = 3;
/// Enough for a passing error to spoil any one look, beside a torn word.
const MOST_LOOKS: u32 = 2 * STEADY_LOOKS;

/// How much of a checkpoint is read before it is believed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Check {
    /// Its own record, and the whole one whose constants it needs.
    All,
    /// Its own record.
    Own,
    /// As `All`, but nothing of the one that was last saved or restored.
    Unknown,
}

/// What one look at both slots found.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Survey {
    /// The newest complete record that could be read.
    pub newest: Option<Saved>,
    /// The short record that may follow it.
    pub next: Option<Short>,
    /// Whether both slots are erased.
    pub blank: bool,
    /// Whether a read failed in each slot.
    unreadable: [bool; 2],
    /// Whether the front of either slot was read, which shows that the driver works.
    responds: bool,
}

impl Survey {
    /// The slot to erase, and the sequence number to write there. `known` was complete before.
    pub fn next_slot(&self, known: Option<Saved>) -> (u32, u32) {
        let hidden = known.filter(|known| {
            let newer = |newest: Saved| follows(known.sequence, newest.sequence);
            self.unreadable[usize::from(known.slot == 1)] && self.newest.is_none_or(newer)
        });
        match hidden.or(self.newest) {
            Some(kept) => (1 - kept.slot, kept.sequence.wrapping_add(1)),
            // Leave the readable slot alone, so that another cut cannot make both unreadable.
            None => (u32::from(self.unreadable[1]), 1),
        }
    }
}

/// The two slots.
#[derive(Debug)]
pub(super) struct Region<F, const BUFFER: usize> {
    pub flash: F,
    /// Where the first slot starts. The second follows it.
    pub start: u32,
    pub slot_size: u32,
    /// The last record that was saved or restored. No failure to read it gets it erased.
    pub known: Option<Saved>,
}

impl<F: NorFlash, const BUFFER: usize> Region<F, BUFFER> {
    pub fn slot(&mut self, index: u32) -> Slot<'_, F, BUFFER> {
        let start = self.start + index * self.slot_size;
        Slot::new(&mut self.flash, start, self.slot_size)
    }

    /// Looks until no read fails, or until the failures are steady and confined.
    pub(super) fn survey(&mut self, check: Check) -> Result<Survey, CheckpointError<F::Error>> {
        let (mut before, mut alike, mut looks) = (Survey::default(), 0, 0);
        loop {
            let (survey, failure) = self.look(check);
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

    /// Reads both fronts, then the slots that they begin, newest first, until a record is complete.
    pub(super) fn look(&mut self, check: Check) -> (Survey, Option<CheckpointError<F::Error>>) {
        let mut survey = Survey {
            blank: true,
            ..Survey::default()
        };
        let (mut begun, mut failure) = ([None; 2], None);
        for slot in 0..2 {
            let index = usize::from(slot == 1);
            let read =
                |slot: &mut Slot<F, BUFFER>| Ok((slot.front(0)?, slot.is_blank(0..HEADER_BYTES)?));
            match self.slot(slot).with(read) {
                Ok((front, blank)) => {
                    let header =
                        Header::parse(&front).filter(|it| it.record_bytes() <= self.slot_size);
                    begun[index] = header.map(|header| Saved::whole(slot, header));
                    (survey.blank, survey.responds) = (survey.blank && blank, true);
                }
                Err(error) => {
                    (survey.blank, survey.unreadable[index], failure) = (false, true, Some(error))
                }
            }
        }
        if matches!(begun, [Some(first), Some(second)] if follows(second.sequence, first.sequence))
        {
            begun.reverse();
        }
        let trusted = self.known.filter(|_| check == Check::Unknown);
        for whole in begun.into_iter().flatten() {
            let mut slot = self.slot(whole.slot);
            let (newest, next) = slot.newest(whole, check, trusted).unzip();
            (survey.newest, survey.next) = (newest, next.flatten());
            if let Some(error) = slot.failure {
                survey.unreadable[usize::from(whole.slot == 1)] = true;
                failure = Some(CheckpointError::Flash(error));
            }
            if newest.is_some() {
                break;
            }
        }
        (survey, failure)
    }
}

impl<F: NorFlash, const BUFFER: usize> Slot<'_, F, BUFFER> {
    /// The newest complete record of a slot that begins with `whole`, and the one that may follow.
    fn newest(
        &mut self,
        whole: Saved,
        check: Check,
        trusted: Option<Saved>,
    ) -> Option<(Saved, Option<Short>)> {
        let is_trusted = trusted.is_some_and(|it| (it.slot, it.whole) == (whole.slot, whole.whole));
        if check != Check::Own && !is_trusted && self.is_complete(&whole) != Ok(true) {
            return None;
        }
        let mut next = None;
        if let Ok(Some(mark)) = self.mark(whole.whole) {
            let places = self.places(whole.whole, mark.state_bytes);
            let short = |place| Short {
                offset: places.offset(place),
                mark,
            };
            let used = self.places_used(places);
            next = (used < places.count).then(|| short(used));
            for short in (0..used).rev().map(short) {
                let front = self.front(short.offset).unwrap_or_default();
                if let Some(sequence) = whole.whole.parse_short(&front) {
                    let saved = Saved {
                        sequence,
                        short: Some(short),
                        ..whole
                    };
                    if trusted == Some(saved) || self.is_complete(&saved) == Ok(true) {
                        return Some((saved, next));
                    }
                }
                // Nothing is written after a torn record, whose flash may read otherwise another time.
                next = None;
            }
        }
        (check != Check::Own || self.is_complete(&whole) == Ok(true)).then_some((whole, next))
    }

    fn mark(&mut self, whole: Header) -> Result<Option<Mark>, Error> {
        let (mut bytes, start) = ([0; MARK_BYTES as usize], whole.record_bytes());
        if self.places(whole, 1).count > 0 {
            self.read(start, start + MARK_BYTES, &mut bytes)?;
        }
        Ok(Mark::parse(&bytes, whole))
    }

    /// How many places have been written. None is ever passed over, so they come first.
    fn places_used(&mut self, places: Places) -> u32 {
        let (mut low, mut high) = (0, places.count);
        while low < high {
            let middle = low.midpoint(high);
            let offset = places.offset(middle);
            match self.is_blank(offset..offset + HEADER_BYTES) {
                Ok(true) => high = middle,
                _ => low = middle + 1,
            }
        }
        low
    }
}
