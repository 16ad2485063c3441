//! Chooses among the x86-64 vector extensions at run time.

use core::sync::atomic::{AtomicU8, Ordering};

cpufeatures::new!(has_avx2, "avx2");
cpufeatures::new!(has_avx512, "avx512f");

/// The vector extensions that the kernels are compiled for. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionSet {
    /// 128-bit vectors, which every x86-64 processor has.
    Sse2,
    /// 256-bit vectors.
    Avx2,
    /// 512-bit vectors.
    Avx512,
}

static LIMIT: AtomicU8 = AtomicU8::new(u8::MAX);

impl InstructionSet {
    /// Every set, narrowest first.
    pub const ALL: &'static [Self] = &[Self::Sse2, Self::Avx2, Self::Avx512];

    /// The set that the kernels use now.
    #[inline]
    pub fn current() -> Self {
        let limit = LIMIT.load(Ordering::Relaxed);
        if limit >= Self::Avx512 as u8 && has_avx512::get() {
            Self::Avx512
        } else if limit >= Self::Avx2 as u8 && has_avx2::get() {
            Self::Avx2
        } else {
            Self::Sse2
        }
    }

    /// Makes the whole process use no wider set than this, and tells whether the processor has it.
    pub fn select(self) -> bool {
        LIMIT.store(self as u8, Ordering::Relaxed);
        Self::current() == self
    }
}

/// Runs `kernel`, which must be inlined, compiled for the current set.
#[inline(always)]
#[allow(unsafe_code)]
pub(super) fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx512f")]
    fn avx512<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }
    #[target_feature(enable = "avx2")]
    fn avx2<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }
    match InstructionSet::current() {
        // SAFETY: `current` names a set only if the processor has it.
        InstructionSet::Avx512 => unsafe { avx512(kernel) },
        // SAFETY: as above.
        InstructionSet::Avx2 => unsafe { avx2(kernel) },
        InstructionSet::Sse2 => kernel(),
    }
}
