//! Checkpoints through a flash driver written in C.

use core::ffi::{c_int, c_void};

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

use super::status::{Refusal, Status, given, status};
use super::{Handle, put};
use crate::checkpoint::{Checkpoints, Granularity};

/// The most bytes that a checkpoint reads or writes in one call.
pub const TINYTD_FLASH_CHUNK: usize = 512;

/// A region of NOR flash for two checkpoints, and its driver. Each function returns 0 on success,
/// and is called only with addresses and sizes that are multiples of its own size below.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Flash {
    /// Passed to each function.
    pub context: *mut c_void,
    /// Where the region starts, in the addresses that the functions take. A multiple of erase_size.
    pub start: u32,
    /// The region's size: two or more whole erase blocks.
    pub size: u32,
    /// The smallest read. It must divide erase_size and TINYTD_FLASH_CHUNK.
    pub read_size: u32,
    /// The smallest write. It must divide erase_size and TINYTD_FLASH_CHUNK.
    pub write_size: u32,
    /// The size of an erase block.
    pub erase_size: u32,
    /// Copies from the flash. With ECC, it must survive the fault of a torn word and return an error.
    /// Where an erased page cannot be read, it must check for one and give 0xFF.
    pub read: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            address: u32,
            bytes: *mut u8,
            size: u32,
        ) -> c_int,
    >,
    /// Programs erased flash. `bytes` is aligned to 8.
    pub write: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            address: u32,
            bytes: *const u8,
            size: u32,
        ) -> c_int,
    >,
    /// Erases the one block at `address`.
    pub erase: Option<unsafe extern "C" fn(context: *mut c_void, address: u32) -> c_int>,
}

/// A [`Flash`] whose functions the caller has vouched for. Its true sizes go to [`Checkpoints`]
/// as a [`Granularity`], so the constants below are not read.
struct Driver<'a>(&'a Flash);

fn outcome(code: Option<c_int>) -> Result<(), NorFlashErrorKind> {
    (code == Some(0))
        .then_some(())
        .ok_or(NorFlashErrorKind::Other)
}

impl ErrorType for Driver<'_> {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Driver<'_> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        let (context, size) = (self.0.context, bytes.len() as u32);
        // SAFETY: the function was vouched for, and `bytes` has room for `size`.
        outcome(
            self.0
                .read
                .map(|read| unsafe { read(context, address, bytes.as_mut_ptr(), size) }),
        )
    }

    fn capacity(&self) -> usize {
        usize::MAX
    }
}

impl NorFlash for Driver<'_> {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 1;

    fn erase(&mut self, mut from: u32, to: u32) -> Result<(), Self::Error> {
        while from < to {
            // SAFETY: the function was vouched for.
            outcome(
                self.0
                    .erase
                    .map(|erase| unsafe { erase(self.0.context, from) }),
            )?;
            from += self.0.erase_size;
        }
        Ok(())
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        let (context, size) = (self.0.context, bytes.len() as u32);
        // SAFETY: the function was vouched for, and `bytes` holds `size`.
        outcome(
            self.0
                .write
                .map(|write| unsafe { write(context, address, bytes.as_ptr(), size) }),
        )
    }
}

unsafe fn checkpoints<'a>(
    flash: Option<&'a Flash>,
    labels: &'a [u8],
) -> Result<Checkpoints<'a, Driver<'a>, TINYTD_FLASH_CHUNK>, Refusal> {
    let flash = given(flash)?;
    let granularity = Granularity {
        read: given(flash.read).map(|_| flash.read_size)?,
        write: given(flash.write).map(|_| flash.write_size)?,
        erase: given(flash.erase).map(|_| flash.erase_size)?,
    };
    // A region that wraps is empty, and is refused as such.
    let region = flash.start..flash.start.wrapping_add(flash.size);
    Ok(Checkpoints::with_granularity(
        Driver(flash),
        granularity,
        region,
        labels,
    )?)
}

/// Saves all of the state to flash, and gives the number of this save, counting from 1.
/// However it ends, even in a power cut, the last complete save can still be restored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_checkpoint_save(
    handle: Option<&Handle>,
    flash: Option<&Flash>,
    sequence: *mut u32,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        let Handle { engine, labels } = given(handle)?;
        put(sequence, checkpoints(flash, labels)?.save_any(&**engine)?);
        Ok(())
    })
}

/// Goes on from the newest complete checkpoint, and gives the number of that save. One with another
/// question, shape or columns is refused, and nothing changes. After a reboot, call tinytd_gap next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_checkpoint_restore(
    handle: Option<&mut Handle>,
    flash: Option<&Flash>,
    sequence: *mut u32,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        let Handle { engine, labels } = given(handle)?;
        put(sequence, checkpoints(flash, labels)?.restore_any(*engine)?);
        Ok(())
    })
}

/// Forgets both checkpoints, as for a factory reset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_checkpoint_clear(flash: Option<&Flash>) -> Status {
    // SAFETY: as the module demands.
    status(|| Ok(unsafe { checkpoints(flash, &[]) }?.clear()?))
}
