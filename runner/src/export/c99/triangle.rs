//! Least squares for a Cortex-M with an FPU, written out in full for one size.
//!
//! The vector then stays in registers from the first column to the last, and no loop is left. That
//! takes three fifths of the cycles of the core's loops, for about 12 bytes of code for each square of
//! the size. The arithmetic is that of the core's `kernel/triangle.rs`.
//!
//! The vector ends at s31, and s0-s2 hold scalars. A column passes through the registers between
//! them, and through those of the vector that are done with.

use std::ops::Range;

use serde::Serialize;

use super::assembly::quoted;

const REGISTERS: usize = 32;
const SCALARS: usize = 3;
/// A longer vector would leave a column fewer than three registers to pass through.
const LONGEST: usize = 26;

/// The strings of two `__asm__` statements.
#[derive(Serialize)]
pub(super) struct Triangle {
    add_row: String,
    solve: String,
}

impl Triangle {
    /// For so many features, if they fit the registers.
    pub fn of(size: usize) -> Option<Self> {
        (1..=LONGEST).contains(&size).then(|| Self {
            add_row: quoted(add_row(REGISTERS - size)),
            solve: quoted(solve(REGISTERS - size)),
        })
    }
}

/// Adds lines of assembly.
macro_rules! emit {
    ($code:ident; $($line:literal $(, $argument:expr)*;)+) => {
        $code.extend([$(format!($line $(, $argument)*)),+])
    };
}

/// s0 is `keep`, s1 the weight and s2 the step. The vector starts at register `first`.
fn add_row(first: usize) -> Vec<String> {
    let mut code = Vec::new();
    emit!(code; "vmov s0, s1, %[keep], %[weight]"; "vldm %[x], {}", list(first..REGISTERS););
    for p in first..REGISTERS {
        emit!(code;
            "vldr s3, [%[column]]";
            "vmov %[bits], s{p}";
            "vmul.f32 s3, s3, s0";
            "cmp %[least], %[bits], lsl #1";
            "bhi 1{p:02}f";
            "vmul.f32 s2, s1, s{p}";
            "vmov.f32 s5, #1.0";
            "vmul.f32 s4, s2, s{p}";
            "vadd.f32 s4, s3, s4";
            "vdiv.f32 s5, s5, s4";
            "vstm %[column]!, {{s4}}";
            "vmul.f32 s3, s3, s5";
            "vmul.f32 s2, s2, s5";
            "vmul.f32 s1, s1, s3";
        );
        for (entries, xs) in parts(SCALARS..p, p + 1..REGISTERS) {
            emit!(code; "vldm %[column], {}", list(entries.clone()););
            let pairs = entries.clone().zip(xs);
            code.extend(
                pairs
                    .clone()
                    .map(|(entry, x)| format!("vmls.f32 s{x}, s{p}, s{entry}")),
            );
            code.extend(pairs.map(|(entry, x)| format!("vmla.f32 s{entry}, s2, s{x}")));
            emit!(code; "vstm %[column]!, {}", list(entries););
        }
        emit!(code; "2{p:02}:";);
    }
    emit!(code; "b 9f";);
    // The columns that are passed over.
    for p in first..REGISTERS {
        emit!(code; "1{p:02}: vstr s3, [%[column]]"; "add %[column], #{}", bytes(p); "b 2{p:02}b";);
    }
    emit!(code; "9:";);
    code
}

/// s0 is zero, and s1 a pivot or a sum.
fn solve(first: usize) -> Vec<String> {
    let mut code = Vec::new();
    emit!(code; "vmov s0, %[zero]"; "vldm %[x], {}", list(first..REGISTERS););
    for p in first..REGISTERS {
        emit!(code;
            "vmov %[bits], s{p}";
            "cmp %[least], %[bits], lsl #1";
            "bhi 1{p:02}f";
            "vldm %[column]!, {{s1}}";
        );
        for (entries, xs) in parts(2..first, p + 1..REGISTERS) {
            emit!(code; "vldm %[column]!, {}", list(entries.clone()););
            code.extend(
                entries
                    .zip(xs)
                    .map(|(entry, x)| format!("vmls.f32 s{x}, s{p}, s{entry}")),
            );
        }
        emit!(code; "vdiv.f32 s{p}, s{p}, s1"; "2{p:02}:";);
    }
    // Back from the last column but one. The last has nothing to take off.
    for p in (first..REGISTERS - 1).rev() {
        emit!(code; "sub %[column], #{}", bytes(p + 1) + bytes(p) - 4; "vmov.f32 s1, s0";);
        for (entries, xs) in parts(2..first, p + 1..REGISTERS) {
            emit!(code; "vldm %[column]!, {}", list(entries.clone()););
            code.extend(
                entries
                    .zip(xs)
                    .map(|(entry, x)| format!("vmla.f32 s1, s{entry}, s{x}")),
            );
        }
        emit!(code; "vsub.f32 s{p}, s{p}, s1";);
    }
    emit!(code; "b 9f";);
    for p in first..REGISTERS {
        emit!(code; "1{p:02}: vmov.f32 s{p}, s0"; "add %[column], #{}", bytes(p); "b 2{p:02}b";);
    }
    emit!(code; "9: vstm %[x], {}", list(first..REGISTERS););
    code
}

/// The length of the column whose pivot goes with register `p`.
fn bytes(p: usize) -> usize {
    4 * (REGISTERS - p)
}

/// Splits the registers of `xs` into runs, each with as many of those that are `free`.
fn parts(
    free: Range<usize>,
    xs: Range<usize>,
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    xs.clone().step_by(free.len()).map(move |start| {
        let length = free.len().min(xs.end - start);
        (free.start..free.start + length, start..start + length)
    })
}

fn list(registers: Range<usize>) -> String {
    match registers.len() {
        1 => format!("{{s{}}}", registers.start),
        _ => format!("{{s{}-s{}}}", registers.start, registers.end - 1),
    }
}
