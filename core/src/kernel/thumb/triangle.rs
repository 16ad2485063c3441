//! The triangle of least squares.

use core::arch::asm;

use crate::kernel::triangle::NEGLIGIBLE;

/// `asm!` that may overwrite s0-s21, and uses no stack.
macro_rules! column_asm {
    ($($arguments:tt)*) => {
        asm!(
            $($arguments)*
            y = out(reg) _, spare = out(reg) _,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _,
            out("d6") _, out("d7") _, out("d8") _, out("d9") _, out("d10") _,
            options(nostack),
        )
    };
}

/// Whether `factor` is a whole triangle with `size` columns, and at least one.
#[inline(always)]
fn is_whole(factor: &[f32], size: usize) -> bool {
    size > 0 && size.checked_mul(size + 1) == Some(2 * factor.len())
}

#[inline(never)]
pub(crate) fn add_row(factor: &mut [f32], keep: f32, x: &mut [f32], weight: f32) {
    if !is_whole(factor, x.len()) {
        return;
    }
    let (left, x) = (x.len() - 1, x.as_mut_ptr_range());
    // SAFETY: it goes once through the triangle, and for each column through the rest of `x`.
    unsafe {
        column_asm!(
            triangle_add_row!(),
            column = inout(reg) factor.as_mut_ptr() => _,
            x = inout(reg) x.start => _,
            end = in(reg) x.end,
            left = inout(reg) left => _,
            least = in(reg) NEGLIGIBLE << 1,
            keep = in(reg) keep,
            weight = in(reg) weight,
        );
    }
}

#[inline(never)]
pub(crate) fn solve(factor: &[f32], x: &mut [f32]) {
    if !is_whole(factor, x.len()) {
        return;
    }
    let (left, x) = (x.len() - 1, x.as_mut_ptr_range());
    // SAFETY: it reads the triangle down and then up, and for each column goes through the rest
    // of `x`.
    unsafe {
        column_asm!(
            triangle_solve!(),
            column = inout(reg) factor.as_ptr() => _,
            x = inout(reg) x.start => _,
            start = in(reg) x.start,
            end = in(reg) x.end,
            left = inout(reg) left => _,
            least = in(reg) NEGLIGIBLE << 1,
            zero = in(reg) 0,
        );
    }
}

#[inline(never)]
pub(crate) fn ordered_dot(a: &[f32], b: &[f32]) -> f32 {
    let Some(left) = a.len().min(b.len()).checked_sub(1) else {
        return 0.0;
    };
    let mut total = 0.0;
    // SAFETY: it reads as many values of each slice as the shorter has, which is one or more.
    unsafe {
        asm!(
            ordered_dot!(),
            column = inout(reg) a.as_ptr() => _,
            y = inout(reg) b.as_ptr() => _,
            end = in(reg) b.as_ptr().add(left + 1),
            left = in(reg) left,
            total = inout(reg) total,
            spare = out(reg) _,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _,
            out("d6") _, out("d7") _, out("d8") _,
            options(nostack, readonly),
        );
    }
    total
}
