//! Writes the models, links their twins and the peers, and gives the Cortex-M0 room for all sides.

mod design;
mod twin;

use std::path::PathBuf;
use std::{env, fs, io};

const LARGE_MICROBIT: &str = "MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM   : ORIGIN = 0x20000000, LENGTH = 512K
}";

fn main() -> io::Result<()> {
    let target = env::var("TARGET").expect("cargo sets TARGET");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    design::write(1, &out)?;
    design::write(4, &out)?;
    if cfg!(feature = "c99") {
        design::write_papers(&out)?;
        design::write_solver(&out)?;
        let object = twin::build(&out);
        println!("cargo::rustc-link-arg-examples={}", object.display());
    }
    println!("cargo::rerun-if-env-changed=CMSIS_OBJECT");
    if let Ok(object) = env::var("CMSIS_OBJECT") {
        println!("cargo::rustc-link-arg-examples={object}");
    }
    println!("cargo::rerun-if-env-changed=RLTOOLS_OBJECT");
    if let Ok(object) = env::var("RLTOOLS_OBJECT") {
        println!("cargo::rustc-link-arg-examples={object}");
        if target.contains("linux") {
            println!("cargo::rustc-link-arg-examples=-lstdc++");
            println!("cargo::rustc-link-arg-examples=-lm");
        }
    }
    if target == "thumbv6m-none-eabi" {
        // This folder comes before the board's on the search path.
        fs::write(out.join("memory.x"), LARGE_MICROBIT)?;
        println!("cargo::rustc-link-search={}", out.display());
    }
    Ok(())
}
