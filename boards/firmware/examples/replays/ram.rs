//! RAM in the place of flash.

use embedded_storage::nor_flash::{ErrorType, NorFlash, ReadNorFlash};

pub struct Ram<const BYTES: usize>(pub [u8; BYTES]);

impl<const BYTES: usize> ErrorType for Ram<BYTES> {
    type Error = core::convert::Infallible;
}

impl<const BYTES: usize> ReadNorFlash for Ram<BYTES> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.copy_from_slice(&self.0[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        BYTES
    }
}

impl<const BYTES: usize> NorFlash for Ram<BYTES> {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        self.0[from as usize..to as usize].fill(0xFF);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.0[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}
