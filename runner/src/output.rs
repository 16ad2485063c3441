//! Where results go: files that appear whole or not at all, standard output, and progress bars.

use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use same_file::Handle;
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
/// one of the `inputs` or each other, and an input that is being printed into. An input `-` is
/// standard input.
pub(crate) fn check_destinations<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let printed = [Handle::stdout(), Handle::stderr()].map(plain_file);
    let mut files = Vec::new();
    for path in inputs {
        let (name, file) = match path.to_str() {
            Some("-") => ("standard input".into(), plain_file(Handle::stdin())),
            _ => (path.to_string_lossy(), file_at(path)),
        };
        ensure!(
            file.is_none() || !printed.contains(&file),
            "{name} is both read and printed into; send the output to another file"
        );
        files.extend(file);
    }
    let mut paths = Vec::new();
    for path in outputs {
        let name = path.display();
        ensure!(!path.is_dir(), "cannot write {name}: it is a folder");
        let resolved = resolve(path).with_context(|| format!("cannot write {name}"))?;
        ensure!(
            !paths.contains(&resolved) && file_at(path).is_none_or(|file| !files.contains(&file)),
            "{name} is also an input or another output, which would be overwritten"
        );
        paths.push(resolved);
    }
    Ok(())
}

/// A terminal or a port may well be both read and written.
fn plain_file(handle: io::Result<Handle>) -> Option<Handle> {
    let is_plain = |handle: &Handle| handle.as_file().metadata().is_ok_and(|it| it.is_file());
    handle.ok().filter(is_plain)
}

/// Only a plain file is opened, since opening a pipe would wait for its other end.
fn file_at(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// Refuses to put a model in the place of anything but a model. A name forgotten after `-o` would
/// otherwise cost a log.
pub(crate) fn check_model(path: &Path) -> Result<()> {
    check_start(path, b"TyTD", "a model")
}

/// The same for a page of HTML.
pub(crate) fn check_page(path: &Path) -> Result<()> {
    check_start(path, b"<", "a report")
}

fn check_start(path: &Path, expected: &[u8], kind: &str) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let (name, mut start) = (path.display(), Vec::new());
    fs::File::open(path)
        .and_then(|file| file.take(expected.len() as u64).read_to_end(&mut start))
        .with_context(|| format!("cannot tell whether {name} is {kind}"))?;
    ensure!(
        start.is_empty() || start == expected,
        "{name} is not {kind}, so it is not overwritten; give another name, or delete it first"
    );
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

/// A command's result in both of its forms.
pub struct Rendered {
    /// For people.
    pub text: String,
    /// For programs.
    pub json: String,
}

impl Rendered {
    pub(crate) fn of(result: &(impl Serialize + std::fmt::Display)) -> Result<Self> {
        Ok(Self {
            text: result.to_string(),
            json: serde_json::to_string_pretty(result)?,
        })
    }

    pub(crate) fn print(&self, json: bool) -> Result<()> {
        let text = if json { &self.json } else { &self.text };
        Ok(writeln!(io::stdout(), "{}", text.trim_end())?)
    }
}

/// Prints `result` to standard output, as JSON if `json` is set.
pub(crate) fn print(result: &(impl Serialize + std::fmt::Display), json: bool) -> Result<()> {
    Rendered::of(result)?.print(json)
}

/// Prints `label: message` to standard error. If that is full or closed, the work goes on.
pub(crate) fn say(label: &str, message: impl std::fmt::Display) {
    writeln!(io::stderr(), "{label}: {message}").ok();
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
