//! A strict NOR flash that can lose power at any byte.

use std::collections::VecDeque;
use std::ops::Range;

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};

/// The kinds of flash that differ in what a power cut or an erase leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cells {
    Ordinary,
    /// A word whose write or erase was cut fails every read until it is erased.
    Ecc,
    /// Erased bytes read as zero.
    ErasedToZero,
}

impl Cells {
    pub const ALL: [Self; 3] = [Self::Ordinary, Self::Ecc, Self::ErasedToZero];

    fn erased(self) -> u8 {
        if self == Self::ErasedToZero { 0 } else { 0xFF }
    }
}

/// Panics on an access that a real device would refuse, or on a byte written twice.
#[derive(Clone)]
pub struct Mock<const READ: usize, const WRITE: usize, const ERASE: usize> {
    pub bytes: Vec<u8>,
    pub cells: Cells,
    /// Whether each byte lies in a word whose write or erase was cut.
    torn: Vec<bool>,
    /// Whether each byte has been fully erased since it was last written.
    writable: Vec<bool>,
    /// How many more bytes can be erased or written before the power goes.
    pub power: usize,
    /// How many reads have been tried.
    pub reads: usize,
    /// The reads that fail, by that count.
    pub outage: Range<usize>,
    /// Reads fail while they touch these bytes.
    pub hidden: Range<usize>,
    /// A byte that no longer takes what is written to it.
    pub worn: Option<usize>,
    /// How many lines a cache of reads has. No write or erase invalidates them.
    pub cache_lines: usize,
    /// Where each starts and what it holds, oldest first.
    cache: VecDeque<(usize, Vec<u8>)>,
    /// How many bytes have been written.
    pub written: usize,
    /// How often each block has been erased.
    pub erases: Vec<u32>,
}

impl<const READ: usize, const WRITE: usize, const ERASE: usize> Mock<READ, WRITE, ERASE> {
    pub fn new(size: usize) -> Self {
        Self::of(Cells::Ordinary, size)
    }

    pub fn of(cells: Cells, size: usize) -> Self {
        Self {
            bytes: vec![cells.erased(); size],
            cells,
            torn: vec![false; size],
            writable: vec![true; size],
            power: usize::MAX,
            reads: 0,
            outage: 0..0,
            hidden: 0..0,
            worn: None,
            cache_lines: 0,
            cache: VecDeque::new(),
            written: 0,
            erases: vec![0; size / ERASE],
        }
    }

    /// Takes `bytes` as what other firmware left, which may not have erased what looks blank.
    pub fn inherit(&mut self, bytes: &[u8]) {
        self.bytes.copy_from_slice(bytes);
        self.writable.fill(false);
    }

    fn cached(&mut self, index: usize) -> u8 {
        const LINE: usize = 32;
        let start = index / LINE * LINE;
        if let Some((_, line)) = self.cache.iter().find(|line| line.0 == start) {
            return line[index - start];
        }
        if self.cache.len() == self.cache_lines {
            self.cache.pop_front();
        }
        self.cache
            .push_back((start, self.bytes[start..start + LINE].into()));
        self.bytes[index]
    }

    /// Takes the byte at `index` to `value`, or only some of its bits if the power goes now.
    fn change(&mut self, index: usize, value: u8) -> Result<(), NorFlashErrorKind> {
        if self.power == 0 {
            let reached = (index as u8).wrapping_mul(157);
            self.bytes[index] = value & reached | self.bytes[index] & !reached;
            return Err(NorFlashErrorKind::Other);
        }
        self.power -= 1;
        self.bytes[index] = value;
        Ok(())
    }
}

impl<const R: usize, const W: usize, const E: usize> ErrorType for Mock<R, W, E> {
    type Error = NorFlashErrorKind;
}

impl<const R: usize, const W: usize, const E: usize> ReadNorFlash for Mock<R, W, E> {
    const READ_SIZE: usize = R;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len()).expect("an aligned read within the device");
        let range = offset as usize..offset as usize + bytes.len();
        let torn = self.cells == Cells::Ecc && self.torn[range.clone()].contains(&true);
        let hidden = range.clone().any(|index| self.hidden.contains(&index));
        self.reads += 1;
        if torn || hidden || self.outage.contains(&(self.reads - 1)) {
            bytes.fill(0x5A);
            return Err(NorFlashErrorKind::Other);
        }
        match self.cache_lines {
            0 => bytes.copy_from_slice(&self.bytes[range]),
            _ => range
                .zip(bytes)
                .for_each(|(index, byte)| *byte = self.cached(index)),
        }
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl<const R: usize, const W: usize, const E: usize> NorFlash for Mock<R, W, E> {
    const WRITE_SIZE: usize = W;
    const ERASE_SIZE: usize = E;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).expect("an aligned erase within the device");
        for block in from as usize / E..to as usize / E {
            let range = block * E..(block + 1) * E;
            self.erases[block] += 1;
            self.writable[range.clone()].fill(false);
            self.torn[range.clone()].fill(true);
            // From the end, so that a cut can leave a header intact in front of a ruined model.
            for index in range.clone().rev() {
                self.change(index, self.cells.erased())?;
            }
            self.torn[range.clone()].fill(false);
            self.writable[range].fill(true);
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len()).expect("an aligned write within the device");
        let (first, last) = (offset as usize, offset as usize + bytes.len() - 1);
        assert!(
            W > 256 || first / 256 == last / 256,
            "a write crosses a page"
        );
        self.written += bytes.len();
        for (index, &byte) in (offset as usize..).zip(bytes) {
            assert!(self.writable[index], "byte {index} was not erased");
            let before = self.bytes[index];
            let stuck = self.worn == Some(index);
            let word = index / W * W..(index / W + 1) * W;
            let result = self.change(index, if stuck { 0xFF } else { byte });
            // A cut that changed no bit cannot be told from one before the write.
            self.writable[index] = result.is_err() && self.bytes[index] == before;
            result.inspect_err(|_| self.torn[word].fill(true))?;
        }
        Ok(())
    }
}
