//! The kernels in plain safe Rust: the definition that the tuned ones are tested against.
//!
//! A kernel whose name ends in `_by` is given the tuned form of its inner loop. The small ones are
//! always inlined, so that a caller with wider vectors gets them compiled for those.

use super::triangle::{self, Plain};
use crate::Activation;
use crate::slices::{self, rows, rows_mut};

/// Partial sums in a reduction.
pub(super) const LANES: usize = 16;

/// The output weights of the last layer: `scale` for the first `positive` units, then `-scale`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Signs {
    pub positive: usize,
    pub scale: f32,
}

impl Signs {
    #[inline(always)]
    pub(super) fn of(self, unit: usize) -> f32 {
        if unit < self.positive {
            self.scale
        } else {
            -self.scale
        }
    }
}

/// The correctly rounded square root.
#[inline(always)]
pub(crate) fn sqrt(value: f32) -> f32 {
    libm::sqrtf(value)
}

/// `sums = matrix · input`.
pub(crate) fn multiply(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    sums.fill(0.0);
    for (row, &x) in rows(matrix, sums.len()).zip(input) {
        if !is_zero(x) {
            add_scaled(sums, row, x);
        }
    }
}

/// [`multiply`] for two inputs, which a tuned kernel does with one read of the matrix.
#[inline(always)]
pub(crate) fn multiply_pair(matrix: &[f32], inputs: [&[f32]; 2], [a, b]: [&mut [f32]; 2]) {
    multiply(matrix, inputs[0], a);
    multiply(matrix, inputs[1], b);
}

/// `outputs = scale · σ(sums)`; `sums` becomes what the slope needs.
#[inline(always)]
pub(crate) fn activate(activation: Activation, sums: &mut [f32], outputs: &mut [f32], scale: f32) {
    for (sum, output) in sums.iter_mut().zip(outputs) {
        let (unit, kept) = activation.apply(*sum);
        (*sum, *output) = (kept, scale * unit);
    }
}

/// Σ signs · σ(sums). `sums` becomes what the slope needs, which for ReLU is zero exactly where
/// the slope is.
#[inline(always)]
pub(crate) fn read_out(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    let mut lanes = [0.0; LANES];
    for (index, sum) in sums.iter_mut().enumerate() {
        let term = read_unit(activation, sum);
        lanes[index % LANES] += if index < signs.positive { term } else { -term };
    }
    read_scale(activation, signs) * add_lanes(lanes)
}

/// One term of [`read_out`]. ReLU's is doubled, since z + |z| needs no comparison.
#[inline(always)]
pub(super) fn read_unit(activation: Activation, sum: &mut f32) -> f32 {
    if activation == Activation::Relu {
        *sum += sum.abs();
        return *sum;
    }
    let (unit, kept) = activation.apply(*sum);
    *sum = kept;
    unit
}

/// What the terms of [`read_out`] are multiplied by, once added up.
#[inline(always)]
pub(super) fn read_scale(activation: Activation, signs: Signs) -> f32 {
    if activation == Activation::Relu {
        0.5 * signs.scale
    } else {
        signs.scale
    }
}

/// `kept = signs · σ′`: the output's derivative by each sum of the last layer.
#[inline(always)]
pub(crate) fn last_signal(activation: Activation, kept: &mut [f32], signs: Signs) {
    for (index, kept) in kept.iter_mut().enumerate() {
        *kept = activation.slope(*kept) * signs.of(index);
    }
}

/// `kept = scale · σ′ · (matrixᵀ · signal)`: the derivative by each sum, one layer further back.
pub(crate) fn earlier_signal(
    activation: Activation,
    matrix: &[f32],
    signal: &[f32],
    kept: &mut [f32],
    scale: f32,
) {
    earlier_signal_by(activation, matrix, signal, kept, scale, dot);
}

#[inline(always)]
pub(super) fn earlier_signal_by(
    activation: Activation,
    matrix: &[f32],
    signal: &[f32],
    kept: &mut [f32],
    scale: f32,
    dot: impl Fn(&[f32], &[f32]) -> f32,
) {
    for (row, kept) in rows(matrix, signal.len()).zip(kept) {
        *kept = scale * activation.slope(*kept);
        if !is_zero(*kept) {
            *kept *= dot(row, signal);
        }
    }
}

/// `matrix += (step · input) ⊗ signal`.
pub(crate) fn add_outer(matrix: &mut [f32], input: &[f32], signal: &[f32], step: f32) {
    add_outer_by(matrix, input, signal, step, add_scaled);
}

#[inline(always)]
pub(super) fn add_outer_by(
    matrix: &mut [f32],
    input: &[f32],
    signal: &[f32],
    step: f32,
    add_scaled: impl Fn(&mut [f32], &[f32], f32),
) {
    for (row, &x) in rows_mut(matrix, signal.len()).zip(input) {
        if !is_zero(x) {
            add_scaled(row, signal, step * x);
        }
    }
}

