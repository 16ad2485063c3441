//! The compiler's routines, which the assembly calls for numbers that are not middling.

pub(super) extern "C" fn add_product(sum: u32, a: u32, b: u32) -> u32 {
    add(sum, multiply(a, b))
}

pub(super) extern "C" fn add(a: u32, b: u32) -> u32 {
    (f32::from_bits(a) + f32::from_bits(b)).to_bits()
}

pub(super) extern "C" fn multiply(a: u32, b: u32) -> u32 {
    (f32::from_bits(a) * f32::from_bits(b)).to_bits()
}

pub(super) extern "C" fn divide(a: u32, b: u32) -> u32 {
    (f32::from_bits(a) / f32::from_bits(b)).to_bits()
}
