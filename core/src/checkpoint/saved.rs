//! One checkpoint in a slot: writing it, checking it, and reading its model.

use embedded_storage::nor_flash::NorFlash;

use super::record::{HEADER_BYTES, Header, Mark, Places};
use super::slot::Slot;
use crate::Error;
use crate::codec::{Checksum, Source};
use crate::model::Persist;

/// Where a checkpoint is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Saved {
    pub slot: u32,
    /// The header of the record that its slot starts with.
    pub whole: Header,
    pub sequence: u32,
    /// Unless it is that record itself.
    pub short: Option<Short>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Short {
    pub offset: u32,
    pub mark: Mark,
}

impl Saved {
    pub fn whole(slot: u32, whole: Header) -> Self {
        Self {
            slot,
            whole,
            sequence: whole.sequence,
            short: None,
        }
    }

    fn offset(&self) -> u32 {
        self.short.map_or(0, |short| short.offset)
    }

    /// How many of its model's bytes are in the whole record.
    fn constants(&self) -> u32 {
        self.whole.length - self.short.map_or(0, |short| short.mark.state_bytes)
    }

    fn header(&self) -> [[u8; 4]; 3] {
        match self.short {
            Some(_) => self.whole.short(self.sequence),
            None => self.whole.to_bytes(),
        }
    }
}

impl<F: NorFlash, const BUFFER: usize> Slot<'_, F, BUFFER> {
    pub fn places(&self, whole: Header, state_bytes: u32) -> Places {
        Places::new(whole, state_bytes, Self::UNIT, self.size)
    }

    /// Writes a record to erased flash. The last `state_bytes` of the model are its state.
    pub fn write(
        &mut self,
        saved: &Saved,
        learner: &dyn Persist,
        labels: &[u8],
        state_bytes: u32,
    ) -> Result<(), Error> {
        let (header, is_whole) = (saved.header(), saved.short.is_none());
        let mut record = Checksum::NEW.with(header.as_flattened());
        let (mut constants, mut left) =
            (Checksum::NEW, (saved.whole.length - state_bytes) as usize);
        self.begin(saved.offset());
        self.append(header.as_flattened())?;
        learner.write_to(labels, &mut |bytes| {
            let (constant, state) = bytes.split_at_checked(left).unwrap_or((bytes, &[]));
            left -= constant.len();
            if is_whole {
                (record, constants) = (record.with(bytes), constants.with(constant));
            }
            self.append(if is_whole { bytes } else { state })
        })?;
        if is_whole {
            self.append(&record.to_bytes())?;
            if self.places(saved.whole, state_bytes).count > 0 {
                let crc = constants.0;
                self.append(Mark { crc, state_bytes }.to_bytes().as_flattened())?;
            }
        }
        self.flush()
    }

    pub fn reads_back(&mut self, saved: &Saved) -> Result<bool, Error> {
        Ok(self.front(saved.offset())? == saved.header().as_flattened()
            && self.is_complete(saved)?)
    }

    pub fn is_complete(&mut self, saved: &Saved) -> Result<bool, Error> {
        match saved.short {
            Some(Short { offset, mark }) => {
                let state = offset + HEADER_BYTES;
                self.is_sound(Checksum(mark.crc), state..state + mark.state_bytes)
            }
            None => self.is_sound(Checksum::NEW, 0..saved.whole.record_bytes()),
        }
    }
}

/// The model of a checkpoint. That of a short one has the constants of its slot's whole record.
pub(super) struct Stored<'s, 'a, F: NorFlash, const BUFFER: usize>(
    pub &'s mut Slot<'a, F, BUFFER>,
    pub Saved,
);

impl<F: NorFlash, const BUFFER: usize> Source for Stored<'_, '_, F, BUFFER> {
    fn has(&mut self, offset: usize, expected: &[u8]) -> Result<bool, Error> {
        let Self(slot, saved) = self;
        let offset = u32::try_from(offset)
            .unwrap_or(u32::MAX)
            .min(saved.constants());
        slot.has(
            HEADER_BYTES + offset,
            HEADER_BYTES + saved.constants(),
            expected,
        )
    }

    fn read_at(&mut self, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let Self(slot, saved) = self;
        let offset = u32::try_from(offset)
            .ok()
            .filter(|&offset| offset <= saved.whole.length);
        let offset = offset.ok_or(Error::Corrupt)?;
        let constants = saved.constants();
        let state_bytes = saved.whole.length - constants;

        let split = bytes.len().min(constants.saturating_sub(offset) as usize);
        let (constant, state) = bytes.split_at_mut_checked(split).unwrap_or_default();
        slot.read(HEADER_BYTES + offset, HEADER_BYTES + constants, constant)?;
        let start = saved.offset() + HEADER_BYTES;
        slot.read(
            start + offset.saturating_sub(constants),
            start + state_bytes,
            state,
        )
    }
}
