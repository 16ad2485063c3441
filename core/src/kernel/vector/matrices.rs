//! The matrix kernels, on tiles of `T` blocks of units that stay in registers while the inputs go
//! by. The width must be a whole number of tiles.

use super::lanes::{Block, Lanes};
use crate::kernel::portable::{self, looks_dense};
use crate::kernel::portable::{LANES, Signs};
use crate::slices::{rows_mut, run_mut};

/// Values that one [`NonZero`] covers.
pub(super) const RUN: usize = 64;
/// Past this width a tile's rows are so far apart that they collide in the cache, and a load is
/// taken for one that depends on the store before it. Such a matrix is changed a row at a time.
const WIDE: usize = 256;

/// The positions of the values that are not zero, found without a branch for each.
#[derive(Clone, Copy)]
pub(super) struct NonZero(u64);

impl NonZero {
    /// Takes at most [`RUN`] values.
    #[inline(always)]
    pub fn of<L: Lanes>(values: &[f32]) -> Self {
        let (blocks, rest) = values.as_chunks::<LANES>();
        let mut mask = if rest.is_empty() {
            0
        } else {
            L::load_part(rest).non_zero().into()
        };
        for block in blocks.iter().rev() {
            mask = mask << LANES | u64::from(L::load(block).non_zero());
        }
        Self(mask)
    }
}

impl Iterator for NonZero {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let position = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(position)
    }
}

#[inline(always)]
fn tiles<const T: usize>(values: &[f32]) -> &[[Block; T]] {
    values.as_chunks().0.as_chunks().0
}

#[inline(always)]
pub(super) fn tiles_mut<const T: usize>(values: &mut [f32]) -> &mut [[Block; T]] {
    values.as_chunks_mut().0.as_chunks_mut().0
}

#[inline(always)]
fn load<L: Lanes, const T: usize>(tile: &[Block; T]) -> [L; T] {
    let mut lanes = [L::splat(0.0); T];
    for block in 0..T {
        lanes[block] = L::load(&tile[block]);
    }
    lanes
}

#[inline(always)]
fn store<L: Lanes, const T: usize>(tile: &mut [Block; T], lanes: [L; T]) {
    for block in 0..T {
        tile[block] = lanes[block].block();
    }
}

/// `sum + factor · tile`.
#[inline(always)]
fn plus<L: Lanes, const T: usize>(mut sum: [L; T], factor: f32, tile: [L; T]) -> [L; T] {
    for block in 0..T {
        sum[block] = sum[block].add(L::splat(factor).mul(tile[block]));
    }
    sum
}

#[inline(always)]
pub(super) fn multiply<L: Lanes, const T: usize>(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    let (matrix, sums) = (tiles::<T>(matrix), tiles_mut::<T>(sums));
    let across = sums.len();
    if looks_dense(input) {
        for (tile, sums) in sums.iter_mut().enumerate() {
            let mut sum = [L::splat(0.0); T];
            for (row, &x) in input.iter().enumerate() {
                let Some(weights) = matrix.get(row * across + tile) else {
                    break;
                };
                sum = plus(sum, x, load(weights));
            }
            store(sums, sum);
        }
        return;
    }
    let mut started = false;
    for (index, input) in input.chunks(RUN).enumerate() {
        let rows = NonZero::of::<L>(input);
        if started && rows.0 == 0 {
            continue;
        }
        for (tile, sums) in sums.iter_mut().enumerate() {
            let mut sum = if started {
                load(sums)
            } else {
                [L::splat(0.0); T]
            };
            for row in rows {
                let weights = matrix.get((index * RUN + row) * across + tile);
                let (Some(weights), Some(&x)) = (weights, input.get(row)) else {
                    break;
                };
                sum = plus(sum, x, load(weights));
            }
            store(sums, sum);
        }
        started = true;
    }
}

#[inline(always)]
pub(super) fn multiply_pair<L: Lanes, const T: usize>(
    matrix: &[f32],
    [x, y]: [&[f32]; 2],
    [a, b]: [&mut [f32]; 2],
) {
    if !(looks_dense(x) && looks_dense(y)) {
        multiply::<L, T>(matrix, x, a);
        return multiply::<L, T>(matrix, y, b);
    }
    let (matrix, a, b) = (tiles::<T>(matrix), tiles_mut::<T>(a), tiles_mut::<T>(b));
    let across = a.len();
    for (tile, (a, b)) in a.iter_mut().zip(b).enumerate() {
        let (mut x_sum, mut y_sum) = ([L::splat(0.0); T], [L::splat(0.0); T]);
        for (row, (&x, &y)) in x.iter().zip(y).enumerate() {
            let Some(weights) = matrix.get(row * across + tile) else {
                break;
            };
            let weights = load(weights);
            (x_sum, y_sum) = (plus(x_sum, x, weights), plus(y_sum, y, weights));
        }
        store(a, x_sum);
        store(b, y_sum);
    }
}

