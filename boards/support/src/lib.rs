//! What firmware needs to run in QEMU, on Cortex-M and on RISC-V: an entry point, defmt logs and
//! files over semihosting, an exit status, and a measure of the stack.
//!
//! ```ignore
//! #![no_std]
//! #![no_main]
//!
//! board::entry!(main);
//!
//! fn main() {
//!     defmt::println!("hello");
//! }
//! ```
#![no_std]

pub mod stack;

#[cfg(target_arch = "arm")]
pub use {cortex_m, cortex_m_rt as rt};
#[cfg(target_arch = "riscv32")]
pub use {riscv, riscv_rt as rt};

use defmt_semihosting as _;
pub use semihosting::process::exit;
pub use semihosting::{fs, io};
pub use static_cell::ConstStaticCell;

/// Makes `$main` the firmware. QEMU exits with status 0 when it returns, 1 on a panic or fault.
#[macro_export]
macro_rules! entry {
    ($main:path) => {
        #[$crate::rt::entry]
        fn reset() -> ! {
            $crate::stack::paint();
            // Called through a pointer, or its frame would be part of this one and never painted.
            core::hint::black_box($main as fn())();
            $crate::exit(0)
        }

        #[panic_handler]
        fn panic(info: &core::panic::PanicInfo) -> ! {
            $crate::report_panic(info)
        }
    };
}

/// The most stack used so far, in bytes. Panics if the stack has reached the statics.
pub fn peak_stack() -> usize {
    defmt::unwrap!(stack::peak(), "the stack overflowed")
}

/// Logs where a panic happened, and exits. The message is left out, as formatting it would add
/// kilobytes to firmware whose size is measured.
pub fn report_panic(info: &core::panic::PanicInfo) -> ! {
    if let Some(at) = info.location() {
        defmt::error!("panic at {=str}:{=u32}", at.file(), at.line());
    }
    exit(1)
}

#[cfg(target_arch = "arm")]
#[rt::exception]
unsafe fn HardFault(frame: &rt::ExceptionFrame) -> ! {
    defmt::error!("hard fault at {=u32:#010x}", frame.pc());
    exit(1)
}

// SAFETY: riscv-rt calls the function of this name for every exception, and no other has it.
#[cfg(target_arch = "riscv32")]
#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn exception(_: &rt::TrapFrame) -> ! {
    defmt::error!("exception at {=usize:#010x}", riscv::register::mepc::read());
    exit(1)
}
