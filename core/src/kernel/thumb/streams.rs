//! The kernels that go once through their slices.

use super::bank::{BANK, ZEROS};
use super::forward::holds_tile;
use crate::kernel::portable::{self, LANES};

/// Loads the next 8 numbers of each slice, runs each instruction on all, and stores the values.
macro_rules! stream_bank {
    ($($instruction:literal),+) => {
        concat!(
            "vldm {values}, {{s0-s7}}\n",
            "vldm {other}!, {{s10-s17}}\n",
            $(each!($instruction),)+
            "vstm {values}!, {{s0-s7}}\n",
        )
    };
}

/// Defines a kernel whose instructions change 8 values in the first bank, given 8 numbers of the
/// other slice in the second and the scalar in s8.
macro_rules! stream {
    ($name:ident: $($instruction:literal),+) => {
        #[inline(always)]
        pub(crate) fn $name(values: &mut [f32], other: &[f32], scalar: f32) {
            #[inline(never)]
            fn finish(mut values: &mut [f32], mut other: &[f32], scalar: f32) {
                if let (Some(bank), Some((other_bank, other_rest))) =
                    (values.first_chunk_mut::<BANK>(), other.split_first_chunk::<BANK>())
                {
                    // SAFETY: it goes through one bank of each slice.
                    unsafe {
                        banked_asm!(
                            "vmov s8, {scalar}",
                            stream_bank!($($instruction),+),
                            values = inout(reg) bank.as_mut_ptr() => _,
                            other = inout(reg) other_bank.as_ptr() => _,
                            scalar = in(reg) scalar,
                            out("s8") _,
                        );
                    }
                    (values, other) = (values.get_mut(BANK..).unwrap_or_default(), other_rest);
                }
                portable::$name(values, other, scalar);
            }

            let (blocks, rest) = values.as_chunks_mut::<{ 2 * BANK }>();
            let (other_blocks, other_rest) = other.as_chunks::<{ 2 * BANK }>();
            let count = blocks.len().min(other_blocks.len());
            if count > 0 {
                // SAFETY: it goes through `count` blocks of each slice.
                unsafe {
                    banked_asm!(
                        "vmov s8, {scalar}",
                        "2:",
                        stream_bank!($($instruction),+),
                        stream_bank!($($instruction),+),
                        "subs {count}, {count}, #1",
                        "bne 2b",
                        values = inout(reg) blocks.as_mut_ptr() => _,
                        other = inout(reg) other_blocks.as_ptr() => _,
                        count = inout(reg) count => _,
                        scalar = in(reg) scalar,
                        out("s8") _,
                    );
                }
            }
            if !rest.is_empty() {
                finish(rest, other_rest, scalar);
            }
        }
    };
}

stream!(add_scaled: r"vmul.f32 s1\i, s1\i, s8", r"vadd.f32 s\i, s\i, s1\i");
stream!(shrink_toward:
    r"vsub.f32 s\i, s\i, s1\i", r"vmul.f32 s\i, s\i, s8", r"vadd.f32 s\i, s\i, s1\i");
stream!(approach:
    r"vsub.f32 s1\i, s1\i, s\i", r"vmul.f32 s1\i, s1\i, s8", r"vadd.f32 s\i, s\i, s1\i");

/// The compiler's own `memcpy` takes five instructions a word.
pub(crate) fn copy(values: &mut [f32], source: &[f32]) {
    let (blocks, rest) = values.as_chunks_mut::<BANK>();
    let (source_blocks, source_rest) = source.as_chunks::<BANK>();
    for (block, source) in blocks.iter_mut().zip(source_blocks) {
        // SAFETY: it reads one block and writes the other.
        unsafe {
            banked_asm!(
                "vldm {source}, {{s0-s7}}",
                "vstm {block}, {{s0-s7}}",
                source = in(reg) source,
                block = in(reg) block,
            );
        }
    }
    portable::copy(rest, source_rest);
}

/// Adds s8 times one bank of signals to the next 8 weights.
macro_rules! add_bank {
    ($bank:literal) => {
        concat!(
            "vldm {row}, {{s20-s27}}\n",
            add_bank!($bank, 0 1, 2 3, 4 5, 6 7),
            "vstm {row}!, {{s20-s27}}\n",
        )
    };
    ($bank:literal, $($a:literal $b:literal),*) => {
        concat!($(
            concat!("vmul.f32 s18, s8, s", $bank, $a, "\nvmul.f32 s19, s8, s", $bank, $b, "\n"),
            concat!("vadd.f32 s2", $a, ", s2", $a, ", s18\nvadd.f32 s2", $b, ", s2", $b, ", s19\n"),
        )*)
    };
}

