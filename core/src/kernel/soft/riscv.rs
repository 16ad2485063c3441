//! The routines of `assembly/riscv.rs`.

use super::any;

/// Link-time optimisation assembles a naked function without the target's extensions.
macro_rules! routine {
    ($name:ident, $($operands:tt)*) => {
        core::arch::naked_asm!(
            ".option push",
            ".option arch, +m",
            riscv!($name),
            ".option pop",
            $($operands)*
        )
    };
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn add_scaled(y: *mut f32, x: *const f32, step: u32, count: usize) {
    unsafe extern "C" fn any_factor(y: *mut f32, x: *const f32, step: u32, count: usize) {
        for index in 0..count {
            // SAFETY: these are the arguments of `add_scaled`, which has `count` of each.
            unsafe { *y.add(index) += f32::from_bits(step) * *x.add(index) }
        }
    }
    routine!(add_scaled, any = sym any::add_product, any_factor = sym any_factor)
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn add_products(
    a: *const f32,
    b: *const f32,
    sum: u32,
    count: usize,
) -> u32 {
    routine!(add_products, any = sym any::add_product)
}

#[unsafe(naked)]
pub(super) extern "C" fn add(a: u32, b: u32) -> u32 {
    routine!(add, any = sym any::add)
}

#[unsafe(naked)]
pub(super) extern "C" fn multiply(a: u32, b: u32) -> u32 {
    routine!(multiply, any = sym any::multiply)
}

#[unsafe(naked)]
pub(super) extern "C" fn divide(a: u32, b: u32) -> u32 {
    routine!(divide, any = sym any::divide)
}
