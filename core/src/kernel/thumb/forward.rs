//! The forward pass.

use super::{BANK, ZEROS};
use crate::Activation;
use crate::kernel::{LANES, Signs, portable};

/// Whether `matrix` has at least one row, one for each input, and rows of at least one tile.
#[inline(always)]
pub(super) fn holds_tile(matrix: &[f32], inputs: usize, width: usize, tile: usize) -> bool {
    inputs > 0 && inputs.checked_mul(width) == Some(matrix.len()) && width >= tile
}

/// The first unit of each tile. The last tile may overlap the one before, and repeat its sums.
#[inline(always)]
fn tiles(width: usize, tile: usize) -> impl Iterator<Item = usize> {
    let last = width - tile;
    core::iter::successors(Some(0), move |&first| {
        (first < last).then(|| (first + tile).min(last))
    })
}

/// Adds the next 16 weights, times s8, to the first two banks.
macro_rules! add_wide_row {
    () => {
        concat!(
            "vldm {row}!, {{s20-s27}}\n",
            each!(r"vmul.f32 s2\i, s2\i, s8"),
            each!(r"vadd.f32 s\i, s\i, s2\i"),
            "vldm {row}, {{s20-s27}}\n",
            each!(r"vmul.f32 s2\i, s2\i, s8"),
            each!(r"vadd.f32 s1\i, s1\i, s2\i"),
            "add {row}, {row}, {onward}\n",
        )
    };
}

/// Keeps the sums of 16 units in two banks. Unless the input looks dense, it skips its zeros.
pub(crate) fn multiply(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    let (width, stride) = (sums.len(), size_of_val(sums));
    if !holds_tile(matrix, input.len(), width, 2 * BANK) {
        return portable::multiply(matrix, input, sums);
    }
    let (dense, input) = (portable::looks_dense(input), input.as_ptr_range());
    for first in tiles(width, 2 * BANK) {
        // SAFETY: it reads the input, which is not empty, and these 16 columns of as many rows. It
        // writes these 16 sums.
        unsafe {
            banked_asm!(
                "vldm {zeros}, {{s0-s7}}",
                "vldm {zeros}, {{s10-s17}}",
                "cmp {bits}, #0",
                "beq 4f",
                "2: vldm {x}!, {{s8}}",
                add_wide_row!(),
                "cmp {x}, {end}",
                "bne 2b",
                "b 5f",
                "3: add {row}, {row}, {stride}",
                "cmp {x}, {end}",
                "beq 5f",
                "4: ldr {bits}, [{x}], #4",
                "cmp {bits}, #0",
                "beq 3b",
                "vmov s8, {bits}",
                add_wide_row!(),
                "cmp {x}, {end}",
                "bne 4b",
                "5: vstm {sums}!, {{s0-s7}}",
                "vstm {sums}, {{s10-s17}}",
                zeros = in(reg) &ZEROS,
                x = inout(reg) input.start => _,
                end = in(reg) input.end,
                row = inout(reg) matrix.as_ptr().add(first) => _,
                stride = in(reg) stride,
                onward = in(reg) stride - size_of::<[f32; BANK]>(),
                sums = inout(reg) sums.as_mut_ptr().add(first) => _,
                bits = inout(reg) u32::from(dense) => _,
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

/// Keeps both inputs' sums of 8 units in two banks, and takes four rows at each turn.
pub(crate) fn multiply_pair(matrix: &[f32], [x, y]: [&[f32]; 2], [a, b]: [&mut [f32]; 2]) {
    let (width, stride) = (a.len(), size_of_val(a));
    let alike = x.len() == y.len() && b.len() == width;
    let dense = x.len() > 1 && portable::looks_dense(x) && portable::looks_dense(y);
    if !(alike && dense && holds_tile(matrix, x.len(), width, BANK)) {
        return portable::multiply_pair(matrix, [x, y], [a, b]);
    }
    for first in tiles(width, BANK) {
        // SAFETY: it reads both inputs, which are as long and have two values or more, and these 8
        // columns of as many rows. It writes these 8 sums of each.
        unsafe {
            banked_asm!(
                "vldm {x}!, {{s8}}",
                "vldm {y}!, {{s18}}",
                "vldm {row}, {{s20-s27}}",
                "add {row}, {row}, {stride}",
                each!(r"vmul.f32 s\i, s2\i, s8", r"vmul.f32 s1\i, s2\i, s18"),
                // That row started the sums. Join the loop where the others fill whole turns.
                "tst {rest}, #1",
                "bne 6f",
                "tst {rest}, #2",
                "bne 4f",
                "b 2f",
                "6: vldm {x}!, {{s9}}",
                "vldm {y}!, {{s19}}",
                "tst {rest}, #2",
                "beq 5f",
                "b 3f",
                "2: vldm {x}!, {{s8-s9}}",
                "vldm {y}!, {{s18-s19}}",
                add_row!("s8", "s18"),
                "3:",
                add_row!("s9", "s19"),
                "4: vldm {x}!, {{s8-s9}}",
                "vldm {y}!, {{s18-s19}}",
                add_row!("s8", "s18"),
                "5:",
                add_row!("s9", "s19"),
                "cmp {x}, {end}",
                "bne 2b",
                "vstm {a}, {{s0-s7}}",
                "vstm {b}, {{s10-s17}}",
                x = inout(reg) x.as_ptr() => _,
                y = inout(reg) y.as_ptr() => _,
                end = in(reg) x.as_ptr_range().end,
                rest = in(reg) x.len() - 1,
                row = inout(reg) matrix.as_ptr().add(first) => _,
                stride = in(reg) stride,
                a = in(reg) a.as_mut_ptr().add(first),
                b = in(reg) b.as_mut_ptr().add(first),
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
    if activation != Activation::Relu || sums.is_empty() || !sums.len().is_multiple_of(LANES) {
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
