//! Runs the core's comparison of its tuned and portable kernels on a chip. The kernels are private,
//! so this firmware includes their source.
#![no_std]
#![no_main]
// The rest of the core, which uses what is left over here, is not included.
#![allow(dead_code, unused_imports)]

#[path = "../../../core/src/activation.rs"]
mod activation;
#[path = "../../../core/src/kernel/mod.rs"]
mod kernel;
#[path = "../../../core/src/slices.rs"]
mod slices;

use activation::Activation;

board::entry!(kernel::tests::compare_every_shape);
