//! The forward pass.

use super::{BANK, ZEROS};
use crate::Activation;
use crate::kernel::{LANES, Signs, portable};

/// Whether `matrix` has at least one row, one for each input, and rows of whole tiles.
#[inline(always)]
pub(super) fn is_tiled(matrix: &[f32], inputs: usize, width: usize, tile: usize) -> bool {
    !matrix.is_empty() && inputs.checked_mul(width) == Some(matrix.len()) && width % tile == 0
}

/// Keeps the sums of 16 units in two banks, and skips the rows of inputs that are zero.
pub(crate) fn multiply(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    let width = sums.len();
    if !is_tiled(matrix, input.len(), width, 2 * BANK) {
        return portable::multiply(matrix, input, sums);
    }
    let input = input.as_ptr_range();
    for first in (0..width).step_by(2 * BANK) {
        // SAFETY: it reads the input, which is not empty, and these 16 columns of as many rows. It
        // writes these 16 sums.
        unsafe {
            banked_asm!(
                "vldm {zeros}, {{s0-s7}}",
                "vldm {zeros}, {{s10-s17}}",
                "2: ldr {bits}, [{x}], #4",
                "cmp {bits}, #0",
                "beq 3f",
                "add {half}, {row}, #32",
                "vmov s8, {bits}",
                "vldm {row}, {{s20-s27}}",
                each!(r"vmul.f32 s2\i, s2\i, s8"),
                each!(r"vadd.f32 s\i, s\i, s2\i"),
                "vldm {half}, {{s20-s27}}",
                each!(r"vmul.f32 s2\i, s2\i, s8"),
                each!(r"vadd.f32 s1\i, s1\i, s2\i"),
                "3: add {row}, {row}, {stride}",
                "cmp {x}, {end}",
                "bne 2b",
                "vstm {sums}!, {{s0-s7}}",
                "vstm {sums}, {{s10-s17}}",
                zeros = in(reg) &ZEROS,
                x = inout(reg) input.start => _,
                end = in(reg) input.end,
                row = inout(reg) matrix.as_ptr().add(first) => _,
                stride = in(reg) size_of::<f32>() * width,
                sums = inout(reg) sums.as_mut_ptr().add(first) => _,
                bits = out(reg) _,
                half = out(reg) _,
                out("s8") _,
            );
        }
    }
}

/// Adds the next row, times each of two scalars, to the first two banks.
macro_rules! add_row {
    ($x:literal, $y:literal) => {
        concat!(
            "vldm {row}, {{s20-s27}}\n",
            "add {row}, {row}, {stride}\n",
            each!(
                concat!(r"vmul.f32 s28, s2\i, ", $x),
                concat!(r"vmul.f32 s2\i, s2\i, ", $y),
                r"vadd.f32 s\i, s\i, s28",
                r"vadd.f32 s1\i, s1\i, s2\i",
            )
        )
    };
}

/// Keeps both inputs' sums of 8 units in two banks, and takes two rows at each turn.
pub(crate) fn multiply_pair(matrix: &[f32], [x, y]: [&[f32]; 2], [a, b]: [&mut [f32]; 2]) {
    let width = a.len();
    let alike = x.len() == y.len() && b.len() == width;
    let dense = x.len() > 1 && portable::looks_dense(x) && portable::looks_dense(y);
    if !(alike && dense && is_tiled(matrix, x.len(), width, BANK)) {
        return portable::multiply_pair(matrix, [x, y], [a, b]);
    }
    let (mut a, mut b) = (a.as_mut_ptr(), b.as_mut_ptr());
    for first in (0..width).step_by(BANK) {
        // SAFETY: it reads both inputs, which are as long and have two values or more, and these 8
        // columns of as many rows. It writes the next 8 sums of each.
        unsafe {
            banked_asm!(
                // The first row starts the sums. An even number of rows then needs half a turn.
                "vldm {x}!, {{s8}}",
                "vldm {y}!, {{s18}}",
                "vldm {row}, {{s20-s27}}",
                "add {row}, {row}, {stride}",
                each!(r"vmul.f32 s\i, s2\i, s8", r"vmul.f32 s1\i, s2\i, s18"),
                "tst {rows}, #1",
                "bne 2f",
                "vldm {x}!, {{s9}}",
                "vldm {y}!, {{s19}}",
                "b 3f",
                "2: vldm {x}!, {{s8-s9}}",
                "vldm {y}!, {{s18-s19}}",
                add_row!("s8", "s18"),
                "3:",
                add_row!("s9", "s19"),
                "cmp {x}, {end}",
                "bne 2b",
                "vstm {a}!, {{s0-s7}}",
                "vstm {b}!, {{s10-s17}}",
                x = inout(reg) x.as_ptr() => _,
                y = inout(reg) y.as_ptr() => _,
                end = in(reg) x.as_ptr_range().end,
                rows = in(reg) x.len(),
                row = inout(reg) matrix.as_ptr().add(first) => _,
                stride = in(reg) size_of::<f32>() * width,
                a = inout(reg) a,
                b = inout(reg) b,
                out("d4") _, out("d9") _, out("s28") _,
            );
        }
    }
}

/// Doubles the ReLU of the next 8 sums in place, and adds it with its signs to one bank of lanes.
macro_rules! read_bank {
    ($bank:literal) => {
        concat!(
            "vldm {sums}, {{s20-s27}}\n",
            each!(r"vabs.f32 s8, s2\i", r"vadd.f32 s2\i, s2\i, s8"),
            "subs {positive}, {positive}, #8\n",
            "vstm {sums}!, {{s20-s27}}\n",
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

pub(crate) fn read_out(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    if activation != Activation::Relu || sums.is_empty() || sums.len() % LANES != 0 {
        return read_each(activation, sums, signs);
    }
    let sums = sums.as_mut_ptr_range();
    let total: f32;
    // SAFETY: it reads and writes the sums, which are one or more whole blocks of 16.
    unsafe {
        banked_asm!(
            "vldm {zeros}, {{s0-s7}}",
            "vldm {zeros}, {{s10-s17}}",
            "2:",
            read_bank!(""),
            read_bank!("1"),
            "cmp {sums}, {end}",
            "bne 2b",
            add_lanes!(),
            zeros = in(reg) &ZEROS,
            sums = inout(reg) sums.start => _,
            end = in(reg) sums.end,
            positive = inout(reg) signs.positive => _,
            total = lateout(reg) total,
            out("s8") _,
        );
    }
    portable::read_scale(activation, signs) * total
}

// Not inlined, so that ReLU does not save the registers that the others need.
#[inline(never)]
fn read_each(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    portable::read_out(activation, sums, signs)
}
