//! Written by `tinytd export`: the functions of tinytd.h, as a static library.
#![cfg_attr(target_os = "none", no_std)]

use engine as _;

/// Rust requires a handler, though nothing in the library can reach it.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
