//! The C header is what cbindgen makes of the Rust source.

use std::{env, fs};

use anyhow::{Error, Result, ensure};

use crate::build::repository;
use crate::target::Target;

pub fn check(_: Target) -> Result<String> {
    let core = repository().join("core");
    let config = cbindgen::Config::from_file(core.join("cbindgen.toml")).map_err(Error::msg)?;
    let builder = cbindgen::Builder::new().with_config(config);
    let mut generated = Vec::new();
    builder
        .with_src(core.join("src/ffi/mod.rs"))
        .generate()?
        .write(&mut generated);
    let header = core.join("include/tinytd.h");
    if env::var_os("TINYTD_UPDATE").is_some() {
        fs::write(&header, &generated)?;
    }
    let advice = "tinytd.h is out of date: run `TINYTD_UPDATE=1 boards/run test header`";
    ensure!(fs::read(&header)? == generated, advice);

    // A function left out there would escape the check for panics.
    let no_panic = fs::read_to_string(repository().join("boards/firmware/examples/no_panic.rs"))?;
    let text = String::from_utf8(generated)?;
    let before_brackets = text
        .split('(')
        .filter_map(|part| part.rsplit([' ', '*']).next());
    let functions: Vec<_> = before_brackets
        .filter(|name| name.starts_with("tinytd_"))
        .collect();
    for name in &functions {
        ensure!(
            no_panic.contains(&format!("::{name} ")),
            "no_panic.rs lacks {name}"
        );
    }
    Ok(format!(
        "tinytd.h matches the source, with {} functions",
        functions.len()
    ))
}
