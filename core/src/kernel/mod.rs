//! The loops over weights, and the choice of instruction set for them.
//!
//! Every target must give the same bits, so a kernel may change how the work is tiled but not the
//! arithmetic:
//!
//! - a matrix is stored as `[input][unit]`, and a unit's sum runs over its inputs in order;
//! - any other sum has [`LANES`] partial sums, by index, which are then added in a fixed tree;
//! - a multiplication and an addition round separately;
//! - a term that is exactly zero may be skipped, since all weights are finite.

mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use crate::Activation;
#[cfg(target_arch = "x86_64")]
pub use x86::InstructionSet;

/// Partial sums in a reduction.
const LANES: usize = 16;

/// Defines each kernel as a call of its portable form, compiled for the best instruction set.
macro_rules! kernels {
    ($($(#[$doc:meta])* fn $name:ident $(<const $n:ident>)? ($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        $(#[$doc])*
        pub(crate) fn $name $(<const $n: usize>)? ($($arg: $type),*) $(-> $result)? {
            #[cfg(target_arch = "x86_64")]
            return x86::vectorised(#[inline(always)] || portable::$name($($arg),*));
            #[cfg(not(target_arch = "x86_64"))]
            portable::$name($($arg),*)
        }
    )*};
}

kernels! {
    /// `sums[n] = matrix · inputs[n]`, with one read of the matrix.
    fn multiply<const N>(matrix: &[f32], inputs: [&[f32]; N], sums: [&mut [f32]; N]);
    /// `outputs = scale · σ(sums)`; `sums` becomes what the slope needs.
    fn activate(activation: Activation, sums: &mut [f32], outputs: &mut [f32], scale: f32);
    /// Σ ±σ(sums), with the first `positive` signs positive; `sums` becomes what the slope needs.
    fn read_out(activation: Activation, sums: &mut [f32], positive: usize) -> f32;
    /// `kept = ±scale · σ′`: the output's derivative by each sum of the last layer.
    fn last_signal(activation: Activation, kept: &mut [f32], positive: usize, scale: f32);
    /// `kept = scale · σ′ · (matrixᵀ · signal)`: the derivative by each sum, one layer further back.
    fn earlier_signal(activation: Activation, matrix: &[f32], signal: &[f32], kept: &mut [f32], scale: f32);
    /// `matrix += (step · input) ⊗ signal`.
    fn add_outer(matrix: &mut [f32], input: &[f32], signal: &[f32], step: f32);
    /// `matrix = decay · matrix + (step · input) ⊗ signal`.
    fn decay_add_outer(matrix: &mut [f32], decay: f32, input: &[f32], signal: &[f32], step: f32);
    /// `values += step · direction`.
    fn add_scaled(values: &mut [f32], direction: &[f32], step: f32);
    /// `values = anchor + keep · (values − anchor)`.
    fn shrink_toward(values: &mut [f32], anchor: &[f32], keep: f32);
    /// `values += rate · (target − values)`.
    fn approach(values: &mut [f32], target: &[f32], rate: f32);
    /// Σ a·b.
    fn dot(a: &[f32], b: &[f32]) -> f32;
    /// Σ (a − b)².
    fn squared_distance(a: &[f32], b: &[f32]) -> f32;
    /// Whether no value is NaN or infinite.
    fn all_finite(values: &[f32]) -> bool;
}
