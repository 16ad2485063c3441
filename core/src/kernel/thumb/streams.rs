//! The kernels that go once through their slices.

use super::bank::{BANK, ZEROS};
use super::forward::holds_tile;
use crate::kernel::portable::{self, LANES};

/// Defines a kernel from the `stream_bank!` of its name.
macro_rules! stream {
    ($name:ident) => {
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
                            stream_bank!($name),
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
                        stream_bank!($name),
                        stream_bank!($name),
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

stream!(add_scaled);
stream!(shrink_toward);
stream!(approach);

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
                add_outer_tile!(),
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
                    reduce!($($instruction),+),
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
