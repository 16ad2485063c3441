//! The kernels in safe Rust. Their contracts stand in the parent module.

use super::LANES;
use crate::Activation;
use crate::slices::{rows, rows_mut};

/// Added to the factors of a decaying matrix, so that its idle entries settle near 1e-20 and not
/// among the subnormal numbers, on which some processors are a hundred times slower.
const FLOOR: f32 = 1e-10;

#[inline(always)]
pub(super) fn multiply<const N: usize>(
    matrix: &[f32],
    inputs: [&[f32]; N],
    mut sums: [&mut [f32]; N],
) {
    for (input, sums) in inputs.iter().zip(&mut sums) {
        sums.fill(0.0);
        for (row, &x) in rows(matrix, sums.len()).zip(*input) {
            if x != 0.0 {
                add_scaled(sums, row, x);
            }
        }
    }
}

#[inline(always)]
pub(super) fn activate(activation: Activation, sums: &mut [f32], outputs: &mut [f32], scale: f32) {
    for (sum, output) in sums.iter_mut().zip(outputs) {
        let (unit, kept) = activation.apply(*sum);
        (*sum, *output) = (kept, scale * unit);
    }
}

#[inline(always)]
pub(super) fn read_out(activation: Activation, sums: &mut [f32], positive: usize) -> f32 {
    let mut lanes = [0.0; LANES];
    for (index, sum) in sums.iter_mut().enumerate() {
        let (unit, kept) = activation.apply(*sum);
        *sum = kept;
        lanes[index % LANES] += if index < positive { unit } else { -unit };
    }
    add_lanes(lanes)
}

#[inline(always)]
pub(super) fn last_signal(activation: Activation, kept: &mut [f32], positive: usize, scale: f32) {
    for (index, kept) in kept.iter_mut().enumerate() {
        *kept = activation.slope(*kept) * if index < positive { scale } else { -scale };
    }
}

#[inline(always)]
pub(super) fn earlier_signal(
    activation: Activation,
    matrix: &[f32],
    signal: &[f32],
    kept: &mut [f32],
    scale: f32,
) {
    for (row, kept) in rows(matrix, signal.len()).zip(kept) {
        let slope = activation.slope(*kept);
        *kept = if slope == 0.0 {
            0.0
        } else {
            scale * slope * dot(row, signal)
        };
    }
}

#[inline(always)]
pub(super) fn add_outer(matrix: &mut [f32], input: &[f32], signal: &[f32], step: f32) {
    for (row, &x) in rows_mut(matrix, signal.len()).zip(input) {
        if x != 0.0 {
            add_scaled(row, signal, step * x);
        }
    }
}

#[inline(always)]
pub(super) fn decay_add_outer(
    matrix: &mut [f32],
    decay: f32,
    input: &[f32],
    signal: &[f32],
    step: f32,
) {
    for (row, &x) in rows_mut(matrix, signal.len()).zip(input) {
        let factor = step * x + FLOOR;
        for (value, &signal) in row.iter_mut().zip(signal) {
            *value = decay * *value + factor * (signal + FLOOR);
        }
    }
}

#[inline(always)]
pub(super) fn add_scaled(values: &mut [f32], direction: &[f32], step: f32) {
    for (value, direction) in values.iter_mut().zip(direction) {
        *value += step * direction;
    }
}

#[inline(always)]
pub(super) fn shrink_toward(values: &mut [f32], anchor: &[f32], keep: f32) {
    for (value, anchor) in values.iter_mut().zip(anchor) {
        *value = anchor + keep * (*value - anchor);
    }
}

#[inline(always)]
pub(super) fn approach(values: &mut [f32], target: &[f32], rate: f32) {
    for (value, target) in values.iter_mut().zip(target) {
        *value += rate * (target - *value);
    }
}

#[inline(always)]
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, |a, b| a * b)
}

#[inline(always)]
pub(super) fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, |a, b| (a - b) * (a - b))
}

#[inline(always)]
pub(super) fn all_finite(values: &[f32]) -> bool {
    values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
}

/// Σ term(a, b), in lanes.
#[inline(always)]
fn reduce(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [0.0; LANES];
    let mut add = |a: &[f32], b: &[f32]| {
        for (lane, (&a, &b)) in lanes.iter_mut().zip(a.iter().zip(b)) {
            *lane += term(a, b);
        }
    };
    let (a_blocks, a_rest) = a.as_chunks::<LANES>();
    let (b_blocks, b_rest) = b.as_chunks::<LANES>();
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        add(a, b);
    }
    add(a_rest, b_rest);
    add_lanes(lanes)
}

/// Adds the upper half of the lanes to the lower until one is left.
#[inline(always)]
fn add_lanes(lanes: [f32; LANES]) -> f32 {
    let eight: [f32; 8] = core::array::from_fn(|i| lanes[i] + lanes[i + 8]);
    let four: [f32; 4] = core::array::from_fn(|i| eight[i] + eight[i + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}
