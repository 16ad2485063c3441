//! The kernels that go along one layer's units, or along one input.

use super::exact;
use super::lanes::{Block, Lanes};
use super::matrices::{NonZero, RUN};
use crate::Activation;
use crate::kernel::portable::{self, LANES, Signs};

#[inline(always)]
pub(super) fn read_relu<L: Lanes>(sums: &mut [Block], signs: Signs) -> f32 {
    let mut lanes = L::splat(0.0);
    for (index, block) in sums.iter_mut().enumerate() {
        let mut terms = [0.0; LANES];
        for (term, sum) in terms.iter_mut().zip(block) {
            *term = portable::read_unit(Activation::Relu, sum);
        }
        lanes = lanes.add(L::load(&terms).mul(L::signs(signs, index)));
    }
    portable::read_scale(Activation::Relu, signs) * lanes.total()
}

/// `sums = σ(sums)`, for an activation that keeps its output for the slope.
#[inline(always)]
pub(super) fn apply(activation: Activation, sums: &mut [f32]) {
    for sum in sums {
        *sum = exact::output(activation, *sum);
    }
}

/// Σ ±outputs, in lanes.
#[inline(always)]
pub(super) fn signed_total<L: Lanes>(outputs: &[f32], signs: Signs) -> f32 {
    let (blocks, rest) = outputs.as_chunks::<LANES>();
    let mut lanes = L::splat(0.0);
    for (index, block) in blocks.iter().enumerate() {
        lanes = lanes.add(L::load(block).mul(L::signs(signs, index)));
    }
    if !rest.is_empty() {
        lanes = lanes.add(L::load_part(rest).mul(L::signs(signs, blocks.len())));
    }
    lanes.total()
}

/// Compiled once, since calls of libm gain nothing from wider vectors.
#[inline(never)]
pub(super) fn activate_each(
    activation: Activation,
    sums: &mut [f32],
    outputs: &mut [f32],
    scale: f32,
) {
    portable::activate(activation, sums, outputs, scale);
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

/// Finds the active units from a mask, as a branch on each would be mispredicted half the time,
/// and takes their rows four at a time. Both layers must be whole blocks.
#[inline(always)]
pub(super) fn earlier_relu_signal<L: Lanes>(
    matrix: &[Block],
    signal: &[Block],
    kept: &mut [f32],
    scale: f32,
) {
    for (index, kept) in kept.chunks_mut(RUN).enumerate() {
        for block in kept.as_chunks_mut::<LANES>().0 {
            for kept in block {
                *kept = Activation::Relu.slope(*kept);
            }
        }
        let mut active = NonZero::of::<L>(kept);
        while let Some(first) = active.next() {
            // The last four are filled up with repeats.
            let mut next = || active.next().unwrap_or(first);
            let units = [first, next(), next(), next()];
            let row = |unit: usize| {
                let start = (index * RUN + unit) * signal.len();
                matrix.get(start..start + signal.len())
            };
            let (Some(a), Some(b), Some(c), Some(d)) =
                (row(units[0]), row(units[1]), row(units[2]), row(units[3]))
            else {
                return;
            };
            // Adding −0 changes nothing at all, so the compiler can leave that step out.
            let mut sums = [L::splat(-0.0); 4];
            for (((a, b), (c, d)), signal) in a.iter().zip(b).zip(c.iter().zip(d)).zip(signal) {
                for (sum, weights) in sums.iter_mut().zip([a, b, c, d]) {
                    *sum = sum.add(L::load(weights).mul(L::load(signal)));
                }
            }
            for (unit, total) in units.into_iter().zip(L::totals(sums)) {
                if let Some(kept) = kept.get_mut(unit) {
                    *kept = scale * total;
                }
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