#[inline(always)]
pub(super) fn add_outer<L: Lanes, const T: usize>(
    matrix: &mut [f32],
    input: &[f32],
    signal: &[f32],
    step: f32,
) {
    if signal.len() > WIDE {
        return portable::add_outer_by(matrix, input, signal, step, portable::add_scaled);
    }
    let (matrix, signal) = (tiles_mut::<T>(matrix), tiles::<T>(signal));
    for (tile, values) in signal.iter().enumerate() {
        add_to_tile::<L, T>(matrix, tile, signal.len(), input, load(values), step);
    }
}

#[inline(always)]
pub(super) fn add_gated<L: Lanes, const T: usize>(
    matrix: &mut [f32],
    input: &[f32],
    gates: &[f32],
    signs: Signs,
    step: f32,
) {
    if gates.len() > WIDE {
        return add_gated_rows::<L>(matrix, input, gates.as_chunks().0, signs, step);
    }
    let (matrix, gates) = (tiles_mut::<T>(matrix), tiles::<T>(gates));
    for (tile, values) in gates.iter().enumerate() {
        let mut signal = load::<L, T>(values);
        for (block, gates) in signal.iter_mut().enumerate() {
            *gates = L::signs(signs, tile * T + block)
                .mul(L::splat(signs.scale))
                .gated(*gates);
        }
        add_to_tile(matrix, tile, gates.len(), input, signal, step);
    }
}

/// Adds the outer product to the `tile`th of the `across` tiles of each row.
#[inline(always)]
fn add_to_tile<L: Lanes, const T: usize>(
    matrix: &mut [[Block; T]],
    tile: usize,
    across: usize,
    input: &[f32],
    signal: [L; T],
    step: f32,
) {
    if looks_dense(input) {
        for (row, x) in input.iter().enumerate() {
            let Some(weights) = matrix.get_mut(row * across + tile) else {
                break;
            };
            store(weights, plus(load(weights), step * x, signal));
        }
        return;
    }
    for (index, input) in input.chunks(RUN).enumerate() {
        for row in NonZero::of::<L>(input) {
            let weights = matrix.get_mut((index * RUN + row) * across + tile);
            let (Some(weights), Some(x)) = (weights, input.get(row)) else {
                break;
            };
            store(weights, plus(load(weights), step * x, signal));
        }
    }
}

#[inline(always)]
fn add_gated_rows<L: Lanes>(
    matrix: &mut [f32],
    input: &[f32],
    gates: &[Block],
    signs: Signs,
    step: f32,
) {
    let width = gates.len() * LANES;
    // The signs change within at most one block.
    let mixed = signs.positive / LANES;
    let (positive, rest) = gates.split_at_checked(mixed).unwrap_or((gates, &[]));
    let (boundary, negative) = rest.split_at_checked(1).unwrap_or_default();
    for (index, input) in input.chunks(RUN).enumerate() {
        for offset in NonZero::of::<L>(input) {
            let change = step * input.get(offset).unwrap_or(&0.0) * signs.scale;
            let row = run_mut(matrix, index * RUN + offset, width)
                .as_chunks_mut()
                .0;
            for (first, gates) in [(0, positive), (mixed, boundary), (mixed + 1, negative)] {
                let change = L::splat(change).mul(L::signs(signs, first));
                for (weights, gates) in row
                    .get_mut(first..)
                    .unwrap_or_default()
                    .iter_mut()
                    .zip(gates)
                {
                    *weights = L::load(weights).add(change.gated(L::load(gates))).block();
                }
            }
        }
    }
}

/// For any width. Unlike the portable form it does not branch on the gates, so it vectorises.
#[inline(always)]
pub(super) fn add_gated_ragged(
    matrix: &mut [f32],
    input: &[f32],
    gates: &[f32],
    signs: Signs,
    step: f32,
) {
    for (row, &x) in rows_mut(matrix, gates.len())
        .zip(input)
        .filter(|(_, x)| **x != 0.0)
    {
        let change = step * x * signs.scale;
        for ((weight, &gate), unit) in row.iter_mut().zip(gates).zip(0..u32::MAX) {
            let signed = if unit < signs.positive as u32 {
                change
            } else {
                -change
            };
            *weight += if gate == 0.0 { 0.0 } else { signed };
        }
    }
}
