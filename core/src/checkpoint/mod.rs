//! Checkpoints in NOR flash that survive a power cut at any moment.
//!
//! A region of flash is split into two slots. A save goes to the slot that does not hold the
//! newest complete checkpoint, and counts only once its checksum, which comes last, is in place.
//! Models are streamed through a small buffer on the stack, and never held twice in RAM.

mod error;
mod record;
mod slot;
mod survey;

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

pub use error::CheckpointError;
use record::Header;
pub use record::{Dumped, find_in_dump, record_bytes};
use slot::{Front, Granularity, Slot, round_up};
use survey::Saved;

use crate::codec::{CHECKSUM, Source};
use crate::model::{Layout, Persist};
use crate::{Error, Persistent};

/// Two slots of flash, and the labels that are saved with each model.
///
/// `BUFFER` is the size of the buffer on the stack. The device's read and write sizes must
/// divide it.
///
/// On flash with ECC, the driver must turn the fault of reading a torn word into an error. Where
/// an erased page cannot be read, it must check for one and give `0xFF`.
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
    flash: F,
    granularity: Granularity,
    /// Where the first slot starts. The second follows it.
    start: u32,
    slot_size: u32,
    labels: &'a [u8],
    /// The last record that was saved or restored. No failure to read it gets it erased.
    known: Option<Saved>,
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
        let granularity = Granularity::of::<F>();
        if !granularity.suits(BUFFER as u32) {
            return Err(CheckpointError::Granularity);
        }
        let block = granularity.erase;
        let blocks = region.end.saturating_sub(region.start).checked_div(block);
        let slot_size = blocks.unwrap_or(0) / 2 * block;
        let aligned = region.start.is_multiple_of(block) && region.end.is_multiple_of(block);
        if !aligned || slot_size < record_bytes(0) || region.end as usize > flash.capacity() {
            return Err(CheckpointError::Region);
        }
        Ok(Self {
            flash,
            granularity,
            start: region.start,
            slot_size,
            labels,
            known: None,
        })
    }

    /// Saves all of `learner`'s state, and gives the number of this save, counting from 1.
    ///
    /// However it ends, the last complete save can still be restored.
    pub fn save(&mut self, learner: &impl Persistent) -> Result<u32, CheckpointError<F::Error>> {
        self.save_any(learner)
    }

    fn save_any(&mut self, learner: &dyn Persist) -> Result<u32, CheckpointError<F::Error>> {
        let labels = self.labels;
        let length = self.measure(learner)?;
        let (slot, sequence) = self.survey()?.next_save(self.known);
        let header = Header { sequence, length };
        let kept = self.slot(slot).with(|slot| {
            slot.erase(header.record_bytes())?;
            let mut digest = CHECKSUM.digest();
            let mut append = |bytes: &[u8]| {
                digest.update(bytes);
                slot.append(bytes)
            };
            append(header.to_bytes().as_flattened())?;
            learner.write_to(labels, &mut append)?;
            slot.append(&digest.finalize().to_le_bytes())?;
            slot.flush()?;
            Ok(slot.front()? == Front::Record(header) && slot.is_complete(header)?)
        })?;
        if !kept {
            return Err(CheckpointError::Worn);
        }
        self.known = Some(Saved { slot, header });
        Ok(sequence)
    }

    /// The size of `learner`'s model, if a slot can hold it.
    fn measure(&self, learner: &dyn Persist) -> Result<u32, CheckpointError<F::Error>> {
        let length = u32::try_from(learner.saved_size(self.labels)?).unwrap_or(u32::MAX);
        let slot_size = round_up(record_bytes(length), self.granularity.erase);
        if slot_size > self.slot_size {
            let needed = slot_size.saturating_mul(2);
            return Err(CheckpointError::TooSmall { needed });
        }
        Ok(length)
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
        let survey = self.survey()?;
        let Some(newest) = survey.newest else {
            return Err(if survey.blank {
                CheckpointError::Empty
            } else {
                CheckpointError::Damaged
            });
        };
        let labels = self.labels;
        self.known = Some(newest);
        self.slot(newest.slot).with(|slot| {
            slot.open(newest.header.record_bytes());
            resume_labelled(learner, slot, labels)
        })?;
        Ok(newest.header.sequence)
    }

    /// Forgets both checkpoints, as for a factory reset.
    pub fn clear(&mut self) -> Result<(), CheckpointError<F::Error>> {
        // The newest goes last, so that a power cut cannot bring back an older state. Flash that
        // cannot be read until it is erased is cleared too.
        let known = self.known.take();
        let first = self.survey().map_or(0, |survey| survey.next_save(known).0);
        for slot in [first, 1 - first] {
            self.slot(slot).with(|slot| slot.erase(u32::MAX))?;
        }
        Ok(())
    }

    /// Gives the driver back.
    pub fn into_inner(self) -> F {
        self.flash
    }

    fn slot(&mut self, index: u32) -> Slot<'_, F, BUFFER> {
        let start = self.start + index * self.slot_size;
        Slot::new(&mut self.flash, self.granularity, start, self.slot_size)
    }
}

/// Resumes from the model in `source`, if it was saved with these `labels`.
fn resume_labelled(
    learner: &mut dyn Persist,
    source: &mut dyn Source,
    labels: &[u8],
) -> Result<(), Error> {
    let layout = Layout::check(source)?;
    if layout.labels().len() != labels.len() {
        return Err(Error::WrongQuestion);
    }
    for (offset, &expected) in layout.labels().zip(labels) {
        let mut byte = [0];
        source.read_at(offset, &mut byte)?;
        if byte != [expected] {
            return Err(Error::WrongQuestion);
        }
    }
    learner.resume_from(source, &layout)
}
