//! Lays a caller's buffer out: a handle, the engine that it points to, and the engine's words.

use core::ffi::c_void;

use super::engine::{Engine, Version1, Version2, Words};
use super::status::{Refusal, Status, given, status};
use super::{Handle, array, filled, put};
use crate::error::require;
use crate::{Buffer, Error, Kind, Learner, Model, Predictor};

/// The part of a buffer that holds settings and counters, with room to align them.
pub const TINYTD_STATE_SIZE: usize = 576;

/// The same for tinytd_start_version_2 on a 32-bit chip.
pub const TINYTD_SMALL_STATE_SIZE: usize = 384;

const VERSION_2_SIZE: usize = match size_of::<usize>() {
    ..=4 => TINYTD_SMALL_STATE_SIZE,
    _ => TINYTD_STATE_SIZE,
};

/// What lies before the words.
#[repr(C)]
struct Front<E> {
    handle: Handle,
    engine: E,
}

/// The arguments that every way to start has.
struct Start {
    handle: *mut *mut Handle,
    buffer: *mut c_void,
    size: usize,
    model: Model<'static>,
}

impl Start {
    unsafe fn new(
        handle: *mut *mut Handle,
        (buffer, size): (*mut c_void, usize),
        (model, model_size): (*const c_void, usize),
    ) -> Result<Self, Refusal> {
        given((!handle.is_null() && !buffer.is_null()).then_some(()))?;
        // SAFETY: as the module demands. The caller keeps the model in place.
        let model = Model::parse(unsafe { array(model.cast(), model_size) }?)?;
        Ok(Self {
            handle,
            buffer,
            size,
            model,
        })
    }

    /// Gives `needed` words that follow the first `FRONT` bytes or fewer to `make`, has `load` fill
    /// the engine in where it will stay, and sets the handle.
    #[inline(always)]
    unsafe fn run<E: Engine + 'static, const FRONT: usize>(
        &self,
        needed: usize,
        make: impl FnOnce(&'static mut [f32]) -> E,
        load: impl FnOnce(&mut E) -> Result<(), Error>,
    ) -> Result<(), Refusal> {
        const { assert!(size_of::<Front<E>>() + align_of::<Front<E>>() <= FRONT) };
        let room = self.size.checked_sub(FRONT).map(|bytes| bytes / 4);
        require(room >= Some(needed), Error::Capacity { needed })?;
        let padding = self.buffer.addr().wrapping_neg() % align_of::<Front<E>>();
        // SAFETY: the padding and the front fit in `FRONT` bytes, and the words in the rest. The
        // caller keeps the buffer in place.
        unsafe {
            let front = self.buffer.byte_add(padding).cast::<Front<E>>();
            let (handle, engine) = (&raw mut (*front).handle, &raw mut (*front).engine);
            engine.write(make(filled(front.add(1).cast(), needed, 0.0)?));
            load(&mut *engine)?;
            handle.write(Handle {
                engine: &mut *engine,
                labels: self.model.labels(),
            });
            put(self.handle, handle);
        }
        Ok(())
    }

    #[inline(never)]
    unsafe fn learner(&self, origin: Option<&'static [f32]>) -> Result<(), Refusal> {
        let (model, footprint) = (
            &self.model,
            crate::learner::stored_config(&self.model)?.footprint(),
        );
        let needed = origin.map_or(footprint, |_| footprint.without_origin());
        let make = |words| Learner::<Words>::new(Buffer::new(words));
        // SAFETY: the caller vouched for the arguments.
        unsafe {
            self.run::<_, TINYTD_STATE_SIZE>(needed.words(), make, |learner| match origin {
                None => learner.load(model),
                Some(origin) => learner.load_at_slice(model, origin),
            })
        }
    }

