//! The routines of `assembly/thumb1.rs`.

use core::arch::naked_asm;

use super::any;

/// These two have registers of their own, and are called only from assembly.
#[unsafe(naked)]
unsafe extern "C" fn accumulate() {
    naked_asm!(thumb1!(accumulate), any = sym accumulate_any)
}

#[unsafe(naked)]
unsafe extern "C" fn accumulate_any() {
    naked_asm!(thumb1!(accumulate_any), add_product = sym any::add_product)
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn add_scaled(y: *mut f32, x: *const f32, step: u32, count: usize) {
    naked_asm!(thumb1!(add_scaled), usual = sym accumulate, any = sym accumulate_any)
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn add_products(
    a: *const f32,
    b: *const f32,
    sum: u32,
    count: usize,
) -> u32 {
    naked_asm!(thumb1!(add_products), usual = sym accumulate, any = sym accumulate_any)
}

#[unsafe(naked)]
pub(super) extern "C" fn add(a: u32, b: u32) -> u32 {
    naked_asm!(thumb1!(add), any = sym any::add)
}

#[unsafe(naked)]
pub(super) extern "C" fn multiply(a: u32, b: u32) -> u32 {
    naked_asm!(thumb1!(multiply), any = sym any::multiply)
}

#[unsafe(naked)]
pub(super) extern "C" fn divide(a: u32, b: u32) -> u32 {
    naked_asm!(thumb1!(divide), any = sym any::divide)
}
