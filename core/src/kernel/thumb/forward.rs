//! The forward pass.

use super::{BANK, ZEROS, smooth};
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

/// Adds the next 16 weights, times a scalar, to the first two banks.
macro_rules! add_wide_row {
    ($x:literal) => {
        concat!(
            "vldm {row}!, {{s20-s27}}\n",
            each!(concat!(r"vmul.f32 s2\i, s2\i, ", $x)),
            each!(r"vadd.f32 s\i, s\i, s2\i"),
            "vldm {row}, {{s20-s27}}\n",
            "add {row}, {row}, {onward}\n",
            each!(concat!(r"vmul.f32 s2\i, s2\i, ", $x)),
            each!(r"vadd.f32 s1\i, s1\i, s2\i"),
        )
    };
}

/// Keeps the sums of 16 units in two banks. It takes four rows at a time while the input looks
/// dense, and otherwise skips its zeros.
pub(crate) fn multiply(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    let (width, stride) = (sums.len(), size_of_val(sums));
    if !holds_tile(matrix, input.len(), width, 2 * BANK) {
        return multiply_narrow(matrix, input, sums);
    }
    let fours = usize::from(portable::looks_dense(input)) * (input.len() / 4);
    let input = input.as_ptr_range();
    for first in tiles(width, 2 * BANK) {
        // SAFETY: it reads the input, which is not empty, and these 16 columns of as many rows. It
        // writes these 16 sums.
        unsafe {
            banked_asm!(
                "cmp {count}, #0",
                "bne 6f",
                "vldm {zeros}, {{s0-s7}}",
                "vldm {zeros}, {{s10-s17}}",
                "b 4f",
                // The first row starts the sums.
                "6: vldm {x}!, {{s28-s31}}",
                "vldm {row}!, {{s0-s7}}",
                "vldm {row}, {{s10-s17}}",
                "add {row}, {row}, {onward}",
                each!(r"vmul.f32 s\i, s\i, s28", r"vmul.f32 s1\i, s1\i, s28"),
                "b 7f",
                "2: vldm {x}!, {{s28-s31}}",
                add_wide_row!("s28"),
                "7:",
                add_wide_row!("s29"),
                add_wide_row!("s30"),
                add_wide_row!("s31"),
                "subs {count}, #1",
                "bne 2b",
                "cmp {x}, {end}",
                "beq 5f",
                "b 4f",
                "3: add {row}, {row}, {stride}",
                "cmp {x}, {end}",
                "beq 5f",
                "4: ldr {count}, [{x}], #4",
                "cmp {count}, #0",
                "beq 3b",
                "vmov s28, {count}",
                add_wide_row!("s28"),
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
                count = inout(reg) fours => _,
                out("d14") _, out("d15") _,
            );
        }
    }
}

/// For fewer than 16 units, as the default learner has.
#[inline(never)]
fn multiply_narrow(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    let (width, stride) = (sums.len(), size_of_val(sums));
    if !holds_tile(matrix, input.len(), width, BANK) {
        return portable::multiply(matrix, input, sums);
    }
    let input = input.as_ptr_range();
    for first in tiles(width, BANK) {
        // SAFETY: it reads the input, which is not empty, and these 8 columns of as many rows. It
        // writes these 8 sums.
        unsafe {
            banked_asm!(
                "vldm {zeros}, {{s0-s7}}",
                "2: vldm {x}!, {{s8}}",
                "vldm {row}, {{s10-s17}}",
                "add {row}, {row}, {stride}",
                each!(r"vmla.f32 s\i, s1\i, s8"),
                "cmp {x}, {end}",
                "bne 2b",
                "vstm {sums}, {{s0-s7}}",
                zeros = in(reg) &ZEROS,
                x = inout(reg) input.start => _,
                end = in(reg) input.end,
                row = inout(reg) matrix.as_ptr().add(first) => _,
                stride = in(reg) stride,
                sums = in(reg) sums.as_mut_ptr().add(first),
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

/// Doubles the ReLU of the next 8 sums in place, and leaves it in the third bank.
macro_rules! rectify {
    () => {
        concat!(
            "vldm {sums}, {{s20-s27}}\n",
            each!(r"vabs.f32 s8, s2\i", r"vadd.f32 s2\i, s2\i, s8"),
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
            out("s8") _,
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
