//! The kernels for chips with no FPU. Such chips have little flash, so the arithmetic is inlined
//! only in [`add_scaled`], which does most of the work.

mod arithmetic;

use arithmetic::{Factor, sum};

use super::portable::{self, is_zero};
pub(crate) use super::portable::{
    activate, add_outer, all_finite, copy, earlier_signal, last_signal, multiply_pair, sqrt,
};
use super::{FLOOR, LANES, Signs, triangle};
use crate::Activation;
use crate::slices::{rows, rows_mut};

/// `a + b`.
#[inline(never)]
pub(super) fn add(a: f32, b: f32) -> f32 {
    sum(a, b).unwrap_or_else(|| rarely(|| a + b))
}

/// `a · b`.
#[inline(never)]
pub(super) fn mul(a: f32, b: f32) -> f32 {
    let product = Factor::new(a).and_then(|a| a.times(b));
    product.unwrap_or_else(|| rarely(|| a * b))
}

/// Keeps the compiler from working a result out before it is known to be needed.
#[cold]
#[inline(never)]
fn rarely(work: impl FnOnce() -> f32) -> f32 {
    work()
}

#[inline(never)]
pub(crate) fn add_scaled(values: &mut [f32], direction: &[f32], step: f32) {
    let Some(factor) = Factor::new(step) else {
        return portable::add_scaled(values, direction, step);
    };
    for (value, &direction) in values.iter_mut().zip(direction) {
        let quick = factor.times(direction).and_then(|term| sum(*value, term));
        *value = quick.unwrap_or_else(|| add_product(*value, step, direction));
    }
}

#[cold]
#[inline(never)]
fn add_product(sum: f32, a: f32, b: f32) -> f32 {
    add(sum, a * b)
}

pub(crate) fn multiply(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    sums.fill(0.0);
    for (row, &x) in rows(matrix, sums.len()).zip(input) {
        if !is_zero(x) {
            add_scaled(sums, row, x);
        }
    }
}

pub(crate) fn read_out(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    let mut lanes = [0.0; LANES];
    for (index, kept) in sums.iter_mut().enumerate() {
        let term = if activation == Activation::Relu {
            *kept = add(*kept, kept.abs());
            *kept
        } else {
            portable::read_unit(activation, kept)
        };
        let lane = &mut lanes[index % LANES];
        *lane = add(*lane, if index < signs.positive { term } else { -term });
    }
    portable::read_scale(activation, signs) * portable::add_lanes(lanes)
}

pub(crate) fn add_gated(matrix: &mut [f32], input: &[f32], gates: &[f32], signs: Signs, step: f32) {
    for (row, &x) in rows_mut(matrix, gates.len()).zip(input) {
        if is_zero(x) {
            continue;
        }
        let mut change = mul(mul(step, x), signs.scale);
        for (index, (weight, &gate)) in row.iter_mut().zip(gates).enumerate() {
            if index == signs.positive {
                change = -change;
            }
            if !is_zero(gate) {
                *weight = add(*weight, change);
            }
        }
    }
}

pub(crate) fn decay_add_outer(
    matrix: &mut [f32],
    decay: f32,
    input: &[f32],
    signal: &[f32],
    step: f32,
) {
    for (row, &x) in rows_mut(matrix, signal.len()).zip(input) {
        let factor = add(mul(step, x), FLOOR);
        for (value, &signal) in row.iter_mut().zip(signal) {
            *value = add(mul(decay, *value), mul(factor, add(signal, FLOOR)));
        }
    }
}

pub(crate) fn shrink_toward(values: &mut [f32], anchor: &[f32], keep: f32) {
    for (value, &anchor) in values.iter_mut().zip(anchor) {
        *value = add(anchor, mul(keep, add(*value, -anchor)));
    }
}

pub(crate) fn approach(values: &mut [f32], target: &[f32], rate: f32) {
    for (value, &target) in values.iter_mut().zip(target) {
        *value = add(*value, mul(rate, add(target, -*value)));
    }
}

pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, mul)
}

pub(crate) fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, |a, b| {
        let difference = add(a, -b);
        mul(difference, difference)
    })
}

#[inline(never)]
fn reduce(a: &[f32], b: &[f32], term: fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [0.0; LANES];
    for (index, (&a, &b)) in a.iter().zip(b).enumerate() {
        lanes[index % LANES] = add(lanes[index % LANES], term(a, b));
    }
    portable::add_lanes(lanes)
}

#[inline(never)]
pub(crate) fn ordered_dot(a: &[f32], b: &[f32]) -> f32 {
    let terms = a.iter().zip(b);
    terms.fold(0.0, |sum, (&a, &b)| add(sum, mul(a, b)))
}

pub(crate) fn add_row(factor: &mut [f32], keep: f32, x: &mut [f32], weight: f32) {
    triangle::add_row_by(factor, keep, x, weight, |column, x, p, step| {
        add_scaled(x, column, -p);
        add_scaled(column, x, step);
    });
}

pub(crate) fn solve(factor: &[f32], x: &mut [f32]) {
    let subtract_scaled = |x: &mut [f32], column: &[f32], p: f32| add_scaled(x, column, -p);
    triangle::solve_by(factor, x, subtract_scaled, ordered_dot);
}
