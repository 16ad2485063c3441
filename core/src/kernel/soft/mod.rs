//! The kernels for a Cortex-M0 or an RV32 with no FPU: the portable ones on quicker arithmetic.

#![allow(unsafe_code)]

mod any;
mod arithmetic;
#[cfg(target_arch = "riscv32")]
mod riscv;
#[cfg(target_arch = "arm")]
mod thumb1;

use arithmetic::{add_products, over};
pub(crate) use arithmetic::{add_scaled, plus, times};

use super::portable::{self, is_zero};
use super::portable::{LANES, Signs};
pub(crate) use super::portable::{activate, all_finite, copy, last_signal, sqrt};
use super::triangle::{self, Scalars};
use crate::Activation;
use crate::slices::{rows, rows_mut};

/// `sum + a · b`.
#[inline(always)]
fn add_product(sum: f32, a: f32, b: f32) -> f32 {
    plus(sum, times(a, b))
}

pub(super) struct Quick;

impl Scalars for Quick {
    const ADD: fn(f32, f32) -> f32 = plus;
    const MUL: fn(f32, f32) -> f32 = times;
    const DIV: fn(f32, f32) -> f32 = over;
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
            let is_off = kept.is_sign_negative() && kept.is_finite();
            *kept = if is_off { 0.0 } else { plus(*kept, kept.abs()) };
            *kept
        } else {
            portable::read_unit(activation, kept)
        };
        if !is_zero(term) {
            let lane = &mut lanes[index % LANES];
            *lane = plus(*lane, if index < signs.positive { term } else { -term });
        }
    }
    portable::read_scale(activation, signs) * portable::add_lanes(lanes)
}

pub(crate) fn add_gated(matrix: &mut [f32], input: &[f32], gates: &[f32], signs: Signs, step: f32) {
    for (row, &x) in rows_mut(matrix, gates.len()).zip(input) {
        if is_zero(x) {
            continue;
        }
        let change = times(times(step, x), signs.scale);
        let (positive, negative) = row.split_at_mut(signs.positive.min(row.len()));
        add_where_open(positive, gates, change);
        add_where_open(
            negative,
            gates.get(positive.len()..).unwrap_or_default(),
            -change,
        );
    }
}

#[inline(never)]
fn add_where_open(weights: &mut [f32], gates: &[f32], change: f32) {
    for (weight, &gate) in weights.iter_mut().zip(gates) {
        if !is_zero(gate) {
            *weight = plus(*weight, change);
        }
    }
}

pub(crate) fn shrink_toward(values: &mut [f32], anchor: &[f32], keep: f32) {
    for (value, &anchor) in values.iter_mut().zip(anchor) {
        *value = add_product(anchor, keep, plus(*value, -anchor));
    }
}

pub(crate) fn approach(values: &mut [f32], target: &[f32], rate: f32) {
    for (value, &target) in values.iter_mut().zip(target) {
        *value = add_product(*value, rate, plus(target, -*value));
    }
}

pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, add_product)
}

pub(crate) fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, |lane, a, b| {
        let difference = plus(a, -b);
        add_product(lane, difference, difference)
    })
}

#[inline(always)]
fn reduce(a: &[f32], b: &[f32], add_term: impl Fn(f32, f32, f32) -> f32) -> f32 {
    let mut lanes = [0.0; LANES];
    for (index, (&a, &b)) in a.iter().zip(b).enumerate() {
        lanes[index % LANES] = add_term(lanes[index % LANES], a, b);
    }
    portable::add_lanes(lanes)
}

#[inline(always)]
pub(crate) fn ordered_dot(a: &[f32], b: &[f32]) -> f32 {
    add_products(0.0, a, b)
}

pub(crate) fn add_row(factor: &mut [f32], keep: f32, x: &mut [f32], weight: f32) {
    triangle::add_row_by(Quick, factor, keep, x, weight, |column, x, p, step| {
        add_scaled(x, column, -p);
        add_scaled(column, x, step);
    });
}

pub(crate) fn solve(factor: &[f32], x: &mut [f32]) {
    let subtract_scaled = |x: &mut [f32], column: &[f32], p: f32| add_scaled(x, column, -p);
    triangle::solve_by(Quick, factor, x, subtract_scaled, ordered_dot);
}

pub(crate) fn multiply_pair(matrix: &[f32], [x, y]: [&[f32]; 2], [a, b]: [&mut [f32]; 2]) {
    multiply(matrix, x, a);
    multiply(matrix, y, b);
}

pub(crate) fn add_outer(matrix: &mut [f32], input: &[f32], signal: &[f32], step: f32) {
    portable::add_outer_by(matrix, input, signal, step, add_scaled);
}

pub(crate) fn earlier_signal(
    activation: Activation,
    matrix: &[f32],
    signal: &[f32],
    kept: &mut [f32],
    scale: f32,
) {
    portable::earlier_signal_by(activation, matrix, signal, kept, scale, dot);
}
