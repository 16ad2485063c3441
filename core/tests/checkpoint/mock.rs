//! A strict NOR flash that can lose power at any byte.

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};

/// Panics on an access that a real device would refuse, or on a byte written twice.
#[derive(Clone)]
pub struct Mock<const READ: usize, const WRITE: usize, const ERASE: usize> {
    pub bytes: Vec<u8>,
    /// Whether each byte has been fully erased since it was last written.
    writable: Vec<bool>,
    /// How many more bytes can be erased or written before the power goes.
    pub power: usize,
    /// How many more reads succeed.
    pub reads: usize,
    /// A byte that no longer takes what is written to it.
    pub worn: Option<usize>,
    /// How often each block has been erased.
    pub erases: Vec<u32>,
}

impl<const READ: usize, const WRITE: usize, const ERASE: usize> Mock<READ, WRITE, ERASE> {
    pub fn new(size: usize) -> Self {
        Self {
            bytes: vec![0xFF; size],
            writable: vec![true; size],
            power: usize::MAX,
            reads: usize::MAX,
            worn: None,
            erases: vec![0; size / ERASE],
        }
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
        self.reads = self.reads.checked_sub(1).ok_or(NorFlashErrorKind::Other)?;
        bytes.copy_from_slice(&self.bytes[offset as usize..][..bytes.len()]);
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
            // From the end, so that a cut can leave a header intact in front of a ruined model.
            for index in range.clone().rev() {
                self.change(index, 0xFF)?;
            }
            self.writable[range].fill(true);
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len()).expect("an aligned write within the device");
        for (index, &byte) in (offset as usize..).zip(bytes) {
            assert!(self.writable[index], "byte {index} was not erased");
            self.writable[index] = false;
            let stuck = self.worn == Some(index);
            self.change(index, if stuck { 0xFF } else { byte })?;
        }
        Ok(())
    }
}
