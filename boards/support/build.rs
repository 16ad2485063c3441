//! Gives the linker the memory map of the QEMU machine that runs this target.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let machine = match env::var("TARGET").expect("cargo sets TARGET").as_str() {
        "thumbv6m-none-eabi" => "microbit",
        "thumbv7em-none-eabi" | "thumbv7em-none-eabihf" => "mps2-an386",
        "riscv32imac-unknown-none-elf" => "virt",
        other => panic!("no QEMU machine is set up for {other}"),
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::copy(format!("memory/{machine}.x"), out.join("memory.x"))?;
    fs::write(out.join("board.x"), "INCLUDE link.x\nINCLUDE defmt.x\n")?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-changed=memory");
    Ok(())
}
