//! Where results go: files that appear whole or not at all, standard output, and progress bars.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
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

/// Refuses, before any work is done, `outputs` that cannot be written or that would overwrite
/// one of the `inputs` or each other.
pub(crate) fn check_destinations<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut taken: Vec<PathBuf> = inputs.into_iter().flat_map(fs::canonicalize).collect();
    for path in outputs {
        let name = path.display();
        ensure!(!path.is_dir(), "cannot write {name}: it is a folder");
        let file = resolve(path).with_context(|| format!("cannot write {name}"))?;
        ensure!(
            !taken.contains(&file),
            "{name} is also an input or another output, which would be overwritten"
        );
        taken.push(file);
    }
    Ok(())
}

/// The one true path of a file that need not exist yet, in a folder that must.
fn resolve(path: &Path) -> Result<PathBuf> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let (folder, name) = path
        .parent()
        .zip(path.file_name())
        .context("it is not a file name")?;
    Ok(fs::canonicalize(folder)?.join(name))
}

/// `value` to four significant digits.
pub(crate) fn digits(value: f64) -> String {
    match value.abs().log10().floor() {
        _ if value == 0.0 => "0".into(),
        power @ -3.0..=5.0 => format!("{value:.*}", (3.0 - power).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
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
