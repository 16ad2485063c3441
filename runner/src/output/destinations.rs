//! Whether a command's outputs can be written without harm to its inputs or to each other.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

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

/// The one true path of a file that need not exist yet, in a folder that must.
pub(super) fn resolve(path: &Path) -> Result<PathBuf> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let (folder, name) = path
        .parent()
        .zip(path.file_name())
        .context("it is not a file name")?;
    Ok(fs::canonicalize(folder)?.join(name))
}
