//! The kernels that the command line trains with. They give the same bits on every host.

use crate::kernel;

/// Σ a·b, for two slices of one length.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    kernel::dot(a, b)
}

/// `values += step · direction`.
pub fn add_scaled(values: &mut [f32], direction: &[f32], step: f32) {
    kernel::add_scaled(values, direction, step);
}

/// `sums = matrix · input`, for a matrix that is stored as `[input][unit]`.
pub fn multiply(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    kernel::multiply(matrix, input, sums);
}

/// `matrix += input ⊗ signal`.
pub fn add_outer(matrix: &mut [f32], input: &[f32], signal: &[f32]) {
    kernel::add_outer(matrix, input, signal, 1.0);
}
