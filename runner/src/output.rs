//! Where results go: files that appear whole or not at all, standard output, and progress bars.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

/// Writes `path` through a temporary file beside it, so that a failure leaves the old file whole.
pub(crate) fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    replace(path, write).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let buffered = |file: &fs::File| -> Result<()> {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        Ok(out.flush()?)
    };
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A rename would put a plain file in the place of a pipe or a device.
        return buffered(&fs::File::create(path)?);
    }
    // Replace what a link points to, not the link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().context("it is not a file name")?;
    let file = tempfile::Builder::new()
        .prefix(".tinytd")
        .make_in(folder, |name| fs::File::create_new(name))?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    buffered(file.as_file())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// Prints `result` to standard output, as JSON if `json` is set.
pub(crate) fn print(result: &(impl Serialize + std::fmt::Display), json: bool) -> Result<()> {
    let text = if json {
        serde_json::to_string_pretty(result)?
    } else {
        result.to_string()
    };
    Ok(writeln!(io::stdout(), "{}", text.trim_end())?)
}

/// A progress bar on standard error, drawn only on a terminal and cleared when dropped.
pub(crate) fn progress(label: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}")
        .expect("the template is a constant");
    ProgressBar::new(length)
        .with_style(style)
        .with_message(label)
        .with_finish(ProgressFinish::AndClear)
}
