//! `tinytd export`: a model as source for firmware, in Rust or in C.

mod c99;
mod code;
mod factory;
mod files;
mod names;
mod needs;
mod render;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use serde::Serialize;

use crate::model_file::ModelFile;
use crate::output::Rendered;
use factory::Factory;
use files::Files;
use needs::Needs;
use render::Context;

const RUST_MODULE: &str = include_str!("templates/model.rs.j2");

/// Write a model as source for firmware in Rust or C, and print the memory that it needs
#[derive(Args)]
#[command(group = ArgGroup::new("language").required(true))]
#[command(after_help = "Examples:
  tinytd export cell.tinytd --c99 cell
  tinytd export cell.tinytd --rust src/cell.rs")]
pub(crate) struct ExportArgs {
    /// A model from `fit` or `simulate`, or a dump of a device's checkpoints
    model: PathBuf,

    /// Write NAME.h and NAME.c in plain C99, as a library for Arduino, Zephyr, ESP-IDF and CMake
    #[arg(long, value_name = "DIR", group = "language")]
    c99: Option<PathBuf>,

    /// Write a Rust module, and the core's source in the folder `tinytd` beside it
    #[arg(long, value_name = "FILE", group = "language")]
    rust: Option<PathBuf>,

    /// What the C files and symbols are called, so that one firmware can hold several models
    #[arg(long, default_value = "model", conflicts_with = "rust", value_parser = c_name)]
    name: String,

    /// Only predict. This leaves out the RAM and flash that learning takes
    #[arg(long)]
    frozen: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary {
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

fn c_name(name: &str) -> Result<String> {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let valid = name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(plain);
    ensure!(
        valid,
        "use ASCII letters, digits and underscores, with a letter first"
    );
    Ok(name.into())
}

impl ExportArgs {
    pub fn run(self) -> Result<()> {
        self.export(&ModelFile::open(&self.model)?)?
            .print(self.json)
    }

    /// Writes the files for a model that is already open.
    pub fn export(&self, file: &ModelFile) -> Result<Rendered> {
        match (&self.c99, &self.rust) {
            (Some(folder), _) => c99::export(self, file, folder),
            (_, Some(module)) => self.export_rust(file, module),
            (None, None) => unreachable!("clap requires one of them"),
        }
    }

    fn export_rust(&self, file: &ModelFile, path: &Path) -> Result<Rendered> {
        let core = path.with_file_name("tinytd");
        ensure!(
            !is_folder(path) && *path != core,
            "--rust takes a file's name, such as src/model.rs"
        );
        let factory = Factory::new(file, self.frozen)?;
        let mut files = Files::with_core(core.clone())?;
        files.put(path.into(), Context::new(&factory).fill(RUST_MODULE)?);
        files.write(&self.model)?;
        let summary = Summary {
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
        };
        Rendered::of(&summary)
    }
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
