//! The loops over weights.
//!
//! `portable` defines every kernel in plain safe Rust. Three other modules give the same bits
//! sooner: `vector` where there are vector registers, `thumb` on a Cortex-M with an FPU, and `soft`
//! on a Cortex-M0 or an RV32 without one. They may change how the work is tiled but not the
//! arithmetic:
//!
//! - a matrix is stored as `[input][unit]`, and a unit's sum runs over its inputs in order;
//! - any other sum has [`LANES`] partial sums, by index, which are then added in a fixed tree;
//! - a multiplication and an addition round separately;
//! - a term that is exactly zero may be skipped, since all weights are finite. That can change the
//!   sign of a zero, on which no result depends.

#[macro_use]
pub(crate) mod assembly;
// Which of the reference kernels are replaced, and so run only in tests, depends on the target.
#[allow(dead_code)]
mod portable;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod triangle;

// Of the bare-metal Arm targets that ship with Rust, only ARMv6-M has no atomics. Stable Rust does
// not say whether a RISC-V has an FPU, but of its targets only those with one have Zicsr. A Rust that is
// too old to tell of Zicsr does not tell of Zca either, and so takes the portable kernels.
#[cfg(any(
    all(
        target_arch = "arm",
        target_os = "none",
        not(target_has_atomic = "ptr")
    ),
    all(
        target_arch = "riscv32",
        target_feature = "m",
        target_feature = "zca",
        not(any(target_feature = "zicsr", target_abi = "ilp32e"))
    )
))]
mod soft;
#[cfg(all(target_arch = "arm", target_abi = "eabihf", target_os = "none"))]
mod thumb;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod vector;

#[cfg(not(any(
    any(
        all(
            target_arch = "arm",
            target_os = "none",
            not(target_has_atomic = "ptr")
        ),
        all(
            target_arch = "riscv32",
            target_feature = "m",
            target_feature = "zca",
            not(any(target_feature = "zicsr", target_abi = "ilp32e"))
        )
    ),
    all(target_arch = "arm", target_abi = "eabihf", target_os = "none"),
    any(target_arch = "x86_64", target_arch = "aarch64"),
)))]
use portable as tuned;
#[cfg(any(
    all(
        target_arch = "arm",
        target_os = "none",
        not(target_has_atomic = "ptr")
    ),
    all(
        target_arch = "riscv32",
        target_feature = "m",
        target_feature = "zca",
        not(any(target_feature = "zicsr", target_abi = "ilp32e"))
    )
))]
use soft as tuned;
#[cfg(all(target_arch = "arm", target_abi = "eabihf", target_os = "none"))]
use thumb as tuned;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use vector as tuned;

pub(crate) use tuned::{
    activate, add_gated, add_outer, add_scaled, all_finite, approach, copy, dot, earlier_signal,
    last_signal, multiply, multiply_pair, plus, read_out, shrink_toward, sqrt, squared_distance,
    times,
};
// `read_out` for sums that are not needed again.
#[cfg(all(target_arch = "arm", target_abi = "eabihf", target_os = "none"))]
pub(crate) use thumb::read_value;
#[cfg(not(all(target_arch = "arm", target_abi = "eabihf", target_os = "none")))]
pub(crate) use tuned::read_out as read_value;
#[cfg(target_arch = "x86_64")]
pub use vector::InstructionSet;

pub(crate) use portable::Signs;

use crate::Activation;

/// Whether [`multiply_pair`] is any faster than two calls of [`multiply`].
pub(crate) const SHARES_READS: bool = cfg!(any(
    all(
        target_arch = "arm",
        target_abi = "eabihf",
        target_os = "none"
    ),
    any(target_arch = "x86_64", target_arch = "aarch64"),
));

/// `read_out` of two layers, where that is any faster than one after the other.
#[inline(always)]
#[allow(unused_variables)]
pub(crate) fn read_pair(
    activation: Activation,
    [a, b]: [&mut [f32]; 2],
    signs: Signs,
) -> Option<[f32; 2]> {
    match activation {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        Activation::FastElu | Activation::FastSigmoid | Activation::FastTanh => {
            Some(vector::read_pair(activation, a, b, signs).into())
        }
        _ => None,
    }
}
