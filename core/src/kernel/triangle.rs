//! A symmetric positive matrix A, kept as its factors L D Lᵀ.
//!
//! They are packed by columns: column j is Dⱼ and then the entries of L below it.
//!
//! `add_row` and `solve` are defined here but for their inner loops, whose plain forms are in
//! `portable`.

pub(crate) use super::tuned::{add_row, ordered_dot, solve};
use crate::slices::take;

/// A column is passed over where the vector has less than this in it: 2⁻²⁴. That keeps products
/// out of the subnormal numbers, and spares the work for features that are zero.
pub(super) const NEGLIGIBLE: u32 = (127 - 24) << 23;

#[inline(always)]
fn is_negligible(value: f32) -> bool {
    value.to_bits() & 0x7FFF_FFFF < NEGLIGIBLE
}

/// How single numbers are added, multiplied and divided.
pub(super) trait Scalars {
    const ADD: fn(f32, f32) -> f32 = |a, b| a + b;
    const MUL: fn(f32, f32) -> f32 = |a, b| a * b;
    const DIV: fn(f32, f32) -> f32 = |a, b| a / b;
}

/// By the compiler.
pub(super) struct Plain;

impl Scalars for Plain {}

/// Column `index` of the factors of a matrix with `size` rows.
#[inline]
pub(crate) fn column(factor: &mut [f32], size: usize, index: usize) -> &mut [f32] {
    let length = size.saturating_sub(index);
    let start = factor.len().wrapping_sub(length * (length + 1) / 2);
    let rest = factor.get_mut(start..).unwrap_or_default();
    rest.get_mut(..length).unwrap_or_default()
}

/// A ← `keep` · A + `weight` · x xᵀ (Gill, Golub, Murray and Saunders, 1974, method C1). It uses
/// up `x`.
#[inline(always)]
pub(super) fn add_row_by<S: Scalars>(
    _: S,
    mut factor: &mut [f32],
    keep: f32,
    mut x: &mut [f32],
    mut weight: f32,
    eliminate: impl Fn(&mut [f32], &mut [f32], f32, f32),
) {
    while let Some((&mut p, rest)) = core::mem::take(&mut x).split_first_mut() {
        let Some((pivot, column)) = take(&mut factor, rest.len() + 1).split_first_mut() else {
            return;
        };
        *pivot = S::MUL(*pivot, keep);
        if !is_negligible(p) {
            let (old, weighted) = (*pivot, S::MUL(weight, p));
            *pivot = S::ADD(old, S::MUL(weighted, p));
            let inverse = S::DIV(1.0, *pivot);
            let step = S::MUL(weighted, inverse);
            weight = S::MUL(weight, S::MUL(old, inverse));
            eliminate(column, rest, p, step);
        }
        x = rest;
    }
}

/// x ← A⁻¹ x.
#[inline(always)]
pub(super) fn solve_by<S: Scalars>(
    _: S,
    factor: &[f32],
    x: &mut [f32],
    subtract_scaled: impl Fn(&mut [f32], &[f32], f32),
    dot: impl Fn(&[f32], &[f32]) -> f32,
) {
    let (mut columns, mut unsolved) = (factor, &mut *x);
    while let Some((p, rest)) = core::mem::take(&mut unsolved).split_first_mut() {
        let Some(([pivot, column @ ..], later)) = columns.split_at_checked(rest.len() + 1) else {
            return;
        };
        if is_negligible(*p) {
            *p = 0.0;
        } else {
            subtract_scaled(rest, column, *p);
            *p = S::DIV(*p, *pivot);
        }
        (columns, unsolved) = (later, rest);
    }
    let mut columns = factor;
    for start in (0..x.len()).rev() {
        let Some([p, rest @ ..]) = x.get_mut(start..) else {
            return;
        };
        let at = columns.len().wrapping_sub(rest.len() + 1);
        let Some((earlier, [_, column @ ..])) = columns.split_at_checked(at) else {
            return;
        };
        *p = S::ADD(*p, -dot(column, rest));
        columns = earlier;
    }
}
