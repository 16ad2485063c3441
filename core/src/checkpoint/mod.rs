//! Checkpoints in NOR flash that survive a power cut at any moment.
//!
//! A region of flash is split into two slots. Saves are added to one until it is full, and only then
//! is the other erased and begun, so the whole region wears evenly. The first save in a slot is a
//! whole model, and the rest hold only its state. Each counts once its checksum is in place.
//! Models are streamed through a small buffer on the stack, and never held twice in RAM.

mod dump;
mod error;
mod record;
mod saved;
mod slot;
mod survey;

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

pub use dump::{Dumped, find_in_dump};
pub use error::CheckpointError;
pub use record::record_bytes;
use record::{Header, round_up};
use saved::{Saved, Stored};
use slot::Slot;
use survey::{Check, Region};

use crate::codec::Source;
use crate::error::require;
use crate::model::{Layout, Persist};
use crate::{Error, Persistent};

/// Two slots of flash, and the labels that are saved with each model.
///
/// `BUFFER` is the size of the buffer on the stack. The device's read and write sizes must
/// divide it.
///
/// On flash with ECC, the driver must turn the fault of reading a torn word into an error. Where
/// an erased page cannot be read, it must check for one and give `0xFF`. Where the chip caches
/// flash, a write or an erase must invalidate what it changes.
///
/// ```
/// use embedded_storage::nor_flash::NorFlash;
/// use tinytd::checkpoint::{CheckpointError, Checkpoints};
/// use tinytd::{Fixed, Learner, LearnerConfig, Shape};
///
/// fn resume_and_save<F: NorFlash>(
///     flash: F,
///     learner: &mut Learner<Fixed<4, 16>>,
/// ) -> Result<(), CheckpointError<F::Error>> {
///     let mut checkpoints = Checkpoints::new(flash, 0x3_8000..0x4_0000, b"pump pressure")?;
///     if checkpoints.restore(learner).is_err() {
///         // Nothing usable is there: start afresh. The next save mends the flash.
///         learner.start(&LearnerConfig::td(Shape::new(4, 16, 1)), &mut tinytd::rng(1))?;
///     }
///     // ... learn ...
///     checkpoints.save(learner)?;
///     Ok(())
/// }
/// ```
#[derive(Debug)]
pub struct Checkpoints<'a, F, const BUFFER: usize = 64> {
    region: Region<F, BUFFER>,
    labels: &'a [u8],
}

impl<'a, F: NorFlash> Checkpoints<'a, F> {
    /// Keeps checkpoints in `region` of `flash`, which may be a `&mut` to the driver.
    ///
    /// `labels` say what the learner is for. They are saved with it, and a checkpoint with others
    /// is refused. Those of an exported model name its columns, for `tinytd predict` on a dump.
    pub fn new(
        flash: F,
        region: Range<u32>,
        labels: &'a [u8],
    ) -> Result<Self, CheckpointError<F::Error>> {
        Self::with_buffer(flash, region, labels)
    }
}

impl<'a, F: NorFlash, const BUFFER: usize> Checkpoints<'a, F, BUFFER> {
    /// As [`new`](Checkpoints::new), for a device that writes more than 64 bytes at a time:
    /// `Checkpoints::<_, 512>::with_buffer(..)`.
    pub fn with_buffer(
        flash: F,
        region: Range<u32>,
        labels: &'a [u8],
    ) -> Result<Self, CheckpointError<F::Error>> {
        if !Slot::<F, BUFFER>::SUITS {
            return Err(CheckpointError::Granularity);
        }
        let block = F::ERASE_SIZE as u32;
        let blocks = region.end.saturating_sub(region.start).checked_div(block);
        let slot_size = blocks.unwrap_or(0) / 2 * block;
        let aligned = region.start.is_multiple_of(block) && region.end.is_multiple_of(block);
        if !aligned || slot_size < record_bytes(0) || region.end as usize > flash.capacity() {
            return Err(CheckpointError::Region);
        }
        let (start, known) = (region.start, None);
        let region = Region {
            flash,
            start,
            slot_size,
            known,
        };
        Ok(Self { region, labels })
    }

    /// Saves all of `learner`'s state, and gives the number of this save, counting from 1.
    ///
    /// However it ends, the last complete save can still be restored.
    pub fn save(&mut self, learner: &impl Persistent) -> Result<u32, CheckpointError<F::Error>> {
        self.save_any(learner)
    }

    fn save_any(&mut self, learner: &dyn Persist) -> Result<u32, CheckpointError<F::Error>> {
        let layout = Layout::of(learner, self.labels)?;
        let [length, state_bytes] = [layout.size(), layout.size() - layout.constant_bytes()]
            .map(|bytes| u32::try_from(bytes).unwrap_or(u32::MAX));
        let slot_size = round_up(record_bytes(length), F::ERASE_SIZE as u32);
        if slot_size > self.region.slot_size {
            let needed = slot_size.saturating_mul(2);
            return Err(CheckpointError::TooSmall { needed });
        }
        // One that fails, as it does after another model's constants, is made again in the other slot.
        if let Some(short) = self.next_short(length, state_bytes)
            && let Ok(sequence) = self.write(short, learner, state_bytes)
        {
            return Ok(sequence);
        }
        let (slot, sequence) = self.region.survey(Check::All)?.next_slot(self.region.known);
        self.region.slot(slot).with(Slot::erase)?;
        self.write(
            Saved::whole(slot, Header { sequence, length }),
            learner,
            state_bytes,
        )
    }

