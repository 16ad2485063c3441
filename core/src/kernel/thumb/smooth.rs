//! The fast tanh and sigmoid, eight units at a time.

use super::bank::BANK;
use crate::Activation;
use crate::activation::{EXP2, ROUNDER, SIGMOID_RATE, TANH_RATE};

/// Whether [`apply`] has code of its own for `activation`.
#[inline(always)]
pub(super) fn is_tuned(activation: Activation) -> bool {
    matches!(activation, Activation::FastTanh | Activation::FastSigmoid)
}

/// The constants, in the order in which they are loaded.
const fn constants(rate: f32, numerator: f32) -> [f32; 9] {
    let [c0, c1, c2, c3, c4] = EXP2;
    [1.0, numerator, c0, c1, c2, c3, rate, ROUNDER, c4]
}

/// `sums = σ(sums)`, for an activation that [`is_tuned`].
#[inline(never)]
pub(super) fn apply(activation: Activation, sums: &mut [f32]) {
    let is_tanh = activation == Activation::FastTanh;
    let constants = match is_tanh {
        true => &const { constants(TANH_RATE, 2.0) },
        false => &const { constants(SIGMOID_RATE, 1.0) },
    };
    let (banks, rest) = sums.as_chunks_mut::<BANK>();
    for bank in banks {
        let mut range = 0_u32;
        // SAFETY: it reads the constants, and reads and writes one bank of sums.
        unsafe {
            banked_asm!(
                smooth_bank!(),
                sums = in(reg) bank.as_mut_ptr(),
                constants = inout(reg) constants.as_ptr() => _,
                lowest = in(reg) ROUNDER.to_bits() - 64,
                least_power = in(reg) (127 - 64) << 23,
                is_tanh = in(reg) u32::from(is_tanh),
                range = inout(reg) range,
                a = out(reg) _,
                b = out(reg) _,
                out("d4") _, out("d9") _, out("d14") _, out("d15") _,
            );
        }
        if range != 0 {
            apply_each(activation, bank);
        }
    }
    if !rest.is_empty() {
        apply_each(activation, rest);
    }
}

#[inline(never)]
fn apply_each(activation: Activation, sums: &mut [f32]) {
    for sum in sums {
        *sum = match activation {
            Activation::FastTanh => Activation::FastTanh.apply(*sum).0,
            _ => Activation::FastSigmoid.apply(*sum).0,
        };
    }
}
