//! Runs cargo and other programs.

use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::target::Target;

/// The `boards` folder.
pub fn boards() -> &'static Path {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR"));
    harness.parent().expect("the harness is in boards")
}

/// The top of the repository.
pub fn repository() -> &'static Path {
    boards().parent().expect("boards is in the repository")
}

/// Where all firmware is built, so that each dependency is compiled once for each target.
pub fn target_dir() -> PathBuf {
    boards().join("target")
}

fn scratch_root() -> PathBuf {
    env::temp_dir().join(format!("tinytd-boards-{}", process::id()))
}

/// A folder outside the repository, where nothing builds thanks to the repository's settings.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let folder = scratch_root().join(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

pub fn remove_scratch() {
    // There is none if no check asked for it.
    fs::remove_dir_all(scratch_root()).ok();
}

/// Runs `command`, which must succeed, and gives its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_owned();
    let output = command.stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{stdout}{stderr}"
    );
    Ok(stdout)
}

/// How firmware is optimised.
#[derive(Clone, Copy)]
pub enum OptLevel {
    Speed,
    Size,
}

impl OptLevel {
    pub fn name(self) -> &'static str {
        match self {
            Self::Speed => "3",
            Self::Size => "s",
        }
    }
}

/// A cargo command for the test firmware.
pub fn cargo(subcommand: &str, target: Target, level: OptLevel) -> Command {
    let mut command = Command::new("cargo");
    command
        .args([
            subcommand,
            "--locked",
            "--release",
            "--package=tinytd-firmware",
        ])
        .args(["--features=exported", "--target", target.triple])
        // A profile of its own would build the macros and build scripts a second time.
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", level.name())
        .env("CARGO_TARGET_DIR", target_dir())
        .current_dir(boards());
    command
}

/// Builds one of the test firmwares, and gives its path.
pub fn firmware(name: &str, target: Target, level: OptLevel) -> Result<PathBuf> {
    output(cargo("build", target, level).args(["--example", name]))?;
    Ok(example_path(name, target))
}

pub fn example_path(name: &str, target: Target) -> PathBuf {
    let release = target_dir().join(target.triple).join("release");
    release.join("examples").join(name)
}
