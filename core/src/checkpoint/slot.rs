//! Streams bytes to and from one slot through a small buffer, so that the driver sees only
//! accesses of the sizes it supports.

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

use super::error::CheckpointError;
use super::record::{HEADER_BYTES, round_up};
use crate::Error;
use crate::codec::Checksum;

/// What most erased NOR flash reads as. Some reads as zero.
const ERASED: u8 = 0xFF;
/// A read has failed once the driver has refused it this many times running.
const READ_TRIES: u32 = 3;

/// Drivers that use DMA need their buffers aligned.
#[repr(align(8))]
struct Aligned<const N: usize>([u8; N]);

/// One slot, open for reading or for writing. Offsets count from its start.
pub(super) struct Slot<'a, F: NorFlash, const BUFFER: usize> {
    flash: &'a mut F,
    start: u32,
    pub size: u32,
    buffer: Aligned<BUFFER>,
    /// The part of the slot that the buffer holds.
    held: Range<u32>,
    /// The driver's last error, which the model's code sees only as [`Error::Io`].
    pub failure: Option<F::Error>,
}

impl<'a, F: NorFlash, const BUFFER: usize> Slot<'a, F, BUFFER> {
    /// Whether whole reads and writes make up both the buffer and an erase block.
    pub const SUITS: bool =
        BUFFER > 0 && F::ERASE_SIZE > 0 && Self::is_whole(BUFFER) && Self::is_whole(F::ERASE_SIZE);

    /// Short records start at multiples of this, so that none shares a torn word with another.
    pub const UNIT: u32 = {
        let mut unit = 8;
        while unit < BUFFER && !Self::is_whole(unit) {
            unit += 1;
        }
        unit as u32
    };

    const fn is_whole(bytes: usize) -> bool {
        bytes.is_multiple_of(F::READ_SIZE) && bytes.is_multiple_of(F::WRITE_SIZE)
    }

