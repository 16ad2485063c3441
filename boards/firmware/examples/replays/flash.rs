//! A file on the host in the place of flash.

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use semihosting::fs::File;
use semihosting::io::{self, Read, Seek, SeekFrom, Write};

pub const FLASH_BYTES: u32 = 128 * 1024;

pub struct FileFlash(pub File);

impl FileFlash {
    fn at(&mut self, offset: u32) -> Result<&mut File, NorFlashErrorKind> {
        self.0
            .seek(SeekFrom::Start(offset.into()))
            .map_err(failed)?;
        Ok(&mut self.0)
    }
}

fn failed(_: io::Error) -> NorFlashErrorKind {
    NorFlashErrorKind::Other
}

impl ErrorType for FileFlash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for FileFlash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.at(offset)?.read(bytes).map(drop).map_err(failed)
    }

    fn capacity(&self) -> usize {
        FLASH_BYTES as usize
    }
}

impl NorFlash for FileFlash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        (from..to)
            .step_by(64)
            .try_for_each(|offset| self.write(offset, &[0xFF; 64]))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.at(offset)?.write(bytes).map(drop).map_err(failed)
    }
}
