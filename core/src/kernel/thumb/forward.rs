//! The products of a matrix and its inputs.

use super::bank::{BANK, ZEROS};
use crate::kernel::portable;

/// Whether `matrix` has at least one row, one for each input, and rows of at least one tile.
#[inline(always)]
pub(super) fn holds_tile(matrix: &[f32], inputs: usize, width: usize, tile: usize) -> bool {
    inputs > 0 && inputs.checked_mul(width) == Some(matrix.len()) && width >= tile
}

/// Keeps the sums of 16 units in two banks. It takes four rows at a time if the input looks dense,
/// and otherwise skips its zeros.
pub(crate) fn multiply(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    const TILE: usize = size_of::<[f32; 2 * BANK]>();
    if !holds_tile(matrix, input.len(), sums.len(), 2 * BANK) {
        return multiply_narrow(matrix, input, sums);
    }
    let fours = usize::from(portable::looks_dense(input)) * (input.len() / 4);
    // SAFETY: it reads the input, which is not empty, and as many rows of the matrix. It writes the
    // sums. Both are at least a tile wide, and no tile passes their end.
    unsafe {
        banked_asm!(
            multiply_wide!(),
            x = inout(reg) input.as_ptr() => _,
            end = in(reg) input.as_ptr_range().end,
            length = in(reg) size_of_val(input),
            row = inout(reg) matrix.as_ptr() => _,
            onward = in(reg) size_of_val(sums) - TILE / 2,
            back = in(reg) size_of_val(matrix) - TILE,
            left = inout(reg) size_of_val(sums) - TILE => _,
            sums = inout(reg) sums.as_mut_ptr() => _,
            fours = in(reg) fours,
            count = out(reg) _,
            out("d14") _, out("d15") _,
        );
    }
}

/// For fewer than 16 units, as the default learner has.
#[inline(never)]
fn multiply_narrow(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
    const TILE: usize = size_of::<[f32; BANK]>();
    if !holds_tile(matrix, input.len(), sums.len(), BANK) {
        return portable::multiply(matrix, input, sums);
    }
    // SAFETY: as in `multiply`.
    unsafe {
        banked_asm!(
            multiply_narrow!(),
            zeros = in(reg) &ZEROS,
            x = inout(reg) input.as_ptr() => _,
            end = in(reg) input.as_ptr_range().end,
            length = in(reg) size_of_val(input),
            row = inout(reg) matrix.as_ptr() => _,
            stride = in(reg) size_of_val(sums),
            back = in(reg) size_of_val(matrix) - TILE,
            left = inout(reg) size_of_val(sums) - TILE => _,
            sums = inout(reg) sums.as_mut_ptr() => _,
            out("s8") _,
        );
    }
}

/// Keeps both inputs' sums of 8 units in two banks, and takes four rows at each turn.
pub(crate) fn multiply_pair(matrix: &[f32], [x, y]: [&[f32]; 2], [a, b]: [&mut [f32]; 2]) {
    const TILE: usize = size_of::<[f32; BANK]>();
    let alike = x.len() == y.len() && b.len() == a.len();
    let dense = x.len() >= 4 && portable::looks_dense(x);
    if !(alike && dense && holds_tile(matrix, x.len(), a.len(), BANK)) {
        return multiply_apart(matrix, [x, y], [a, b]);
    }
    // SAFETY: as in `multiply`, for two inputs of one length, which is four or more, and two sets
    // of sums of one width.
    unsafe {
        banked_asm!(
            multiply_pair!(),
            x = inout(reg) x.as_ptr() => _,
            y = inout(reg) y.as_ptr() => _,
            length = in(reg) size_of_val(x),
            row = inout(reg) matrix.as_ptr() => _,
            stride = in(reg) size_of_val(a),
            back = in(reg) size_of_val(matrix) - TILE,
            left = inout(reg) size_of_val(a) - TILE => _,
            a = inout(reg) a.as_mut_ptr() => _,
            b = inout(reg) b.as_mut_ptr() => _,
            count = out(reg) _,
            out("d4") _, out("d9") _, out("d14") _, out("d15") _,
        );
    }
}

#[inline(never)]
fn multiply_apart(matrix: &[f32], [x, y]: [&[f32]; 2], [a, b]: [&mut [f32]; 2]) {
    multiply(matrix, x, a);
    multiply(matrix, y, b);
}