    pub fn new(flash: &'a mut F, start: u32, size: u32) -> Self {
        Self {
            flash,
            start,
            size,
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

    /// Some bytes from `offset` on. No unit past `end` is read, since what lies beyond a record
    /// may be torn.
    #[inline(never)]
    fn part(&mut self, offset: u32, end: u32) -> Result<&[u8], Error> {
        if !self.held.contains(&offset) {
            let from = offset - offset.checked_rem(F::READ_SIZE as u32).unwrap_or(0);
            let to = round_up(end, F::READ_SIZE as u32).min(self.size);
            let length = to.saturating_sub(from).min(BUFFER as u32);
            let part = self.buffer.0.get_mut(..length as usize);
            let part = part.filter(|_| offset < to).ok_or(Error::Corrupt)?;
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
        }
        let [from, to] =
            [offset, end.min(self.held.end)].map(|at| at.wrapping_sub(self.held.start) as usize);
        self.buffer
            .0
            .get(from..to)
            .filter(|part| !part.is_empty())
            .ok_or(Error::Corrupt)
    }

    /// Fills `bytes` from `offset`, in a record that stops at `end`.
    #[inline(never)]
    pub fn read(&mut self, mut offset: u32, end: u32, mut bytes: &mut [u8]) -> Result<(), Error> {
        while !bytes.is_empty() {
            let part = self.part(offset, end)?;
            let length = copy(bytes, part);
            bytes = bytes.get_mut(length..).unwrap_or_default();
            offset += length as u32;
        }
        Ok(())
    }

    /// Whether the bytes from `offset` are the `expected` ones, in a record that stops at `end`.
    #[inline(never)]
    pub fn has(&mut self, mut offset: u32, end: u32, mut expected: &[u8]) -> Result<bool, Error> {
        while !expected.is_empty() {
            let part = self.part(offset, end)?;
            let (now, later) = expected
                .split_at_checked(part.len())
                .unwrap_or((expected, &[]));
            if !is_start_of(now, part) {
                return Ok(false);
            }
            (offset, expected) = (offset + now.len() as u32, later);
        }
        Ok(true)
    }

    /// The first bytes of a record, or as many of something else.
    pub fn front(&mut self, offset: u32) -> Result<[u8; HEADER_BYTES as usize], Error> {
        let mut bytes = [0; HEADER_BYTES as usize];
        self.read(offset, offset + HEADER_BYTES, &mut bytes)?;
        Ok(bytes)
    }

    /// Whether `range` brings `checksum` to an end that matches.
    #[inline(never)]
    pub fn is_sound(
        &mut self,
        mut checksum: Checksum,
        mut range: Range<u32>,
    ) -> Result<bool, Error> {
        while !range.is_empty() {
            let part = self.part(range.start, range.end)?;
            checksum = checksum.with(part);
            range.start += part.len() as u32;
        }
        Ok(checksum.is_sound())
    }

    /// Whether nothing has been written to `range`.
    #[inline(never)]
    pub fn is_blank(&mut self, mut range: Range<u32>) -> Result<bool, Error> {
        let (mut all, mut any) = (u32::MAX, 0);
        while !range.is_empty() {
            let part = self.part(range.start, range.end)?;
            let (before, words, after) = bytemuck::pod_align_to::<u8, u32>(part);
            for &word in words {
                (all, any) = (all & word, any | word);
            }
            for word in before
                .iter()
                .chain(after)
                .map(|&byte| u32::from_ne_bytes([byte; 4]))
            {
                (all, any) = (all & word, any | word);
            }
            range.start += part.len() as u32;
        }
        Ok(all == u32::MAX || any == 0)
    }

    /// Reads all of it, which pushes stale lines out of a smaller cache.
    pub fn sweep(&mut self) {
        let mut offset = 0;
        while offset < self.size {
            self.part(offset, self.size).ok();
            offset += BUFFER as u32;
        }
    }

    pub fn erase(&mut self) -> Result<(), Error> {
        let result = self.flash.erase(self.start, self.start + self.size);
        self.note(result)
    }

    /// Gets ready to append from `offset`.
    pub fn begin(&mut self, offset: u32) {
        self.held = offset..offset;
    }

    /// No write crosses a multiple of the buffer's size, and so none crosses a page of serial flash.
    #[inline(never)]
    pub fn append(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        while !bytes.is_empty() {
            let limit = round_up(self.held.start + 1, BUFFER as u32) - self.held.start;
            let room = self
                .buffer
                .0
                .get_mut(self.held.len()..limit as usize)
                .ok_or(Error::Io)?;
            let length = copy(room, bytes);
            bytes = bytes.get(length..).unwrap_or_default();
            self.held.end += length as u32;
            if length == room.len() {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Writes what is buffered, padded to whole write units.
    pub fn flush(&mut self) -> Result<(), Error> {
        let length = self.held.len();
        let padded = round_up(length as u32, F::WRITE_SIZE as u32);
        let part = self.buffer.0.get_mut(..padded as usize).ok_or(Error::Io)?;
        part.iter_mut().skip(length).for_each(|byte| *byte = ERASED);
        let result = match length {
            0 => Ok(()),
            _ => self.flash.write(self.start + self.held.start, part),
        };
        self.held.start = self.held.end;
        self.note(result)
    }
}

/// Copies as many bytes as both have, and gives that count.
#[inline(never)]
fn copy(to: &mut [u8], from: &[u8]) -> usize {
    let length = to.len().min(from.len());
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
    length
}

/// Compares whole words where it can, which a Cortex-M0's `memcmp` does not.
fn is_start_of(start: &[u8], bytes: &[u8]) -> bool {
    match [start, bytes].map(bytemuck::try_cast_slice::<u8, u32>) {
        [Ok(start), Ok(words)] => start.iter().zip(words).all(|(a, b)| a == b),
        _ => bytes.starts_with(start),
    }
}