/// [`add_outer`] for a last layer of ReLU units, whose signal is `signs` where `gates` is not zero.
/// It takes one addition for each weight of an active unit, and nothing for the others.
pub(crate) fn add_gated(matrix: &mut [f32], input: &[f32], gates: &[f32], signs: Signs, step: f32) {
    for (row, &x) in rows_mut(matrix, gates.len()).zip(input) {
        if is_zero(x) {
            continue;
        }
        let change = step * x * signs.scale;
        for (index, (weight, &gate)) in row.iter_mut().zip(gates).enumerate() {
            if !is_zero(gate) {
                *weight += if index < signs.positive {
                    change
                } else {
                    -change
                };
            }
        }
    }
}

/// `values = source`.
#[inline(always)]
pub(crate) fn copy(values: &mut [f32], source: &[f32]) {
    slices::copy(values, source);
}

/// `a + b`, for a sum that a step repeats often enough to be worth tuning.
#[inline(always)]
pub(crate) fn plus(a: f32, b: f32) -> f32 {
    a + b
}

/// `a · b`, likewise.
#[inline(always)]
pub(crate) fn times(a: f32, b: f32) -> f32 {
    a * b
}

/// `values += step · direction`.
#[inline(always)]
pub(crate) fn add_scaled(values: &mut [f32], direction: &[f32], step: f32) {
    for (value, direction) in values.iter_mut().zip(direction) {
        *value += step * direction;
    }
}

/// A ← `keep` · A + `weight` · x xᵀ, on the factors of A. It uses up `x`.
pub(crate) fn add_row(factor: &mut [f32], keep: f32, x: &mut [f32], weight: f32) {
    triangle::add_row_by(Plain, factor, keep, x, weight, eliminate);
}

/// x ← A⁻¹ x, from the factors of A.
pub(crate) fn solve(factor: &[f32], x: &mut [f32]) {
    triangle::solve_by(Plain, factor, x, subtract_scaled, ordered_dot);
}

/// `values −= step · direction`, for the short columns of a triangle.
#[inline(always)]
fn subtract_scaled(values: &mut [f32], direction: &[f32], step: f32) {
    for (value, direction) in values.iter_mut().zip(direction) {
        *value -= step * direction;
    }
}

/// `x −= p · column`, and then `column += step · x`.
#[inline(always)]
fn eliminate(column: &mut [f32], x: &mut [f32], p: f32, step: f32) {
    for (entry, x) in column.iter_mut().zip(x) {
        *x -= p * *entry;
        *entry += step * *x;
    }
}

/// `values = anchor + keep · (values − anchor)`.
#[inline(always)]
pub(crate) fn shrink_toward(values: &mut [f32], anchor: &[f32], keep: f32) {
    for (value, anchor) in values.iter_mut().zip(anchor) {
        *value = anchor + keep * (*value - anchor);
    }
}

/// `values += rate · (target − values)`.
#[inline(always)]
pub(crate) fn approach(values: &mut [f32], target: &[f32], rate: f32) {
    for (value, target) in values.iter_mut().zip(target) {
        *value += rate * (target - *value);
    }
}

/// Σ a·b.
#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, |a, b| a * b)
}

/// Σ a·b, added in order from zero.
#[inline]
pub(crate) fn ordered_dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}

/// Σ (a − b)².
#[inline(always)]
pub(crate) fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, |a, b| (a - b) * (a - b))
}

/// Whether no value is NaN or infinite.
#[inline(always)]
pub(crate) fn all_finite(values: &[f32]) -> bool {
    let largest = values
        .iter()
        .fold(0, |largest, value| value.abs().to_bits().max(largest));
    largest < f32::INFINITY.to_bits()
}

/// `value == 0.0`, with no call of a soft-float routine and no wait for the FPU's flags.
#[inline(always)]
pub(super) fn is_zero(value: f32) -> bool {
    value.to_bits() << 1 == 0
}

/// Guesses from its first values whether an input has too few zeros for skipping them to pay. Those
/// of one-hot features or of a ReLU layer seldom pass, and a wrong guess costs only time.
#[inline(always)]
pub(super) fn looks_dense(input: &[f32]) -> bool {
    match input.first_chunk::<4>() {
        Some(first) => first.iter().fold(true, |dense, &x| dense & !is_zero(x)),
        None => true,
    }
}

/// Σ term(a, b), in lanes.
#[inline(always)]
fn reduce(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [0.0; LANES];
    for (index, (&a, &b)) in a.iter().zip(b).enumerate() {
        lanes[index % LANES] += term(a, b);
    }
    add_lanes(lanes)
}

/// Adds the upper half of the lanes to the lower until one is left.
#[cfg_attr(target_os = "none", inline)]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn add_lanes(lanes: [f32; LANES]) -> f32 {
    // Constant indices, since one that the compiler cannot bound is a path to a panic.
    let four = [
        (lanes[0] + lanes[8]) + (lanes[4] + lanes[12]),
        (lanes[1] + lanes[9]) + (lanes[5] + lanes[13]),
        (lanes[2] + lanes[10]) + (lanes[6] + lanes[14]),
        (lanes[3] + lanes[11]) + (lanes[7] + lanes[15]),
    ];
    (four[0] + four[2]) + (four[1] + four[3])
}
