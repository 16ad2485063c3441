//! RLtools, as `peer.cpp` exposes it.

use core::ffi::c_char;
use core::hint::black_box;

use crate::ring::{DISCOUNT, Ring};
use crate::{Case, Subject, Work};

const STEP_SIZE: f32 = 0.05;

/// Mirrors `Entry` in `peer.cpp`. Each pointer to features stands for as many as the shape has.
#[repr(C)]
struct Entry {
    start: extern "C" fn(),
    value: unsafe extern "C" fn(*const f32) -> f32,
    step: unsafe extern "C" fn(*const f32, *const f32, f32, f32, f32),
}

/// Looks up a network in one build of the peer. The name need not end in a zero.
type Find = unsafe extern "C" fn(
    inputs: usize,
    width: usize,
    depth: usize,
    activation: *const c_char,
    length: usize,
) -> Option<&'static Entry>;

#[cfg(feature = "rltools")]
unsafe extern "C" {
    safe fn rltools_build(index: usize) -> Option<Find>;
}

#[cfg(not(feature = "rltools"))]
extern "C" fn rltools_build(_: usize) -> Option<Find> {
    None
}

/// One build of RLtools, at work on a ring.
pub struct Peer<'a, const INPUTS: usize> {
    entry: &'static Entry,
    work: Work,
    ring: &'a Ring<INPUTS>,
}

/// Each build of the peer that can do `case`, freshly started.
pub fn builds<'a, const INPUTS: usize>(
    case: Case,
    ring: &'a Ring<INPUTS>,
) -> impl Iterator<Item = Peer<'a, INPUTS>> {
    let Case { shape, work, .. } = case;
    let name = case.activation.name();
    (0..)
        .map_while(|index| rltools_build(index))
        .filter(move |_| matches!(work, Work::Td | Work::TdInC | Work::Value))
        // SAFETY: the pointer and the length are those of one string.
        .filter_map(move |find| unsafe {
            find(
                INPUTS,
                shape.width,
                shape.depth,
                name.as_ptr().cast(),
                name.len(),
            )
        })
        .map(move |entry| {
            (entry.start)();
            Peer { entry, work, ring }
        })
}

impl<const INPUTS: usize> Peer<'_, INPUTS> {
    fn value(&self, features: &[f32; INPUTS]) -> f32 {
        // SAFETY: the entry was found for `INPUTS` inputs.
        unsafe { (self.entry.value)(features.as_ptr()) }
    }
}

impl<const INPUTS: usize> Subject for Peer<'_, INPUTS> {
    fn step(&mut self, state: usize) {
        let (features, reward, next) = self.ring.transition(state);
        if self.work == Work::Value {
            black_box(self.value(features));
        } else {
            // SAFETY: the entry was found for `INPUTS` inputs.
            unsafe {
                (self.entry.step)(
                    features.as_ptr(),
                    next.as_ptr(),
                    reward,
                    DISCOUNT,
                    STEP_SIZE,
                );
            }
        }
    }

    fn error(&mut self) -> f32 {
        self.ring.error(|features| self.value(features))
    }
}
