//! The update of a ReLU layer, which goes down the columns of the active units only.

use core::arch::asm;

use crate::kernel::Signs;
use crate::kernel::portable::{self, is_zero};
use crate::slices::take;

/// A load can add only a constant to its address, so each usual width has its own loop.
pub(crate) fn add_gated(matrix: &mut [f32], input: &[f32], gates: &[f32], signs: Signs, step: f32) {
    match gates.len() {
        16 => add_blocks::<16>(matrix, input, gates, signs, step),
        32 => add_blocks::<32>(matrix, input, gates, signs, step),
        64 => add_blocks::<64>(matrix, input, gates, signs, step),
        128 => add_blocks::<128>(matrix, input, gates, signs, step),
        _ => add_fours(matrix, input, gates, signs, step),
    }
}

/// For any other width: tests each gate once for four rows.
#[inline(never)]
fn add_fours(matrix: &mut [f32], input: &[f32], gates: &[f32], signs: Signs, step: f32) {
    let (width, mut matrix) = (gates.len(), matrix);
    let (fours, rest) = input.as_chunks::<4>();
    for x in fours {
        let [a, b, c, d] = [(); 4].map(|()| take(&mut matrix, width));
        if x.iter().all(|&x| is_zero(x)) {
            continue;
        }
        let mut changes = x.map(|x| step * x * signs.scale);
        let mut columns = a.iter_mut().zip(b).zip(c.iter_mut().zip(d)).zip(gates);
        for count in [signs.positive, width] {
            for (((a, b), (c, d)), &gate) in columns.by_ref().take(count) {
                if !is_zero(gate) {
                    (*a, *b, *c, *d) = (
                        *a + changes[0],
                        *b + changes[1],
                        *c + changes[2],
                        *d + changes[3],
                    );
                }
            }
            changes = changes.map(|change| -change);
        }
    }
    portable::add_gated(matrix, rest, gates, signs, step);
}

/// Takes 16 rows at a time where the input is dense, and otherwise 4.
#[inline(never)]
fn add_blocks<const WIDTH: usize>(
    matrix: &mut [f32],
    mut input: &[f32],
    gates: &[f32],
    signs: Signs,
    step: f32,
) {
    let Some(gates) = gates.first_chunk::<WIDTH>() else {
        return;
    };
    let mut rows = matrix.as_chunks_mut::<WIDTH>().0;
    loop {
        let taken = if let (Some(rows), Some(x)) = (rows.first_chunk_mut(), input.first_chunk())
            && portable::looks_dense(input)
        {
            add_columns::<WIDTH, 16>(rows, x, gates, signs, step);
            16
        } else if let (Some(rows), Some(x)) = (rows.first_chunk_mut(), input.first_chunk()) {
            if !x.iter().all(|&x| is_zero(x)) {
                add_columns::<WIDTH, 4>(rows, x, gates, signs, step);
            }
            4
        } else {
            break;
        };
        rows = rows.get_mut(taken..).unwrap_or_default();
        input = input.get(taken..).unwrap_or_default();
    }
    if !input.is_empty() {
        portable::add_gated(rows.as_flattened_mut(), input, gates, signs, step);
    }
}

/// How many rows one address reaches.
const fn span(width: usize) -> usize {
    512 / width
}

/// Holds each row's change in a register, and adds it to the columns whose gate is not zero.
/// `ROWS` is even, and at most 16.
#[inline(always)]
fn add_columns<const WIDTH: usize, const ROWS: usize>(
    rows: &mut [[f32; WIDTH]; ROWS],
    input: &[f32; ROWS],
    gates: &[f32; WIDTH],
    signs: Signs,
    step: f32,
) {
    // From just past a gate to the middle of the first span of its column.
    let middle = rows
        .as_flattened_mut()
        .as_mut_ptr()
        .wrapping_add((span(WIDTH) - 1) * WIDTH / 2 - 1);
    let offset = middle
        .expose_provenance()
        .wrapping_sub(gates.as_ptr().addr());
    // SAFETY: it reads the input and each gate once, and changes only that gate's column of `rows`.
    unsafe {
        asm!(
            add_columns!(),
            rows = const ROWS,
            span = const span(WIDTH),
            last_row = const ROWS - 1,
            half_row = const WIDTH * size_of::<f32>() / 2,
            input = in(reg) input,
            gate = inout(reg) gates.as_ptr() => _,
            stop = inout(reg) gates.as_ptr().add(signs.positive.min(WIDTH)) => _,
            end = in(reg) gates.as_ptr_range().end,
            offset = in(reg) offset,
            bits = out(reg) _,
            middle = out(reg) _,
            step = in(reg) step,
            scale = in(reg) signs.scale,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _,
            out("d6") _, out("d7") _, out("d8") _, out("d9") _,
            options(nostack),
        );
    }
}
