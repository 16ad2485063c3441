//! Checkpoints through a driver that C could have written.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::slice;

use embedded_storage::nor_flash::{NorFlash, ReadNorFlash};
use tinytd::ffi::*;

use crate::mock::{Cells, Mock};
use crate::{Running, learner, model, predictor, readings};

const BASE: u32 = 0x0800_0000;

/// The driver of the mock at `chip`, which must outlive it.
fn driver<const WRITE: usize, const ERASE: usize>(chip: *mut Mock<4, WRITE, ERASE>) -> Flash {
    unsafe extern "C" fn read<F: ReadNorFlash>(
        chip: *mut c_void,
        at: u32,
        to: *mut u8,
        size: u32,
    ) -> c_int {
        // SAFETY: the context is the mock, and the library gives room for `size` bytes.
        let (chip, to) = unsafe {
            (
                &mut *chip.cast::<F>(),
                slice::from_raw_parts_mut(to, size as usize),
            )
        };
        chip.read(at - BASE, to).is_err().into()
    }
    unsafe extern "C" fn write<F: NorFlash>(
        chip: *mut c_void,
        at: u32,
        from: *const u8,
        size: u32,
    ) -> c_int {
        // SAFETY: the context is the mock, and the library gives `size` bytes.
        let (chip, from) = unsafe {
            (
                &mut *chip.cast::<F>(),
                slice::from_raw_parts(from, size as usize),
            )
        };
        chip.write(at - BASE, from).is_err().into()
    }
    unsafe extern "C" fn erase<F: NorFlash>(chip: *mut c_void, at: u32) -> c_int {
        // SAFETY: the context is the mock.
        let (chip, from) = (unsafe { &mut *chip.cast::<F>() }, at - BASE);
        chip.erase(from, from + F::ERASE_SIZE as u32)
            .is_err()
            .into()
    }
    Flash {
        context: chip.cast(),
        start: BASE,
        size: 8 * ERASE as u32,
        read_size: 4,
        write_size: WRITE as u32,
        erase_size: ERASE as u32,
        read: Some(read::<Mock<4, WRITE, ERASE>>),
        write: Some(write::<Mock<4, WRITE, ERASE>>),
        erase: Some(erase::<Mock<4, WRITE, ERASE>>),
    }
}

#[test]
fn a_power_cut_at_any_byte_loses_at_most_the_save_in_progress() {
    let mut c = Running::new(model!(learner()));
    let mut save = |chip: &mut Mock<4, 8, 256>, power| {
        chip.power = power;
        // SAFETY: the driver's mock outlives the call.
        unsafe { tinytd_checkpoint_save(c.get().as_deref(), Some(&driver(chip)), null_mut()) }
    };
    let mut rebooted = Running::new(model!(learner()));
    let mut restore = |chip: &mut Mock<4, 8, 256>| {
        let mut sequence = 0;
        // SAFETY: the driver's mock outlives the call.
        let status = unsafe {
            tinytd_checkpoint_restore(rebooted.get(), Some(&driver(chip)), &mut sequence)
        };
        (status, sequence)
    };
    for cells in Cells::ALL {
        let mut whole = Mock::of(cells, 2048);
        assert_eq!(restore(&mut whole).0, TINYTD_EMPTY);
        for saves in 0..3 {
            for power in 0.. {
                let mut chip = whole.clone();
                if save(&mut chip, power) == TINYTD_OK {
                    assert!(power > 1000);
                    whole = chip;
                    break;
                }
                // A cut in the padding completes the save.
                let (status, found) = restore(&mut chip);
                assert!(found == saves || found == saves + 1, "{cells:?} at {power}");
                assert!([TINYTD_OK, TINYTD_EMPTY, TINYTD_CORRUPT].contains(&status));
                assert_eq!(save(&mut chip, usize::MAX), TINYTD_OK);
                assert_eq!(restore(&mut chip), (TINYTD_OK, found + 1));
            }
        }
    }
}

unsafe extern "C" fn fail(_: *mut c_void, _: u32) -> c_int {
    -1
}

#[test]
fn checkpoints_go_through_a_c_driver() {
    let mut chip = Mock::<4, 256, 512>::new(4096);
    let flash = driver(&raw mut chip);
    let mut c = Running::new(model!(predictor(0.9)));
    // SAFETY: the driver is valid, and `chip` outlives the calls.
    unsafe {
        for step in 1..=3 {
            c.observe(&readings(step)).unwrap();
            let (mut rebooted, mut sequence) = (Running::new(model!(predictor(0.9))), 0);
            tinytd_checkpoint_save(c.get().as_deref(), Some(&flash), null_mut());
            tinytd_checkpoint_restore(rebooted.get(), Some(&flash), &mut sequence);
            assert_eq!((sequence as usize, rebooted.saved()), (step, c.saved()));
        }
        let faults = [
            (
                Flash {
                    erase: Some(fail),
                    ..flash
                },
                TINYTD_FLASH_FAILED,
            ),
            (
                Flash {
                    read: None,
                    ..flash
                },
                TINYTD_BAD_ARGUMENT,
            ),
            (
                Flash {
                    write_size: 0,
                    ..flash
                },
                TINYTD_BAD_REGION,
            ),
            (
                Flash {
                    size: u32::MAX - 511,
                    ..flash
                },
                TINYTD_BAD_REGION,
            ),
            (
                Flash {
                    size: 1024,
                    ..flash
                },
                TINYTD_TOO_SMALL,
            ),
        ];
        for (faulty, expected) in faults {
            let status = tinytd_checkpoint_save(c.get().as_deref(), Some(&faulty), null_mut());
            assert_eq!(status, expected);
        }
        assert_eq!(tinytd_checkpoint_clear(Some(&flash)), TINYTD_OK);
        assert_eq!(
            tinytd_checkpoint_restore(c.get(), Some(&flash), null_mut()),
            TINYTD_EMPTY
        );
    }
}
