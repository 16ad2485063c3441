//! Safe calls of the chip's routines. Floats go to them as bits, and so in integer registers.

#[cfg(target_arch = "riscv32")]
use super::riscv as routines;
#[cfg(target_arch = "arm")]
use super::thumb1 as routines;

/// `values += step · direction`.
#[inline(always)]
pub(crate) fn add_scaled(values: &mut [f32], direction: &[f32], step: f32) {
    let (count, step) = (values.len().min(direction.len()), step.to_bits());
    if count > 0 {
        // SAFETY: it goes through `count` values of each slice, which is one or more.
        unsafe { routines::add_scaled(values.as_mut_ptr(), direction.as_ptr(), step, count) }
    }
}

/// `sum` + Σ a·b, added in order.
#[inline(always)]
pub(super) fn add_products(sum: f32, a: &[f32], b: &[f32]) -> f32 {
    match a.len().min(b.len()) {
        0 => sum,
        // SAFETY: it reads `count` values of each slice, which is one or more.
        count => f32::from_bits(unsafe {
            routines::add_products(a.as_ptr(), b.as_ptr(), sum.to_bits(), count)
        }),
    }
}

#[inline(always)]
pub(crate) fn plus(a: f32, b: f32) -> f32 {
    f32::from_bits(routines::add(a.to_bits(), b.to_bits()))
}

#[inline(always)]
pub(crate) fn times(a: f32, b: f32) -> f32 {
    f32::from_bits(routines::multiply(a.to_bits(), b.to_bits()))
}

#[inline(always)]
pub(super) fn over(a: f32, b: f32) -> f32 {
    f32::from_bits(routines::divide(a.to_bits(), b.to_bits()))
}
