//! The kernels for a Cortex-M with an FPU. The inner loops are assembly, since the compiler emits
//! no VLDM or VSTM, and prefers VMLA to a VMUL and a VADD that take a cycle less. They are as fast
//! for run-time shapes as for fixed ones, and at any optimisation level.
//!
//! The text of the assembly is in `assembly`. Scalars come and go in core registers, since Rust
//! 1.95 takes no floating-point operands for these targets.
//!
//! Whatever does not fill a block goes to the portable kernels. `boards/run bench` compares the two.

#![allow(unsafe_code)]

/// `asm!` that may overwrite the three banks, and uses no stack.
macro_rules! banked_asm {
    ($($arguments:tt)*) => {
        core::arch::asm!(
            $($arguments)*
            out("d0") _, out("d1") _, out("d2") _, out("d3") _,
            out("d5") _, out("d6") _, out("d7") _, out("d8") _,
            out("d10") _, out("d11") _, out("d12") _, out("d13") _,
            options(nostack),
        )
    };
}

mod bank;
mod forward;
mod gated;
mod read_out;
mod smooth;
mod streams;
mod triangle;

pub(crate) use forward::{multiply, multiply_pair};
pub(crate) use gated::add_gated;
pub(crate) use read_out::{read_out, read_value};
pub(crate) use streams::{
    add_outer, add_scaled, all_finite, approach, copy, dot, shrink_toward, squared_distance,
};
pub(crate) use triangle::{add_row, ordered_dot, solve};

pub(crate) use super::portable::{plus, times};
use super::{Signs, portable};
use crate::Activation;

/// Correctly rounded, like libm's, which is software on this target.
#[inline(always)]
pub(crate) fn sqrt(mut value: f32) -> f32 {
    // SAFETY: it changes only its operand and s0.
    unsafe {
        core::arch::asm!("vmov s0, {0}", "vsqrt.f32 s0, s0", "vmov {0}, s0", inout(reg) value, out("s0") _, options(pure, nomem, nostack));
    }
    value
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

// These two give the quick activations loops of their own, with no test of the activation at each unit.

pub(crate) fn activate(activation: Activation, sums: &mut [f32], outputs: &mut [f32], scale: f32) {
    match activation {
        Activation::Relu => portable::activate(Activation::Relu, sums, outputs, scale),
        _ if smooth::is_tuned(activation) => {
            smooth::apply(activation, sums);
            for (output, sum) in outputs.iter_mut().zip(sums) {
                *output = scale * *sum;
            }
        }
        _ => portable::activate(activation, sums, outputs, scale),
    }
}

pub(crate) fn last_signal(activation: Activation, kept: &mut [f32], signs: Signs) {
    match activation {
        Activation::Relu => last_signal_of(Activation::Relu, kept, signs),
        Activation::Tanh | Activation::FastTanh => last_signal_of(Activation::Tanh, kept, signs),
        Activation::Sigmoid | Activation::FastSigmoid => {
            last_signal_of(Activation::Sigmoid, kept, signs)
        }
        _ => portable::last_signal(activation, kept, signs),
    }
}

/// Takes the units of each sign in turn.
#[inline(always)]
fn last_signal_of(activation: Activation, kept: &mut [f32], signs: Signs) {
    let (positive, negative) = kept.split_at_mut(signs.positive.min(kept.len()));
    for (units, weight) in [(positive, signs.scale), (negative, -signs.scale)] {
        for kept in units {
            *kept = activation.slope(*kept) * weight;
        }
    }
}
