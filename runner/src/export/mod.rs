//! `tinytd export`: a model as source for firmware, in Rust or in C.

mod c99;
mod factory;
mod names;
mod needs;
mod render;
mod rust;
mod source;
mod update;

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};
use serde::Serialize;

pub(crate) use self::c99::flash_of;
use self::update::Checkpoints;
use crate::log::TimeUnit;
use crate::model_file::ModelFile;
use crate::output::Rendered;

/// What to write, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Target {
    /// A library in `folder`, whose files and symbols start with `name`.
    C99 { folder: PathBuf, name: String },
    /// A module, and the core's source beside it.
    Rust { module: PathBuf },
}

/// What an export wrote, and the memory that it needs.
#[derive(Serialize)]
pub(crate) struct Exported {
    #[serde(flatten)]
    written: Written,
    /// The unit of the time that the device gives, if the model takes any.
    tick: Option<TimeUnit>,
    /// The calls that the device must make where its log had a mark that is no reading, each with that mark.
    endings: Vec<(&'static str, String)>,
    /// What becomes of those on devices that run the export which this one replaced.
    checkpoints: Checkpoints,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Written {
    C99(c99::Summary),
    Rust(rust::Summary),
}

/// Writes a model as source. A `frozen` one only predicts.
pub(crate) fn export(file: &ModelFile, target: &Target, frozen: bool) -> Result<Exported> {
    let labels = file.exported_labels().to_json();
    let checkpoints = match target {
        Target::C99 { folder, name } => Checkpoints::of(
            &folder.join(format!("{name}.c")),
            ("preamble[]", 4),
            &labels,
        ),
        Target::Rust { module } => Checkpoints::of(module, ("static MODEL:", 1), &labels),
    };
    let written = match target {
        Target::C99 { folder, name } => Written::C99(c99::export(file, folder, name, frozen)?),
        Target::Rust { module } => Written::Rust(rust::export(file, module, frozen)?),
    };
    let tick = file.labels.columns.time.as_ref().and_then(|time| time.tick);
    Ok(Exported {
        written,
        tick,
        endings: factory::endings(file),
        checkpoints,
    })
}

impl fmt::Display for Exported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.written {
            Written::C99(summary) => summary.fmt(f)?,
            Written::Rust(summary) => summary.fmt(f)?,
        }
        if let Some(tick) = self.tick {
            write!(f, "\nGive it the time in ticks of 1 {tick}.")?;
        }
        for (call, mark) in &self.endings {
            write!(
                f,
                "\nCall `{call}` after each observation with `{mark}`, as the model was fitted so."
            )?;
        }
        write!(f, "\n{}", self.checkpoints.sentence())
    }
}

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
    #[arg(long, default_value = "model", conflicts_with = "rust")]
    name: String,

    /// Only predict. This leaves out the RAM and flash that learning takes
    #[arg(long)]
    frozen: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl ExportArgs {
    pub fn run(self) -> Result<()> {
        let target = match (self.c99.clone(), self.rust.clone()) {
            (Some(folder), _) => Target::C99 {
                folder,
                name: self.name.clone(),
            },
            (_, Some(module)) => Target::Rust { module },
            (None, None) => unreachable!("clap requires one of them"),
        };
        Rendered::of(&export(
            &ModelFile::open(&self.model)?,
            &target,
            self.frozen,
        )?)?
        .print(self.json)
    }
}
