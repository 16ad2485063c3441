//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::destinations::resolve;

/// New contents, in a temporary file beside the one that they are for. Dropping it changes nothing.
pub(super) struct Staged {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        // Replace what a link points to, not the link.
        let destination = resolve(path)?;
        let folder = destination.parent().context("it is not a file name")?;
        let file = tempfile::Builder::new()
            .prefix(".tinytd")
            .make_in(folder, |name| File::create_new(name))?;
        if let Ok(old) = fs::metadata(&destination) {
            file.as_file().set_permissions(old.permissions())?;
        }
        fill(file.as_file(), write)?;
        file.as_file().sync_all()?;
        Ok(Self { file, destination })
    }

    /// Where the contents are until then.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Puts them in place, in one step.
    pub fn commit(self) -> Result<()> {
        self.file.persist(self.destination)?;
        Ok(())
    }
}

/// Gives `write` a buffer over `file`.
pub(super) fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(file);
    write(&mut out)?;
    Ok(out.flush()?)
}
