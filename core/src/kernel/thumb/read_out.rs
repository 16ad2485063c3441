//! The sum over the last layer.

use super::{ZEROS, smooth};
use crate::Activation;
use crate::kernel::{LANES, Signs, portable};

/// Doubles the ReLU of the next 8 sums in place, and leaves it in the third bank.
macro_rules! rectify {
    () => {
        concat!(
            "vldm {sums}, {{s20-s27}}\n",
            "vabs.f32 s8, s20\n vabs.f32 s9, s21\n vadd.f32 s20, s20, s8\n vadd.f32 s21, s21, s9\n",
            "vabs.f32 s8, s22\n vabs.f32 s9, s23\n vadd.f32 s22, s22, s8\n vadd.f32 s23, s23, s9\n",
            "vabs.f32 s8, s24\n vabs.f32 s9, s25\n vadd.f32 s24, s24, s8\n vadd.f32 s25, s25, s9\n",
            "vabs.f32 s8, s26\n vabs.f32 s9, s27\n vadd.f32 s26, s26, s8\n vadd.f32 s27, s27, s9\n",
            "subs {positive}, {positive}, #8\n",
            "vstm {sums}!, {{s20-s27}}\n",
        )
    };
}

/// Loads the next 8 outputs into the third bank.
macro_rules! fetch {
    () => {
        "vldm {sums}!, {{s20-s27}}\nsubs {positive}, {positive}, #8\n"
    };
}

/// Adds the third bank, with its signs, to one bank of lanes.
macro_rules! add_signed {
    ($bank:literal) => {
        concat!(
            "blt 3f\n",
            each!(concat!("vadd.f32 s", $bank, r"\i, s", $bank, r"\i, s2\i")),
            "b 5f\n",
            // The sign changes within this bank.
            "4:\n",
            each!(
                r"cmn {positive}, #(8 - \i)",
                "ite gt",
                concat!("vaddgt.f32 s", $bank, r"\i, s", $bank, r"\i, s2\i"),
                concat!("vsuble.f32 s", $bank, r"\i, s", $bank, r"\i, s2\i"),
            ),
            "b 5f\n",
            "3: cmn {positive}, #8\n",
            "bgt 4b\n",
            each!(concat!("vsub.f32 s", $bank, r"\i, s", $bank, r"\i, s2\i")),
            "5:\n",
        )
    };
}

/// Σ ±term, in lanes, where `$terms!` gives 8 at a time. `$sums` must be whole blocks of 16.
macro_rules! signed_total {
    ($terms:ident, $sums:expr, $signs:expr) => {{
        let (sums, total): (_, f32);
        sums = $sums.as_mut_ptr_range();
        banked_asm!(
            "vldm {zeros}, {{s0-s7}}",
            "vldm {zeros}, {{s10-s17}}",
            "2:",
            $terms!(),
            add_signed!(""),
            $terms!(),
            add_signed!("1"),
            "cmp {sums}, {end}",
            "bne 2b",
            add_lanes!(),
            zeros = in(reg) &ZEROS,
            sums = inout(reg) sums.start => _,
            end = in(reg) sums.end,
            positive = inout(reg) $signs.positive => _,
            total = lateout(reg) total,
            out("d4") _,
        );
        total
    }};
}

#[inline(always)]
fn is_blocks(sums: &[f32]) -> bool {
    !sums.is_empty() && sums.len().is_multiple_of(LANES)
}

pub(crate) fn read_out(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    if activation != Activation::Relu || !is_blocks(sums) {
        return read_others(activation, sums, signs);
    }
    // SAFETY: it reads and writes the sums, which are one or more whole blocks of 16.
    portable::read_scale(activation, signs) * unsafe { signed_total!(rectify, sums, signs) }
}

// Not inlined, so that ReLU does not save the registers that the others need.
#[inline(never)]
fn read_others(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    if !(smooth::is_tuned(activation) && is_blocks(sums)) {
        return portable::read_out(activation, sums, signs);
    }
    smooth::apply(activation, sums);
    // SAFETY: it reads the sums, which are one or more whole blocks of 16.
    signs.scale * unsafe { signed_total!(fetch, sums, signs) }
}
