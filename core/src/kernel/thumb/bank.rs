//! A bank: eight registers that the assembly works on together.

/// The numbers in a bank.
pub(super) const BANK: usize = 8;
/// Clears a bank with one load.
pub(super) static ZEROS: [f32; BANK] = [0.0; BANK];