    #[inline(never)]
    unsafe fn version_1(&self, origin: Option<&'static [f32]>) -> Result<(), Refusal> {
        require(self.model.version() == 1, Error::WrongKind)?;
        if self.model.kind() == Kind::Learner {
            // SAFETY: the caller vouched for the arguments.
            return unsafe { self.learner(origin) };
        }
        require(origin.is_none(), Error::WrongKind)?;
        let needed = self.model.version_1_footprint(false)?.words();
        let make = |words| Predictor::new(Version1(Buffer::new(words)));
        // SAFETY: the same.
        unsafe { self.run::<_, TINYTD_STATE_SIZE>(needed, make, |it| it.load(&self.model)) }
    }

    /// A design that may not stay `in_place` is copied into the buffer.
    #[inline(never)]
    unsafe fn version_2(&self, in_place: bool) -> Result<(), Refusal> {
        let model = &self.model;
        require(model.layout().is_pipeline(), Error::WrongKind)?;
        let (outline, length) = model.layout().outline(&mut model.bytes())?;
        let kept = model.design_in_place().filter(|_| in_place);
        let copied = kept.map_or(model.layout().design().len() / 4, |_| 0);
        let make = |words: &'static mut [f32]| {
            let (copy, words) = words.split_at_mut_checked(copied).unwrap_or_default();
            let copy: &mut [u32] = bytemuck::must_cast_slice_mut(copy);
            let pairs = copy.iter_mut().zip(model.design());
            pairs.for_each(|(to, from)| *to = from);
            let design = kept.unwrap_or(copy);
            Predictor::new(Version2 { design, words })
        };
        let needed = copied + length.saturating_sub(outline.layout.front);
        // SAFETY: the caller vouched for the arguments.
        unsafe {
            self.run::<_, VERSION_2_SIZE>(needed, make, |predictor| {
                predictor.load(model)?;
                predictor.design().map(drop).ok_or(Error::Corrupt)
            })
        }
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
        let (words, front) = match model.footprint()?.words() {
            words if model.layout().is_pipeline() => {
                let (outline, length) = model.layout().outline(&mut model.bytes())?;
                (words - outline.layout.front.min(length), VERSION_2_SIZE)
            }
            words => (words, TINYTD_STATE_SIZE),
        };
        // SAFETY: as the module demands.
        unsafe { put(size, words.saturating_mul(4).saturating_add(front)) };
        Ok(())
    })
}

/// Loads a model file into `buffer`, which may have any alignment, and sets `*handle`.
/// The buffer and the model must stay in place for as long as the handle is used.
/// It links the code of every kind of model, which an export's own start function does not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_start(
    handle: *mut *mut Handle,
    buffer: *mut c_void,
    size: usize,
    model: *const c_void,
    model_size: usize,
) -> Status {
    let origin = core::ptr::null();
    // SAFETY: the demands are the same.
    unsafe { tinytd_start_at(handle, buffer, size, model, model_size, origin, 0) }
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
    // SAFETY: as the module demands.
    status(|| unsafe {
        let start = Start::new(handle, (buffer, size), (model, model_size))?;
        match array(origin, origin_count).ok() {
            None if start.model.layout().is_pipeline() => start.version_2(false),
            origin => start.version_1(origin),
        }
    })
}

/// As tinytd_start_at, for a model in version 1 of the format alone. `origin` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_start_version_1(
    handle: *mut *mut Handle,
    buffer: *mut c_void,
    size: usize,
    model: *const c_void,
    model_size: usize,
    origin: *const f32,
    origin_count: usize,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        Start::new(handle, (buffer, size), (model, model_size))?
            .version_1(array(origin, origin_count).ok())
    })
}

/// As tinytd_start, for a model in version 2 of the format alone. If the model is aligned to four
/// bytes, its constants are read where they lie, and take no room in the buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_start_version_2(
    handle: *mut *mut Handle,
    buffer: *mut c_void,
    size: usize,
    model: *const c_void,
    model_size: usize,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe { Start::new(handle, (buffer, size), (model, model_size))?.version_2(true) })
}
