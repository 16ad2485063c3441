//! The manual's commands and programs work in an empty folder, and print what it shows.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use anyhow::{Context, Result, bail, ensure};

use crate::build::{boards, output, repository, scratch, target_dir};
use crate::models::binary;
use crate::target::Target;

/// The pages that teach a job, but for those that have checks of their own.
const PAGES: [&str; 5] = [
    "README.md",
    "docs/tutorial.md",
    "docs/battery.md",
    "docs/thermostat.md",
    "docs/your-data.md",
];

pub fn check(_: Target) -> Result<String> {
    for (number, page) in PAGES.iter().enumerate() {
        let folder = scratch(&format!("page-{number}"))?;
        symlink(boards(), folder.join("boards"))?;
        run(page, &folder)?;
    }
    Ok(format!("{} pages print what they show", PAGES.len()))
}

/// Follows a page in `folder`, and gives what its `sh` blocks print.
///
/// A `c` block that starts with a file's name in a comment is saved under that name. Each command of a
/// `console` block must print the lines below it, in that order, though it may print others too.
pub fn run(page: &str, folder: &Path) -> Result<String> {
    let text = fs::read_to_string(repository().join(page))?;
    let (mut script, mut shown) = (String::new(), Vec::new());
    for block in text.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap_or_default() {
            ("sh", commands) => script += commands,
            ("c", source) => {
                let title = source.strip_prefix("/* ");
                if let Some((name, _)) = title.and_then(|rest| rest.split_once(".c */\n")) {
                    fs::write(folder.join(name).with_extension("c"), source)?;
                }
            }
            ("console", session) => {
                let session = format!("\n{}", session.replace("\\\n", ""));
                for turn in session.split("\n$ ").skip(1) {
                    let (command, lines) = turn.split_once('\n').unwrap_or((turn, ""));
                    let file = folder.join(format!("printed-{}", shown.len()));
                    script += &format!("{{ {command}\n}} > '{}'\n", file.display());
                    shown.push((file, lines.to_owned()));
                }
            }
            _ => {}
        }
    }
    ensure!(!script.is_empty(), "{page} has no commands");

    let tools = binary()?.parent().map(PathBuf::from).unwrap_or_default();
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(iter::once(tools).chain(env::split_paths(&inherited)))?;
    let mut bash = Command::new("timeout");
    bash.args(["900", "bash", "-euo", "pipefail", "-c", &script])
        .env("PATH", path)
        .env("TINYTD", repository())
        .env("CARGO_TARGET_DIR", target_dir());
    let said = output(bash.current_dir(folder)).with_context(|| format!("in {page}"))?;

    for (file, lines) in shown {
        let printed = fs::read_to_string(file)?;
        let mut rest = printed.lines();
        let mut expected = lines.lines().filter(|line| !["", "..."].contains(line));
        if let Some(line) = expected.find(|line| !rest.any(|other| other == *line)) {
            bail!("{page} shows\n{line}\nwhere the command prints\n{printed}");
        }
    }
    Ok(said)
}
