//! [`Lanes`] in AVX2's and AVX-512's registers.
//!
//! Every `unsafe` block here needs the processor to have the type's instruction set, and the
//! transmutes are between plain numbers. Only `kernels!` in the parent
//! module names these types, and only after it has checked the processor.

#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::mem::transmute;

use super::lanes::{Block, Lanes};

#[derive(Clone, Copy)]
pub(super) struct Avx2(__m256, __m256);

#[derive(Clone, Copy)]
pub(super) struct Avx512(__m512);

/// Defines methods whose whole body is unsafe for the reason above.
macro_rules! methods {
    ($(fn $name:ident($($arguments:tt)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name($($arguments)*) -> $result {
            // SAFETY: see the top of this file.
            unsafe { $body }
        }
    )*};
}

impl Lanes for Avx2 {
    const TILE: usize = 2;

    methods! {
        fn load(block: &Block) -> Self {
            let [low, high] = transmute::<Block, [__m256; 2]>(*block);
            Self(low, high)
        }
        fn splat(value: f32) -> Self {
            Self(_mm256_set1_ps(value), _mm256_set1_ps(value))
        }
        fn block(self) -> Block {
            transmute::<[__m256; 2], Block>([self.0, self.1])
        }
        fn add(self, other: Self) -> Self {
            Self(_mm256_add_ps(self.0, other.0), _mm256_add_ps(self.1, other.1))
        }
        fn sub(self, other: Self) -> Self {
            Self(_mm256_sub_ps(self.0, other.0), _mm256_sub_ps(self.1, other.1))
        }
        fn mul(self, other: Self) -> Self {
            Self(_mm256_mul_ps(self.0, other.0), _mm256_mul_ps(self.1, other.1))
        }
        fn gated(self, gates: Self) -> Self {
            let Self(low, high) = gates.open();
            Self(_mm256_and_ps(self.0, low), _mm256_and_ps(self.1, high))
        }
        fn non_zero(self) -> u32 {
            let Self(low, high) = self.open();
            (_mm256_movemask_ps(low) | _mm256_movemask_ps(high) << 8).cast_unsigned()
        }
        fn total(self) -> f32 {
            let eight = _mm256_add_ps(self.0, self.1);
            let four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        }
    }
}

impl Avx2 {
    /// All ones in each lane that is not zero.
    #[inline(always)]
    fn open(self) -> Self {
        // SAFETY: see the top of this file.
        unsafe {
            let low = _mm256_cmp_ps::<_CMP_NEQ_UQ>(self.0, _mm256_setzero_ps());
            Self(
                low,
                _mm256_cmp_ps::<_CMP_NEQ_UQ>(self.1, _mm256_setzero_ps()),
            )
        }
    }
}

impl Lanes for Avx512 {
    const TILE: usize = 4;

    methods! {
        fn load(block: &Block) -> Self {
            Self(transmute::<Block, __m512>(*block))
        }
        fn load_part(values: &[f32]) -> Self {
            // The mask also keeps the load from touching memory past the slice.
            let mask = (1_u32 << values.len().min(16)) - 1;
            Self(_mm512_maskz_loadu_ps(mask as u16, values.as_ptr()))
        }
        fn splat(value: f32) -> Self {
            Self(_mm512_set1_ps(value))
        }
        fn block(self) -> Block {
            transmute::<__m512, Block>(self.0)
        }
        fn add(self, other: Self) -> Self {
            Self(_mm512_add_ps(self.0, other.0))
        }
        fn sub(self, other: Self) -> Self {
            Self(_mm512_sub_ps(self.0, other.0))
        }
        fn mul(self, other: Self) -> Self {
            Self(_mm512_mul_ps(self.0, other.0))
        }
        fn gated(self, gates: Self) -> Self {
            Self(_mm512_maskz_mov_ps(_mm512_cmpneq_ps_mask(gates.0, _mm512_setzero_ps()), self.0))
        }
        fn non_zero(self) -> u32 {
            _mm512_cmpneq_ps_mask(self.0, _mm512_setzero_ps()).into()
        }
        fn total(self) -> f32 {
            let [low, high] = transmute::<__m512, [__m256; 2]>(self.0);
            Avx2(low, high).total()
        }
        fn totals([Self(a), Self(b), Self(c), Self(d)]: [Self; 4]) -> [f32; 4] {
            // Each sum folds halves, and packs what is left of two operands into one register.
            let ab = _mm512_add_ps(_mm512_shuffle_f32x4::<0x44>(a, b), _mm512_shuffle_f32x4::<0xee>(a, b));
            let cd = _mm512_add_ps(_mm512_shuffle_f32x4::<0x44>(c, d), _mm512_shuffle_f32x4::<0xee>(c, d));
            let fours = _mm512_add_ps(_mm512_shuffle_f32x4::<0x88>(ab, cd), _mm512_shuffle_f32x4::<0xdd>(ab, cd));
            let twos = _mm512_add_ps(fours, _mm512_permute_ps::<0x4e>(fours));
            let ones = Self(_mm512_add_ps(twos, _mm512_permute_ps::<0xb1>(twos))).block();
            [ones[0], ones[4], ones[8], ones[12]]
        }
    }
}
