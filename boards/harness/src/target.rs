//! The chips that firmware is tested on, and the QEMU machine for each.

use anyhow::{Result, bail};
use object::{Architecture, Object, ObjectSymbol};

/// A Rust target and how to emulate it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub name: &'static str,
    pub triple: &'static str,
    pub qemu: &'static str,
    pub machine: &'static [&'static str],
}

pub const CORTEX_M4F: Target = Target {
    name: "Cortex-M4F",
    triple: "thumbv7em-none-eabihf",
    qemu: "qemu-system-arm",
    machine: &["-M", "mps2-an386"],
};

pub const CORTEX_M0: Target = Target {
    name: "Cortex-M0",
    triple: "thumbv6m-none-eabi",
    qemu: "qemu-system-arm",
    machine: &["-M", "microbit"],
};

pub const RV32: Target = Target {
    name: "RV32IMAC",
    triple: "riscv32imac-unknown-none-elf",
    qemu: "qemu-system-riscv32",
    machine: &["-M", "virt", "-bios", "none"],
};

pub const ALL: [Target; 3] = [CORTEX_M4F, CORTEX_M0, RV32];

/// Where the micro:bit's RAM ends.
const MICROBIT_RAM_END: u64 = 0x2000_4000;

impl Target {
    pub fn has_fpu(self) -> bool {
        self.triple.ends_with("eabihf")
    }

    /// The target whose machine `elf` was linked for.
    pub fn of(elf: &[u8]) -> Result<Self> {
        let file = object::File::parse(elf)?;
        let stack = file.symbol_by_name("_stack_start").map(|top| top.address());
        Ok(match file.architecture() {
            Architecture::Riscv32 => RV32,
            Architecture::Arm if stack.is_some_and(|top| top <= MICROBIT_RAM_END) => CORTEX_M0,
            Architecture::Arm => CORTEX_M4F,
            other => bail!("it is built for {other:?}, not for Cortex-M or RV32"),
        })
    }
}
