//! `tinytd export --rust`: a model as a module, with the core beside it.

use std::fmt;
use std::path::Path;

use anyhow::{Context as _, Result};
use serde::Serialize;

use super::factory::Factory;
use super::needs::Needs;
use super::render::Context;
use super::source::{CRATE, put_core};
use crate::model_file::ModelFile;
use crate::output::Folder;

const MODULE: &str = include_str!("model.rs.j2");

#[derive(Serialize)]
pub(crate) struct Summary {
    language: &'static str,
    /// The module.
    path: String,
    /// The folder with the core's source.
    core: String,
    shape: String,
    #[serde(skip)]
    sort: String,
    /// The names of the answers, in order.
    answers: Vec<String>,
    frozen: bool,
    bytes: Needs,
}

pub(super) fn export(file: &ModelFile, path: &Path, frozen: bool) -> Result<Summary> {
    let name = path
        .file_name()
        .filter(|&name| name != CRATE && !is_folder(path));
    let (root, name) =
        (path.parent().zip(name)).context("--rust takes a file's name, such as src/model.rs")?;
    let factory = Factory::new(file, frozen)?;
    let mut folder = Folder::new(root);
    folder.put(name, Context::new(&factory).fill(MODULE)?);
    put_core(&mut folder)?;
    folder.write()?;
    let core = root.join(CRATE);
    Ok(Summary {
        language: "rust",
        path: path.display().to_string(),
        core: core.display().to_string(),
        shape: factory.shape.clone(),
        sort: factory.sort.clone(),
        answers: factory
            .file
            .answers()
            .into_iter()
            .map(|answer| answer.column)
            .collect(),
        frozen: factory.frozen,
        bytes: Needs::of(&factory),
    })
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            path, core, sort, ..
        } = self;
        let mode = if self.frozen {
            "is frozen"
        } else {
            "keeps learning"
        };
        writeln!(
            f,
            "Wrote {path}: {sort}, which {mode}. On a 32-bit chip it needs\n"
        )?;
        writeln!(f, "{}", self.bytes)?;
        write!(
            f,
            "Add the core to [dependencies], by its path from your Cargo.toml:\n  tinytd = {{ path = {core:?} }}"
        )
    }
}
