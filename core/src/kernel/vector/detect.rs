//! Chooses among the x86-64 vector extensions at run time.

use core::sync::atomic::{AtomicU8, Ordering};

cpufeatures::new!(has_avx2, "avx2", "bmi1");
cpufeatures::new!(has_avx512, "avx512f", "bmi1");

/// The vector extensions that the kernels are compiled for. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionSet {
    /// 128-bit vectors, which every x86-64 processor has.
    Sse2 = 0,
    /// 256-bit vectors.
    Avx2 = 1,
    /// 512-bit vectors.
    Avx512 = 2,
}

/// The set in use, or `UNKNOWN`. Every kernel reads it, so it is one word.
static CURRENT: AtomicU8 = AtomicU8::new(UNKNOWN);
const UNKNOWN: u8 = u8::MAX;

impl InstructionSet {
    /// Every set, narrowest first.
    pub const ALL: &'static [Self] = &[Self::Sse2, Self::Avx2, Self::Avx512];

    /// The set that the kernels use now.
    #[inline]
    pub fn current() -> Self {
        match CURRENT.load(Ordering::Relaxed) {
            0 => Self::Sse2,
            1 => Self::Avx2,
            2 => Self::Avx512,
            _ => Self::Avx512.use_at_most(),
        }
    }

    /// Makes the whole process use no wider set than this, and tells whether the processor has it.
    pub fn select(self) -> bool {
        self.use_at_most() == self
    }

    #[cold]
    fn use_at_most(self) -> Self {
        let set = match self {
            Self::Avx512 if has_avx512::get() => Self::Avx512,
            Self::Avx512 | Self::Avx2 if has_avx2::get() => Self::Avx2,
            _ => Self::Sse2,
        };
        CURRENT.store(set as u8, Ordering::Relaxed);
        set
    }
}
