//! The sum over the last layer.

use super::bank::ZEROS;
use super::smooth;
use crate::Activation;
use crate::kernel::portable::{self, LANES, Signs};

/// Doubles the ReLU of the next 8 sums and leaves it in a bank, and in their place if `{keeps}`.
macro_rules! rectify {
    ($bank:literal) => {
        concat!(
            concat!(".if {keeps}\nvldm {sums}, {{s", $bank, "0-s", $bank, "7}}\n.else\n"),
            fetch!($bank),
            ".endif\n",
            rectify!($bank, 0 1, 2 3, 4 5, 6 7),
            concat!(".if {keeps}\nvstm {sums}!, {{s", $bank, "0-s", $bank, "7}}\n.endif\n"),
        )
    };
    ($bank:literal, $($a:literal $b:literal),*) => {
        concat!($(
            concat!("vabs.f32 s8, s", $bank, $a, "\nvabs.f32 s9, s", $bank, $b, "\n"),
            concat!("vadd.f32 s", $bank, $a, ", s", $bank, $a, ", s8\n"),
            concat!("vadd.f32 s", $bank, $b, ", s", $bank, $b, ", s9\n"),
        )*)
    };
}

/// Loads the next 8 outputs into a bank.
macro_rules! fetch {
    ($bank:literal) => {
        concat!("vldm {sums}!, {{s", $bank, "0-s", $bank, "7}}\n")
    };
}

/// Adds the third bank to one bank of lanes, or takes it off.
macro_rules! combine {
    ($instruction:literal, $bank:literal) => {
        each!(concat!(
            $instruction,
            " s",
            $bank,
            r"\i, s",
            $bank,
            r"\i, s2\i"
        ))
    };
}

/// Negates the terms of the third bank after the first `{spare}`, which may be negative.
macro_rules! negate_rest {
    () => {
        concat!(
            "usat {spare}, #4, {spare}\n",
            "tbb [pc, {spare}]\n",
            ".byte 8, 10, 12, 14, 16, 18, 20, 22, 24, 24, 24, 24, 24, 24, 24, 24\n",
            each!(r"vneg.f32 s2\i, s2\i"),
        )
    };
}

/// Σ ±term, in lanes, where `$terms!` gives 8 at a time. `$sums` must be whole blocks of 16.
macro_rules! signed_total {
    ($terms:ident, $sums:expr, $signs:expr $(, $keeps:expr)?) => {{
        let (sums, total): (_, f32);
        sums = $sums.as_mut_ptr_range();
        banked_asm!(
            // A first block that is all positive starts the lanes.
            "subs {positive}, #16",
            "bge 2f",
            "vldm {zeros}, {{s0-s7}}",
            "vldm {zeros}, {{s10-s17}}",
            "b 5f",
            "2:",
            $terms!(""),
            $terms!("1"),
            "b 4f",
            "3:",
            $terms!("2"),
            combine!("vadd.f32", ""),
            $terms!("2"),
            combine!("vadd.f32", "1"),
            "4: subs {positive}, #16",
            "bge 3b",
            "cmp {sums}, {end}",
            "beq 8f",
            // The sign changes within this block.
            "5: add {spare}, {positive}, #16",
            $terms!("2"),
            negate_rest!(),
            combine!("vadd.f32", ""),
            "add {spare}, {positive}, #8",
            $terms!("2"),
            negate_rest!(),
            combine!("vadd.f32", "1"),
            "cmp {sums}, {end}",
            "beq 8f",
            "6:",
            $terms!("2"),
            combine!("vsub.f32", ""),
            $terms!("2"),
            combine!("vsub.f32", "1"),
            "cmp {sums}, {end}",
            "bne 6b",
            "8:",
            add_lanes!(),
            $(keeps = const $keeps as u8,)?
            zeros = in(reg) &ZEROS,
            sums = inout(reg) sums.start => _,
            end = in(reg) sums.end,
            positive = inout(reg) $signs.positive.min($sums.len()) => _,
            spare = out(reg) _,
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

#[inline(always)]
pub(crate) fn read_out(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    read::<true>(activation, sums, signs)
}

#[inline(always)]
pub(crate) fn read_value(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    read::<false>(activation, sums, signs)
}

#[inline(never)]
fn read<const KEEPS: bool>(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    if activation != Activation::Relu || !is_blocks(sums) {
        return read_others(activation, sums, signs);
    }
    // SAFETY: it reads and writes the sums, which are one or more whole blocks of 16.
    portable::read_scale(activation, signs) * unsafe { signed_total!(rectify, sums, signs, KEEPS) }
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
