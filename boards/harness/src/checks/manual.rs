//! The manual's commands work in an empty folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use anyhow::{Context, Result, ensure};

use crate::build::{output, repository, target_dir};
use crate::models::binary;

/// Runs the `sh` blocks of a page of the manual as one script in `folder`, and gives its output.
pub fn run(page: &str, folder: &Path) -> Result<String> {
    let text = fs::read_to_string(repository().join("docs").join(page))?;
    let blocks = text
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let script: String = blocks.collect();
    ensure!(!script.is_empty(), "{page} has no commands");

    let tools = binary()?.parent().map(PathBuf::from).unwrap_or_default();
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(iter::once(tools).chain(env::split_paths(&inherited)))?;
    let mut bash = Command::new("timeout");
    bash.args(["900", "bash", "-euo", "pipefail", "-c", &script])
        .env("PATH", path)
        .env("TINYTD", repository())
        .env("CARGO_TARGET_DIR", target_dir());
    output(bash.current_dir(folder)).with_context(|| format!("in docs/{page}"))
}
