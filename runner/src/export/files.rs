//! The files of an export, written without harm to any that are the user's own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tinytd::source;

use crate::output;

/// Near the top of each file that a later export may replace.
const MARK: &str = "Written by `tinytd export`";

#[derive(Default)]
pub(super) struct Files {
    contents: BTreeMap<PathBuf, Vec<u8>>,
}

impl Files {
    /// Starts with the core, as a crate in `folder`.
    pub fn with_core(folder: PathBuf) -> Result<Self> {
        let manifest = folder.join("Cargo.toml");
        let is_vacant =
            fs::read_dir(&folder).map_or(!folder.exists(), |mut entries| entries.next().is_none());
        ensure!(
            is_vacant || is_marked(&manifest),
            "{} is in the way of the core's source; move it, or export to another folder",
            folder.display()
        );
        let mut files = Self::default();
        files.put(manifest, core_manifest()?);
        for (name, text) in source::LICENCES {
            files.put(folder.join(name), text);
        }
        let mut folders = vec![&source::SRC];
        while let Some(next) = folders.pop() {
            folders.extend(next.dirs());
            for file in next.files() {
                files.put(folder.join("src").join(file.path()), file.contents());
            }
        }
        Ok(files)
    }

    /// Adds a file, in the place of whatever is there.
    pub fn put(&mut self, path: PathBuf, contents: impl Into<Vec<u8>>) {
        self.contents.insert(path, contents.into());
    }

    /// Adds a file that the user did not name, and so may replace only an earlier export's.
    pub fn put_if_ours(&mut self, path: PathBuf, contents: impl Into<Vec<u8>>) -> Result<()> {
        ensure!(
            !path.exists() || is_marked(&path),
            "{} was not written by an export; move it, or export to another folder",
            path.display()
        );
        self.put(path, contents);
        Ok(())
    }

    /// Writes the files that have changed, so that build tools redo only what they must.
    pub fn write(&self, model: &PathBuf) -> Result<()> {
        let existing = self.contents.keys().filter(|path| path.exists());
        output::check_destinations(existing, [model])?;
        for folder in self.contents.keys().filter_map(|path| path.parent()) {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        }
        for (path, contents) in &self.contents {
            if !path.is_file() || fs::read(path).ok().as_ref() != Some(contents) {
                output::write_file(path, |out| Ok(out.write_all(contents)?))?;
            }
        }
        Ok(())
    }
}

fn is_marked(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.lines().take(3).any(|line| line.contains(MARK))
}

/// The core's manifest, with nothing that refers to its workspace or its tests.
fn core_manifest() -> Result<String> {
    let mut manifest: toml::Table = source::MANIFEST.parse()?;
    manifest.retain(|key, _| ["dependencies", "features", "target"].contains(&key));
    // The core and the runner share these.
    let (version, licence) = (env!("CARGO_PKG_VERSION"), env!("CARGO_PKG_LICENSE"));
    let rust = env!("CARGO_PKG_RUST_VERSION");
    Ok(format!(
        "# {MARK}, which will replace this folder's files.

[package]
name = \"tinytd\"
version = \"{version}\"
edition = \"2024\"
rust-version = \"{rust}\"
license = \"{licence}\"
publish = false

[lib]
test = false
doctest = false

{manifest}"
    ))
}
