//! The host's side of the firmware tests.

pub mod qemu;
pub mod target;
