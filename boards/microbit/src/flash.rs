//! The part of the nRF51's flash that `memory.x` keeps for checkpoints, as a NOR flash.
//!
//! Most chips' HALs have such a driver already. The nRF51's does not.

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use nrf51_pac::NVMC;

unsafe extern "C" {
    static _checkpoints_start: u8;
    static _checkpoints_end: u8;
}

/// The checkpoint region. Offsets count from its start.
pub struct Flash(pub NVMC);

impl Flash {
    fn address(offset: u32) -> usize {
        (&raw const _checkpoints_start).addr() + offset as usize
    }

    fn wait(&self) {
        while self.0.ready.read().ready().is_busy() {}
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        for (address, byte) in (Self::address(offset)..).zip(bytes) {
            // SAFETY: the address was checked to lie in the region, which is always readable.
            *byte = unsafe { (address as *const u8).read_volatile() };
        }
        Ok(())
    }

    fn capacity(&self) -> usize {
        (&raw const _checkpoints_end).addr() - Self::address(0)
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        self.0.config.write(|config| config.wen().een());
        for page in (Self::address(from)..Self::address(to)).step_by(Self::ERASE_SIZE) {
            // SAFETY: the page was checked to lie in the region, which holds no code or statics.
            self.0.erasepage().write(|w| unsafe { w.bits(page as u32) });
            self.wait();
        }
        self.0.config.write(|config| config.wen().ren());
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        self.0.config.write(|config| config.wen().wen());
        let addresses = (Self::address(offset)..).step_by(Self::WRITE_SIZE);
        for (address, word) in addresses.zip(bytes.as_chunks().0) {
            // SAFETY: the word was checked to be aligned and to lie in the region.
            unsafe { (address as *mut u32).write_volatile(u32::from_le_bytes(*word)) };
            self.wait();
        }
        self.0.config.write(|config| config.wen().ren());
        Ok(())
    }
}
