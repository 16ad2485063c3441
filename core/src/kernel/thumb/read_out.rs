//! The sum over the last layer.

use super::bank::ZEROS;
use super::smooth;
use crate::Activation;
use crate::kernel::portable::{self, LANES, Signs};

/// Σ ±term, in lanes, where `$terms!` gives 8 at a time. `$sums` must be whole blocks of 16.
macro_rules! signed_total {
    ($terms:ident, $sums:expr, $signs:expr $(, $keeps:expr)?) => {{
        let (sums, total): (_, f32);
        sums = $sums.as_mut_ptr_range();
        banked_asm!(
            add_signed!($terms),
            $(keeps = const $keeps as u8,)?
            zeros = in(reg) &ZEROS,
            sums = inout(reg) sums.start => _,
            end = in(reg) sums.end,
            positive = inout(reg) $signs.positive.min($sums.len()) => _,
            spare = out(reg) _,
            total = lateout(reg) total,
            out("d4") _,
        );
        total
    }};
}

#[inline(always)]
fn is_blocks(sums: &[f32]) -> bool {
    !sums.is_empty() && sums.len().is_multiple_of(LANES)
}

#[inline(always)]
pub(crate) fn read_out(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    read::<true>(activation, sums, signs)
}

#[inline(always)]
pub(crate) fn read_value(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    read::<false>(activation, sums, signs)
}

#[inline(never)]
fn read<const KEEPS: bool>(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
    if activation != Activation::Relu || !is_blocks(sums) {
        return read_others(activation, sums, signs);
    }
    // SAFETY: it reads and writes the sums, which are one or more whole blocks of 16.
    portable::read_scale(activation, signs) * unsafe { signed_total!(rectify, sums, signs, KEEPS) }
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
