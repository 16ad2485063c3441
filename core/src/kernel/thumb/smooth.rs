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

/// Turns two rounded numbers k of the second bank into 2ᵏ. `{range}` gathers the bits of k + 64.
macro_rules! powers {
    ($($a:literal $b:literal),*) => {
        concat!($(
            concat!("vmov {a}, {b}, s1", $a, ", s1", $b, "\n"),
            "sub {a}, {a}, {lowest}\n",
            "sub {b}, {b}, {lowest}\n",
            "orr {range}, {range}, {a}\n",
            "orr {range}, {range}, {b}\n",
            "add {a}, {least_power}, {a}, lsl #23\n",
            "add {b}, {least_power}, {b}, lsl #23\n",
            concat!("vmov s1", $a, ", s1", $b, ", {a}, {b}\n"),
        )*)
    };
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
                "vldm {sums}, {{s0-s7}}",
                "vldm {constants}!, {{s18-s19}}",
                "vldm {constants}!, {{s28-s31}}",
                "vldm {constants}!, {{s8-s9}}",
                each!(r"vmul.f32 s\i, s\i, s8"),
                each!(r"vadd.f32 s1\i, s\i, s9"),
                each!(r"vsub.f32 s2\i, s1\i, s9"),
                each!(r"vsub.f32 s\i, s\i, s2\i"),
                powers!(0 1, 2 3, 4 5, 6 7),
                // An exponent that needs clamping is left to the portable code. At −64 none does,
                // since the power is lost when it is added to 1.
                "lsrs {range}, {range}, #7",
                "bne 2f",
                "vldr s8, [{constants}]",
                each!(r"vmul.f32 s2\i, s\i, s8"),
                each!([31 30 29 28] concat!(
                    "vadd.f32 s20, s20, s\\i\n vadd.f32 s21, s21, s\\i\n",
                    "vadd.f32 s22, s22, s\\i\n vadd.f32 s23, s23, s\\i\n",
                    "vadd.f32 s24, s24, s\\i\n vadd.f32 s25, s25, s\\i\n",
                    "vadd.f32 s26, s26, s\\i\n vadd.f32 s27, s27, s\\i\n",
                    "vmul.f32 s20, s20, s0\n vmul.f32 s21, s21, s1\n",
                    "vmul.f32 s22, s22, s2\n vmul.f32 s23, s23, s3\n",
                    "vmul.f32 s24, s24, s4\n vmul.f32 s25, s25, s5\n",
                    "vmul.f32 s26, s26, s6\n vmul.f32 s27, s27, s7",
                )),
                each!(r"vadd.f32 s2\i, s2\i, s18"),
                each!(r"vmul.f32 s2\i, s2\i, s1\i"),
                each!(r"vadd.f32 s2\i, s2\i, s18"),
                each!(r"vdiv.f32 s2\i, s19, s2\i"),
                "cmp {is_tanh}, #0",
                "beq 3f",
                each!(r"vsub.f32 s2\i, s18, s2\i"),
                "3: vstm {sums}, {{s20-s27}}",
                "2:",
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
