//! The C interface. `include/tinytd.h` is generated from this module, doc comments included.
//!
//! # Safety
//!
//! Every function here makes the same demands, which the header states once: a pointer is null or
//! valid for as many items as its count says, and a handle is used by one caller at a time.
#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the module states it for all")]

mod engine;
mod flash;
mod learner;
mod predictor;
mod start;
mod status;

use core::ffi::c_void;
use core::slice;

pub use flash::*;
pub use learner::*;
pub use predictor::*;
pub use start::*;
pub use status::*;

use self::engine::Engine;
use crate::Error;
use crate::checkpoint::resume_labelled;
use crate::error::require;

/// A running model. It lives in the buffer given to tinytd_start, and needs no freeing.
pub struct Handle {
    engine: &'static mut dyn Engine,
    labels: &'static [u8],
}

/// A C array as a slice.
unsafe fn array<'a, T>(start: *const T, count: usize) -> Result<&'a [T], Refusal> {
    // SAFETY: the caller vouches for `count` items at a pointer that is not null.
    given((!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, count) }))
}

/// A C array that may not be initialised, as a slice filled with `value`.
unsafe fn filled<'a, T: Copy>(
    start: *mut T,
    count: usize,
    value: T,
) -> Result<&'a mut [T], Refusal> {
    given((!start.is_null()).then_some(()))?;
    // SAFETY: the caller vouches for room for `count` items, and each is written before it is read.
    unsafe {
        (0..count).for_each(|index| start.add(index).write(value));
        Ok(slice::from_raw_parts_mut(start, count))
    }
}

/// Gives a result, unless the caller passed null to say that it is not wanted.
unsafe fn put<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: the caller vouches for a pointer that is not null.
        unsafe { out.write(value) };
    }
}

/// Writes all of the state to `out` as a model file, and gives its size. If that is more than
/// `capacity`, it gives the size and TINYTD_TOO_SMALL, and writes nothing. `out` may be the model
/// that the handle started from. An array that overlaps that model in any other way may be refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_save(
    handle: Option<&Handle>,
    out: *mut c_void,
    capacity: usize,
    size: *mut usize,
) -> Status {
    status(|| {
        let Handle { engine, labels } = given(handle)?;
        let out = out.cast::<u8>();
        // The handle goes on reading these parts of its model, so they are never written.
        let kept = [*labels, bytemuck::must_cast_slice(engine.design())];
        let kept_at = |offset: usize| {
            let address = out.addr().wrapping_add(offset);
            let at = |part: &&[u8]| {
                part.get(address.wrapping_sub(part.as_ptr().addr()))
                    .copied()
            };
            kept.iter().find_map(at)
        };
        let each_byte = |visit: &mut dyn FnMut(usize, u8)| {
            let mut offset = 0;
            engine.write_to(labels, &mut |bytes| {
                (offset..)
                    .zip(bytes)
                    .for_each(|(at, &byte)| visit(at, byte));
                offset += bytes.len();
                Ok(())
            })?;
            Ok::<_, Error>(offset)
        };
        let mut keeps = !out.is_null();
        let needed = each_byte(&mut |at, byte| keeps &= kept_at(at).is_none_or(|it| it == byte))?;
        // SAFETY: as the module demands.
        unsafe { put(size, needed) };
        require(needed <= capacity, Error::Capacity { needed })?;
        given(keeps.then_some(()))?;
        each_byte(&mut |at, byte| {
            if kept_at(at).is_none() {
                // SAFETY: as the module demands, and `at` is within the capacity.
                unsafe { out.add(at).write(byte) };
            }
        })?;
        Ok(())
    })
}

/// Goes on from what tinytd_save wrote. A model with another question, shape or columns is
/// refused, and nothing changes. The bytes are not needed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_load(
    handle: Option<&mut Handle>,
    saved: *const c_void,
    size: usize,
) -> Status {
    status(|| {
        let Handle { engine, labels } = given(handle)?;
        // SAFETY: as the module demands.
        let mut saved: &[u8] = unsafe { array(saved.cast(), size) }?;
        Ok(resume_labelled(*engine, &mut saved, labels)?)
    })
}
