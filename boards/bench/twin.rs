//! Exports the models of `design.rs` as C99, and compiles them to one object file.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const NAMES: [&str; 4] = ["heads_1", "heads_4", "td_relu", "td_tanh"];

/// The driver sets these: the `tinytd` command, and how to call GCC for the target.
fn setting(name: &str) -> String {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).unwrap_or_else(|_| panic!("the feature `c99` needs {name}"))
}

pub fn build(folder: &Path) -> PathBuf {
    let (tinytd, prefix) = (setting("TINYTD_BIN"), setting("GCC_PREFIX"));
    println!("cargo::rerun-if-changed={tinytd}");
    println!("cargo::rerun-if-changed=twin.c");
    println!("cargo::rerun-if-changed=solver.c");
    let run = |command: &mut Command| {
        let status = command.current_dir(folder).stdout(Stdio::null()).status();
        assert!(status.is_ok_and(|it| it.success()), "{command:?} failed");
    };

    let mut compile = Command::new(format!("{prefix}gcc"));
    compile.args(setting("GCC_FLAGS").split_whitespace());
    compile.args([
        "-std=c99",
        "-O2",
        "-ffreestanding",
        "-I.",
        "-r",
        "-nostdlib",
    ]);
    compile.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/twin.c"));
    for name in NAMES.into_iter().chain(["solver"]) {
        let model = format!("{name}.tinytd");
        run(Command::new(&tinytd).args(["export", &model, "--c99", name, "--name", name]));
    }
    compile.args(NAMES.map(|name| format!("{name}/{name}.c")));
    compile.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/solver.c"));
    // It takes libgcc's routines with it, as in a C firmware, and keeps them from the Rust.
    run(compile.args(["-lgcc", "-o", "twin.o"]));
    let mut hide = Command::new(format!("{prefix}objcopy"));
    run(hide.args(["--wildcard", "--keep-global-symbol=bench_*", "twin.o"]));
    folder.join("twin.o")
}