/// Keeps the signal of 16 units in two banks while the rows go by, unless there are rows to skip.
pub(crate) fn add_outer(matrix: &mut [f32], input: &[f32], signal: &[f32], step: f32) {
    let (width, tile) = (signal.len(), 2 * BANK);
    let fits = holds_tile(matrix, input.len(), width, tile) && width.is_multiple_of(tile);
    if !(fits && portable::looks_dense(input)) {
        return portable::add_outer_by(matrix, input, signal, step, add_scaled);
    }
    let input = input.as_ptr_range();
    for first in (0..width).step_by(tile) {
        // SAFETY: it reads the input, which is not empty, and these 16 signals. It changes these 16
        // columns of as many rows as there are inputs.
        unsafe {
            banked_asm!(
                "vmov s9, {step}",
                "vldm {signal}!, {{s0-s7}}",
                "vldm {signal}, {{s10-s17}}",
                "2: vldm {x}!, {{s8}}",
                "vmul.f32 s8, s8, s9",
                add_bank!(""),
                add_bank!("1"),
                "add {row}, {row}, {onward}",
                "cmp {x}, {end}",
                "bne 2b",
                signal = inout(reg) signal.as_ptr().add(first) => _,
                x = inout(reg) input.start => _,
                end = in(reg) input.end,
                row = inout(reg) matrix.as_mut_ptr().add(first) => _,
                onward = in(reg) (width - tile) * size_of::<f32>(),
                step = in(reg) step,
                out("d4") _, out("d9") _,
            );
        }
    }
}

/// Adds the terms of the next 8 values of each slice to one bank of lanes. The third bank takes
/// those of `a`, and those of `b` pass through four spare registers.
macro_rules! reduce_bank {
    ($bank:literal, $combine:literal $(, $finish:literal)?) => {
        concat!(
            "vldm {a}!, {{s20-s27}}\n",
            "vldm {b}!, {{s28-s31}}\n",
            concat!($combine, " s20, s20, s28\n", $combine, " s21, s21, s29\n"),
            concat!($combine, " s22, s22, s30\n", $combine, " s23, s23, s31\n"),
            "vldm {b}!, {{s28-s31}}\n",
            concat!($combine, " s24, s24, s28\n", $combine, " s25, s25, s29\n"),
            concat!($combine, " s26, s26, s30\n", $combine, " s27, s27, s31\n"),
            $(each!(concat!($finish, r" s2\i, s2\i, s2\i")),)?
            each!(concat!("vadd.f32 s", $bank, r"\i, s", $bank, r"\i, s2\i")),
        )
    };
}

/// The same for one value at a time, until the end of `a`.
macro_rules! reduce_rest {
    ($bank:literal, $combine:literal $(, $finish:literal)?) => {
        each!(
            "cmp {a}, {end}",
            "beq 4f",
            "vldm {a}!, {{s20}}",
            "vldm {b}!, {{s21}}",
            concat!($combine, " s20, s20, s21" $(, "\n", $finish, " s20, s20, s20")?),
            concat!("vadd.f32 s", $bank, r"\i, s", $bank, r"\i, s20"),
        )
    };
}

/// Defines a sum of terms. The first instruction combines a value of each slice, and the second,
/// if any, combines the result with itself.
macro_rules! reduction {
    ($name:ident: $($instruction:literal),+) => {
        pub(crate) fn $name(a: &[f32], b: &[f32]) -> f32 {
            let length = a.len().min(b.len());
            let total;
            // SAFETY: it reads `length` values of each slice.
            unsafe {
                banked_asm!(
                    "vldm {zeros}, {{s0-s7}}",
                    "vldm {zeros}, {{s10-s17}}",
                    "cmp {a}, {blocks_end}",
                    "beq 3f",
                    "2:",
                    reduce_bank!("", $($instruction),+),
                    reduce_bank!("1", $($instruction),+),
                    "cmp {a}, {blocks_end}",
                    "bne 2b",
                    "3:",
                    reduce_rest!("", $($instruction),+),
                    reduce_rest!("1", $($instruction),+),
                    "4:",
                    add_lanes!(),
                    zeros = in(reg) &ZEROS,
                    a = inout(reg) a.as_ptr() => _,
                    b = inout(reg) b.as_ptr() => _,
                    blocks_end = in(reg) a.as_ptr().add(length - length % LANES),
                    end = in(reg) a.as_ptr().add(length),
                    total = lateout(reg) total,
                    out("d14") _, out("d15") _,
                );
            }
            total
        }
    };
}

reduction!(dot: "vmul.f32");
reduction!(squared_distance: "vsub.f32", "vmul.f32");

/// A sum is finite only if every term is. One that is not may only have overflowed.
#[inline]
pub(crate) fn all_finite(values: &[f32]) -> bool {
    let (blocks, rest) = values.as_chunks::<BANK>();
    let mut sum = 0.0_f32;
    if !blocks.is_empty() {
        // SAFETY: it reads the blocks, of which there is at least one.
        unsafe {
            core::arch::asm!(
                "vmov s8, s9, {sum}, {sum}",
                "2: vldm {values}!, {{s0-s7}}",
                "vadd.f32 s8, s8, s0", "vadd.f32 s9, s9, s1",
                "vadd.f32 s8, s8, s2", "vadd.f32 s9, s9, s3",
                "vadd.f32 s8, s8, s4", "vadd.f32 s9, s9, s5",
                "vadd.f32 s8, s8, s6", "vadd.f32 s9, s9, s7",
                "cmp {values}, {end}",
                "bne 2b",
                "vadd.f32 s8, s8, s9",
                "vmov {sum}, s8",
                values = inout(reg) blocks.as_ptr() => _,
                end = in(reg) rest.as_ptr(),
                sum = inout(reg) sum,
                out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _,
                options(nostack, readonly),
            );
        }
    }
    let unsure = if sum.is_finite() { rest } else { values };
    unsure.is_empty() || each_finite(unsure)
}

#[inline(never)]
fn each_finite(values: &[f32]) -> bool {
    portable::all_finite(values)
}