    /// The short record that can be added for a model of these sizes, if all is in order.
    fn next_short(&mut self, length: u32, state_bytes: u32) -> Option<Saved> {
        let (survey, failure) = self.region.look(Check::Unknown);
        let (newest, next) = (survey.newest?, survey.next.filter(|_| failure.is_none())?);
        let mut slot = self.region.slot(newest.slot);
        // Of a save that was cut and left its front blank, only the first write was begun.
        let end = next.offset
            + slot
                .places(newest.whole, state_bytes)
                .stride
                .min(BUFFER as u32);
        let suits = (newest.whole.length, next.mark.state_bytes) == (length, state_bytes);
        (suits && slot.is_blank(next.offset..end) == Ok(true)).then_some(Saved {
            sequence: newest.sequence.wrapping_add(1),
            short: Some(next),
            ..newest
        })
    }

    /// Writes a record, and reads it back.
    fn write(
        &mut self,
        saved: Saved,
        learner: &dyn Persist,
        state_bytes: u32,
    ) -> Result<u32, CheckpointError<F::Error>> {
        let labels = self.labels;
        self.region
            .slot(saved.slot)
            .with(|slot| slot.write(&saved, learner, labels, state_bytes))?;
        self.confirm(|this| {
            this.region
                .slot(saved.slot)
                .with(|slot| slot.reads_back(&saved))
        })?;
        self.region.known = Some(saved);
        Ok(saved.sequence)
    }

    /// Checks that the flash has changed, twice if the first reading may have come from a cache.
    fn confirm(
        &mut self,
        mut holds: impl FnMut(&mut Self) -> Result<bool, CheckpointError<F::Error>>,
    ) -> Result<(), CheckpointError<F::Error>> {
        if holds(self)? {
            return Ok(());
        }
        (0..2).for_each(|slot| self.region.slot(slot).sweep());
        holds(self)?.then_some(()).ok_or(CheckpointError::Worn)
    }

    /// Takes `learner`, which must have been started or loaded, back to the newest complete
    /// checkpoint, and gives the number of that save.
    ///
    /// A checkpoint with another question, shape or labels is refused. Every error leaves the
    /// learner as it was, but for a read that fails after the same bytes have been read and
    /// checked: that leaves it unstarted.
    pub fn restore(
        &mut self,
        learner: &mut impl Persistent,
    ) -> Result<u32, CheckpointError<F::Error>> {
        self.restore_any(learner)
    }

    fn restore_any(&mut self, learner: &mut dyn Persist) -> Result<u32, CheckpointError<F::Error>> {
        match self.load(learner, Check::Own) {
            // If the constants that a short record needs are damaged, an older slot may be sound.
            Err(CheckpointError::Model(_)) => self.load(learner, Check::All),
            result => result,
        }
    }

    fn load(
        &mut self,
        learner: &mut dyn Persist,
        check: Check,
    ) -> Result<u32, CheckpointError<F::Error>> {
        let survey = self.region.survey(check)?;
        let labels = self.labels;
        let none = if survey.blank {
            CheckpointError::Empty
        } else {
            CheckpointError::Damaged
        };
        if check == Check::All {
            self.region.known = survey.newest;
        }
        let newest = survey.newest.ok_or(none)?;
        let length = newest.whole.length as usize;
        let resume =
            |slot: &mut Slot<F, BUFFER>| resume(learner, &mut Stored(slot, newest), length, labels);
        let result = self.region.slot(newest.slot).with(resume);
        if !matches!(result, Err(CheckpointError::Model(_))) {
            self.region.known = Some(newest);
        }
        result.map(|()| newest.sequence)
    }

    /// Forgets every checkpoint, as for a factory reset.
    pub fn clear(&mut self) -> Result<(), CheckpointError<F::Error>> {
        // The newest goes last, so that a power cut cannot bring back an older state. Flash that
        // cannot be read until it is erased is cleared too.
        let known = self.region.known.take();
        let first = self
            .region
            .survey(Check::All)
            .map_or(0, |survey| survey.next_slot(known).0);
        for slot in [first, 1 - first] {
            self.region.slot(slot).with(Slot::erase)?;
        }
        self.confirm(|this| Ok(this.region.look(Check::Own).0.newest.is_none()))
    }

    /// Gives the driver back.
    pub fn into_inner(self) -> F {
        self.region.flash
    }
}

/// Resumes from the model of `length` bytes in `source`, if it was saved with these `labels`.
fn resume(
    learner: &mut dyn Persist,
    source: &mut dyn Source,
    length: usize,
    labels: &[u8],
) -> Result<(), Error> {
    let layout = Layout::read(source)?;
    require(layout.size() == length, Error::Corrupt)?;
    // A pipeline's state has been checked, and its constants are compared with the learner's own.
    if !layout.is_pipeline() {
        Layout::check(source)?;
    }
    let same =
        layout.labels().len() == labels.len() && source.has(layout.labels().start, labels)?;
    require(same, Error::WrongQuestion)?;
    learner.resume_from(source, &layout)
}
