//! Streams bytes to and from one slot through a small buffer, so that the driver sees only
//! accesses of the sizes it supports.

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

use super::CheckpointError;
use super::record::{CHECKSUM_BYTES, HEADER_BYTES, Header};
use crate::Error;
use crate::codec::{CHECKSUM, Source};

/// What most erased NOR flash reads as. Some reads as zero.
const ERASED: u8 = 0xFF;
/// A read has failed once the driver has refused it this many times running.
const READ_TRIES: u32 = 3;

/// What the first bytes of a slot are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Front {
    /// No record has been begun here since the last erase.
    Blank,
    /// The header of a record that would fit.
    Record(Header),
    Other,
}

/// The smallest read, write and erase that a device can make, in bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Granularity {
    pub read: u32,
    pub write: u32,
    pub erase: u32,
}

impl Granularity {
    pub const fn of<F: NorFlash>() -> Self {
        Self {
            read: F::READ_SIZE as u32,
            write: F::WRITE_SIZE as u32,
            erase: F::ERASE_SIZE as u32,
        }
    }

    /// Whether whole reads and writes make up both a buffer and an erase block.
    pub fn suits(self, buffer: u32) -> bool {
        let divides = |unit| buffer.is_multiple_of(unit) && self.erase.is_multiple_of(unit);
        buffer > 0 && self.erase > 0 && divides(self.read) && divides(self.write)
    }
}

/// `bytes`, rounded up to whole `unit`s.
pub(super) fn round_up(bytes: u32, unit: u32) -> u32 {
    bytes.checked_next_multiple_of(unit).unwrap_or(u32::MAX)
}

/// Drivers that use DMA need their buffers aligned.
#[repr(align(8))]
struct Aligned<const N: usize>([u8; N]);

/// One slot, open for reading or for writing.
pub(super) struct Slot<'a, F: NorFlash, const BUFFER: usize> {
    flash: &'a mut F,
    granularity: Granularity,
    start: u32,
    size: u32,
    /// Nothing past this is read, since what lies beyond a record may be torn.
    end: u32,
    buffer: Aligned<BUFFER>,
    /// The part of the slot that the buffer holds.
    held: Range<u32>,
    /// The driver's error, which the model's code sees only as [`Error::Io`].
    failure: Option<F::Error>,
}

impl<'a, F: NorFlash, const BUFFER: usize> Slot<'a, F, BUFFER> {
    pub fn new(flash: &'a mut F, granularity: Granularity, start: u32, size: u32) -> Self {
        Self {
            flash,
            granularity,
            start,
            size,
            end: 0,
            buffer: Aligned([ERASED; BUFFER]),
            held: 0..0,
            failure: None,
        }
    }

    /// Runs `job`, and puts the driver's own error in the place of one that it caused.
    pub fn with<T>(
        &mut self,
        job: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, CheckpointError<F::Error>> {
        let result = job(self);
        match self.failure.take() {
            Some(error) => Err(CheckpointError::Flash(error)),
            None => Ok(result?),
        }
    }

    fn note(&mut self, result: Result<(), F::Error>) -> Result<(), Error> {
        result.map_err(|error| {
            self.failure = Some(error);
            Error::Io
        })
    }

    #[inline(never)]
    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Error> {
        for (offset, byte) in (offset..u32::MAX).zip(bytes) {
            if !self.held.contains(&offset) {
                self.fetch(offset)?;
            }
            let index = offset.wrapping_sub(self.held.start) as usize;
            *byte = *self.buffer.0.get(index).ok_or(Error::Corrupt)?;
        }
        Ok(())
    }

    fn fetch(&mut self, offset: u32) -> Result<(), Error> {
        let from = offset - offset.checked_rem(BUFFER as u32).unwrap_or(0);
        let length = self.end.saturating_sub(from).min(BUFFER as u32);
        let part = self.buffer.0.get_mut(..length as usize);
        let part = part.filter(|_| offset < self.end).ok_or(Error::Corrupt)?;
        self.held = 0..0;
        let mut tries = 0;
        let result = loop {
            tries += 1;
            let result = self.flash.read(self.start + from, part);
            if result.is_ok() || tries == READ_TRIES {
                break result;
            }
        };
        self.note(result)?;
        self.held = from..from + length;
        Ok(())
    }

    /// Gets ready to read from the first `bytes`.
    pub fn open(&mut self, bytes: u32) {
        self.end = round_up(bytes, self.granularity.read).min(self.size);
        self.held = 0..0;
    }

    pub fn front(&mut self) -> Result<Front, Error> {
        let mut bytes = [0; HEADER_BYTES as usize];
        self.open(HEADER_BYTES);
        self.read(0, &mut bytes)?;
        Ok(match Header::parse(&bytes) {
            Some(header) if header.record_bytes() <= self.size => Front::Record(header),
            _ if matches!(bytes[0], 0 | ERASED) && bytes == [bytes[0]; HEADER_BYTES as usize] => {
                Front::Blank
            }
            _ => Front::Other,
        })
    }

    /// Whether the record that `header` begins is whole.
    pub fn is_complete(&mut self, header: Header) -> Result<bool, Error> {
        self.open(header.record_bytes());
        let mut digest = CHECKSUM.digest();
        let end = HEADER_BYTES + header.length;
        for offset in 0..end {
            let mut byte = [0];
            self.read(offset, &mut byte)?;
            digest.update(&byte);
        }
        let mut checksum = [0; CHECKSUM_BYTES as usize];
        self.read(end, &mut checksum)?;
        Ok(digest.finalize() == u32::from_le_bytes(checksum))
    }

    /// Erases the blocks that the first `bytes` lie in, and gets ready to append from the start.
    pub fn erase(&mut self, bytes: u32) -> Result<(), Error> {
        self.held = 0..0;
        let end = self.start + round_up(bytes, self.granularity.erase).min(self.size);
        let result = self.flash.erase(self.start, end);
        self.note(result)
    }

    #[inline(never)]
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        for &byte in bytes {
            if self.held.len() == BUFFER {
                self.flush()?;
            }
            *self.buffer.0.get_mut(self.held.len()).ok_or(Error::Io)? = byte;
            self.held.end += 1;
        }
        Ok(())
    }

    /// Writes what is buffered, padded to whole write units.
    pub fn flush(&mut self) -> Result<(), Error> {
        let length = self.held.len();
        let padded = round_up(length as u32, self.granularity.write);
        let part = self.buffer.0.get_mut(..padded as usize).ok_or(Error::Io)?;
        part.iter_mut().skip(length).for_each(|byte| *byte = ERASED);
        let result = self.flash.write(self.start + self.held.start, part);
        self.held.start = self.held.end;
        self.note(result)
    }
}

/// Reads the model in the slot's record.
impl<F: NorFlash, const BUFFER: usize> Source for Slot<'_, F, BUFFER> {
    fn read_at(&mut self, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let offset = u32::try_from(offset)
            .ok()
            .filter(|&offset| offset < self.size);
        self.read(offset.ok_or(Error::Corrupt)? + HEADER_BYTES, bytes)
    }
}
