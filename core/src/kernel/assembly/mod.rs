//! The text of the assembly kernels, which the core and the C99 export both compile.
//!
//! That for a Cortex-M with an FPU works on three banks of eight registers, s0-s7, s10-s17 and
//! s20-s27, so that one digit names a register in each. The other eight hold scalars. A result is
//! seldom used by the very next instruction, which would cost a cycle.

/// Joins lines, as `asm!` does.
macro_rules! lines {
    ($($line:expr),+ $(,)?) => {
        concat!($($line, "\n"),+)
    };
}

/// Repeats instructions with `\i` standing for each number given, or else for each last digit of a
/// bank's registers.
///
/// The text itself is repeated because the compiler sizes assembly by counting its lines. One loop
/// of the assembler's would put the constants and branches around it out of reach.
macro_rules! each {
    ([$($number:literal)*] $instructions:expr) => {
        concat!($(".irp i, ", $number, "\n", $instructions, "\n.endr\n"),*)
    };
    ($($instruction:expr),+ $(,)?) => {
        each!([0 1 2 3 4 5 6 7] concat!($($instruction, "\n"),+))
    };
}

/// Adds up the 16 lanes of the first two banks, as `portable::add_lanes` does, into `{total}`.
macro_rules! add_lanes {
    () => {
        concat!(
            each!(r"vadd.f32 s\i, s\i, s1\i"),
            "vadd.f32 s0, s0, s4\n",
            "vadd.f32 s2, s2, s6\n",
            "vadd.f32 s1, s1, s5\n",
            "vadd.f32 s3, s3, s7\n",
            "vadd.f32 s0, s0, s2\n",
            "vadd.f32 s1, s1, s3\n",
            "vadd.f32 s0, s0, s1\n",
            "vmov {total}, s0\n",
        )
    };
}

#[macro_use]
mod forward;
#[macro_use]
mod gated;
#[macro_use]
mod read_out;
#[macro_use]
mod riscv;
#[macro_use]
mod smooth;
#[macro_use]
mod streams;
#[macro_use]
mod thumb1;
#[macro_use]
mod triangle;

/// Each routine's name and text, with operands as `asm!` writes them. Only the export reads it.
#[allow(dead_code)]
pub const ROUTINES: &[(&str, &str)] = &[
    ("add_columns", add_columns!()),
    ("add_outer_tile", add_outer_tile!()),
    (
        "add_scaled",
        lines!("vmov s8, {scalar}", stream_bank!(add_scaled)),
    ),
    ("dot", reduce!("vmul.f32")),
    ("multiply_narrow", multiply_narrow!()),
    ("multiply_pair", multiply_pair!()),
    ("multiply_wide", multiply_wide!()),
    ("ordered_dot", ordered_dot!()),
    ("rectified_total", add_signed!(rectify)),
    (
        "shrink_toward",
        lines!("vmov s8, {scalar}", stream_bank!(shrink_toward)),
    ),
    ("signed_total", add_signed!(fetch)),
    ("smooth_bank", smooth_bank!()),
    ("squared_distance", reduce!("vsub.f32", "vmul.f32")),
    ("triangle_add_row", triangle_add_row!()),
    ("triangle_solve", triangle_solve!()),
    ("thumb1 accumulate", thumb1!(accumulate)),
    ("thumb1 accumulate_any", thumb1!(accumulate_any)),
    ("thumb1 add_scaled", thumb1!(add_scaled)),
    ("thumb1 add_products", thumb1!(add_products)),
    ("thumb1 add", thumb1!(add)),
    ("thumb1 multiply", thumb1!(multiply)),
    ("thumb1 divide", thumb1!(divide)),
    ("riscv add_scaled", riscv!(add_scaled)),
    ("riscv add_products", riscv!(add_products)),
    ("riscv add", riscv!(add)),
    ("riscv multiply", riscv!(multiply)),
    ("riscv divide", riscv!(divide)),
];
