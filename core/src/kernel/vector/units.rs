//! The kernels that go along one layer's units, or along one input.

use super::lanes::{Block, Lanes};
use super::matrices::{NonZero, RUN};
use crate::Activation;
use crate::kernel::{LANES, Signs, portable};
use crate::slices::run;

#[inline(always)]
pub(super) fn read_out<L: Lanes>(activation: Activation, sums: &mut [Block], signs: Signs) -> f32 {
    let mut lanes = L::splat(0.0);
    for (index, block) in sums.iter_mut().enumerate() {
        let mut terms = [0.0; LANES];
        for (term, sum) in terms.iter_mut().zip(block) {
            *term = portable::read_unit(activation, sum);
        }
        lanes = lanes.add(L::load(&terms).mul(L::signs(signs, index)));
    }
    portable::read_scale(activation, signs) * lanes.total()
}

/// Compiled once, since calls of libm gain nothing from wider vectors.
#[inline(never)]
pub(super) fn read_each(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    portable::read_out(activation, sums, signs)
}

#[inline(always)]
pub(super) fn last_signal<L: Lanes>(activation: Activation, kept: &mut [Block], signs: Signs) {
    for (index, block) in kept.iter_mut().enumerate() {
        for kept in &mut *block {
            *kept = activation.slope(*kept) * signs.scale;
        }
        *block = L::load(block).mul(L::signs(signs, index)).block();
    }
}

/// Finds the active units from a mask, as a branch on each would be mispredicted half the time.
#[inline(always)]
pub(super) fn earlier_relu_signal<L: Lanes>(
    matrix: &[f32],
    signal: &[f32],
    kept: &mut [f32],
    scale: f32,
) {
    for (index, kept) in kept.chunks_mut(RUN).enumerate() {
        for block in kept.as_chunks_mut::<LANES>().0 {
            for kept in block {
                *kept = scale * Activation::Relu.slope(*kept);
            }
        }
        for offset in NonZero::of::<L>(kept) {
            let row = run(matrix, index * RUN + offset, signal.len());
            if let Some(kept) = kept.get_mut(offset) {
                *kept *= reduce::<L, false>(row, signal);
            }
        }
    }
}

/// Σ (a − b)² if `DISTANCE`, and otherwise Σ a·b.
#[inline(always)]
pub(super) fn reduce<L: Lanes, const DISTANCE: bool>(a: &[f32], b: &[f32]) -> f32 {
    let (a_blocks, a_rest) = a.as_chunks::<LANES>();
    let (b_blocks, b_rest) = b.as_chunks::<LANES>();
    let mut lanes = L::splat(0.0);
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        lanes = lanes.add(term::<L, DISTANCE>(L::load(a), L::load(b)));
    }
    if !a_rest.is_empty() {
        lanes = lanes.add(term::<L, DISTANCE>(
            L::load_part(a_rest),
            L::load_part(b_rest),
        ));
    }
    lanes.total()
}

#[inline(always)]
fn term<L: Lanes, const DISTANCE: bool>(a: L, b: L) -> L {
    if DISTANCE {
        a.sub(b).mul(a.sub(b))
    } else {
        a.mul(b)
    }
}

/// A value minus itself is zero if it is finite, and otherwise NaN.
#[inline(always)]
pub(super) fn all_finite<L: Lanes>(values: &[f32]) -> bool {
    let (blocks, rest) = values.as_chunks::<LANES>();
    let mut faults = 0;
    for block in blocks {
        faults |= L::load(block).sub(L::load(block)).non_zero();
    }
    if !rest.is_empty() {
        let rest = L::load_part(rest);
        faults |= rest.sub(rest).non_zero();
    }
    faults == 0
}
