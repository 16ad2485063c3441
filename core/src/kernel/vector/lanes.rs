//! Sixteen numbers at a time, in however many registers that takes.

use core::array::from_fn;

use crate::kernel::portable::{self, LANES, Signs};

/// Sixteen numbers in memory.
pub(super) type Block = [f32; LANES];

/// Sixteen numbers in registers. Arithmetic is lane by lane.
pub(super) trait Lanes: Copy {
    /// How many of these, 1, 2 or 4, fill four registers.
    const TILE: usize;

    fn load(block: &Block) -> Self;
    fn block(self) -> Block;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    /// Zero wherever `gates` is.
    fn gated(self, gates: Self) -> Self;
    /// A bit for each lane that is not zero.
    fn non_zero(self) -> u32;
    /// The sum, in the order of [`portable::add_lanes`].
    fn total(self) -> f32;

    /// Four totals, which may share their shuffles.
    #[inline(always)]
    fn totals([a, b, c, d]: [Self; 4]) -> [f32; 4] {
        [a.total(), b.total(), c.total(), d.total()]
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::load(&[value; LANES])
    }

    /// Fewer than 16 values, followed by zeros.
    #[inline(always)]
    fn load_part(values: &[f32]) -> Self {
        Self::load(&from_fn(|lane| values.get(lane).copied().unwrap_or(0.0)))
    }

    /// The signs, ±1, of the `index`th block of units.
    #[inline(always)]
    fn signs(signs: Signs, index: usize) -> Self {
        static STEP: [Block; 2] = [[1.0; LANES], [-1.0; LANES]];
        let positive = signs.positive.saturating_sub(index * LANES).min(LANES);
        let window = STEP.as_flattened().get(LANES - positive..);
        Self::load(window.and_then(<[f32]>::first_chunk).unwrap_or(&STEP[0]))
    }
}

/// For the 128-bit registers that every x86-64 and AArch64 processor has, which the compiler finds.
impl Lanes for Block {
    const TILE: usize = 1;

    #[inline(always)]
    fn load(block: &Block) -> Self {
        *block
    }

    #[inline(always)]
    fn block(self) -> Block {
        self
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        from_fn(|lane| self[lane] + other[lane])
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        from_fn(|lane| self[lane] - other[lane])
    }

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        from_fn(|lane| self[lane] * other[lane])
    }

    #[inline(always)]
    fn gated(self, gates: Self) -> Self {
        from_fn(|lane| if gates[lane] == 0.0 { 0.0 } else { self[lane] })
    }

    #[inline(always)]
    fn non_zero(self) -> u32 {
        (0..LANES).fold(0, |mask, lane| mask | u32::from(self[lane] != 0.0) << lane)
    }

    #[inline(always)]
    fn total(self) -> f32 {
        portable::add_lanes(self)
    }
}
