//! The C interface. `include/tinytd.h` is generated from this module, doc comments included.
//!
//! # Safety
//!
//! Every function here makes the same demands, which the header states once: a pointer is null or
//! valid for as many items as its count says, and a handle is used by one caller at a time.
#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the module states it for all")]

mod flash;
mod learner;
mod predictor;
mod status;

use core::ffi::c_void;
use core::slice;

pub use flash::*;
pub use learner::*;
pub use predictor::*;
pub use status::*;

use crate::checkpoint::resume_labelled;
use crate::error::require;
use crate::model::Persist;
use crate::{Buffer, Error, Kind, Learner, Model, Predictor};

/// The part of a buffer that holds settings and counters, with room to align them.
pub const TINYTD_STATE_SIZE: usize = 576;

const _: () = assert!(size_of::<Handle>() + align_of::<Handle>() <= TINYTD_STATE_SIZE);

/// The rest of the caller's buffer.
type Words = Buffer<&'static mut [f32]>;

/// A running model. It lives in the buffer given to tinytd_start, and needs no freeing.
pub struct Handle {
    engine: Engine,
    labels: &'static [u8],
}

#[allow(clippy::large_enum_variant, reason = "there is no heap to box one in")]
enum Engine {
    Predictor(Predictor<Words>),
    Learner(Learner<Words>),
}

impl Engine {
    fn persistent(&self) -> &dyn Persist {
        match self {
            Self::Predictor(predictor) => predictor,
            Self::Learner(learner) => learner,
        }
    }

    fn persistent_mut(&mut self) -> &mut dyn Persist {
        match self {
            Self::Predictor(predictor) => predictor,
            Self::Learner(learner) => learner,
        }
    }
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

/// Gives the size of the buffer that tinytd_start needs for a model file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_buffer_size(
    model: *const c_void,
    model_size: usize,
    size: *mut usize,
) -> Status {
    status(|| {
        // SAFETY: as the module demands.
        let model = Model::parse(unsafe { array(model.cast(), model_size) }?)?;
        let bytes = model.footprint()?.words().saturating_mul(size_of::<f32>());
        // SAFETY: as the module demands.
        unsafe { put(size, bytes.saturating_add(TINYTD_STATE_SIZE)) };
        Ok(())
    })
}

/// Loads a model file into `buffer`, which may have any alignment, and sets `*handle`.
/// The buffer and the model must stay in place for as long as the handle is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_start(
    handle: *mut *mut Handle,
    buffer: *mut c_void,
    size: usize,
    model: *const c_void,
    model_size: usize,
) -> Status {
    // SAFETY: the demands are the same.
    unsafe {
        tinytd_start_at(
            handle,
            buffer,
            size,
            model,
            model_size,
            core::ptr::null(),
            0,
        )
    }
}

/// As tinytd_start, for a learner with a radius whose initial weights stay in flash, which saves
/// their size in the buffer. `origin` is the array that `tinytd export` writes to model.c.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_start_at(
    handle: *mut *mut Handle,
    buffer: *mut c_void,
    size: usize,
    model: *const c_void,
    model_size: usize,
    origin: *const f32,
    origin_count: usize,
) -> Status {
    status(|| {
        given((!handle.is_null() && !buffer.is_null()).then_some(()))?;
        // SAFETY: as the module demands. The caller keeps both in place.
        let (model, origin) = unsafe {
            (
                array(model.cast(), model_size)?,
                array(origin, origin_count).ok(),
            )
        };
        let model = Model::parse(model)?;
        require(
            origin.is_none() || model.kind() == Kind::Learner,
            Error::WrongKind,
        )?;
        let footprint = model.footprint()?;
        let needed = if origin.is_some() {
            footprint.without_origin()
        } else {
            footprint
        }
        .words();
        let room = size
            .checked_sub(TINYTD_STATE_SIZE)
            .map(|bytes| bytes / size_of::<f32>());
        require(room >= Some(needed), Error::Capacity { needed })?;

        let padding = buffer.addr().wrapping_neg() % align_of::<Handle>();
        // SAFETY: the padding and the handle fit in `TINYTD_STATE_SIZE`, and the words in the rest.
        let started = unsafe {
            let place = buffer.byte_add(padding).cast::<Handle>();
            let words = Buffer::new(filled(place.add(1).cast(), needed, 0.0)?);
            let engine = match model.kind() {
                Kind::Predictor => Engine::Predictor(Predictor::new(words)),
                Kind::Learner => Engine::Learner(Learner::new(words)),
            };
            place.write(Handle {
                engine,
                labels: model.labels(),
            });
            &mut *place
        };
        match (&mut started.engine, origin) {
            (Engine::Predictor(predictor), _) => predictor.load(&model),
            (Engine::Learner(learner), None) => learner.load(&model),
            (Engine::Learner(learner), Some(origin)) => learner.load_at_slice(&model, origin),
        }?;
        // SAFETY: as the module demands.
        unsafe { put(handle, started) };
        Ok(())
    })
}

/// Writes all of the state to `out` as a model file, and gives its size. If that is more than
/// `capacity`, it gives the size and TINYTD_TOO_SMALL, and writes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_save(
    handle: Option<&Handle>,
    out: *mut c_void,
    capacity: usize,
    size: *mut usize,
) -> Status {
    status(|| {
        let Handle { engine, labels } = given(handle)?;
        let needed = engine.persistent().saved_size(labels)?;
        // SAFETY: as the module demands.
        unsafe { put(size, needed) };
        require(needed <= capacity, Error::Capacity { needed })?;
        // SAFETY: as the module demands, and `needed` is within the capacity.
        let mut out = unsafe { filled(out.cast(), needed, 0_u8) }?.iter_mut();
        Ok(engine.persistent().write_to(labels, &mut |bytes| {
            bytes
                .iter()
                .zip(&mut out)
                .for_each(|(from, to)| *to = *from);
            Ok(())
        })?)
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
        Ok(resume_labelled(
            engine.persistent_mut(),
            &mut saved,
            labels,
        )?)
    })
}
