//! `tinytd inspect`: what was understood of a log, or what a model holds.

mod contents;
pub(crate) mod model;
pub(crate) mod pipeline;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::log::{self, Format, Source};
use crate::model_file::ModelFile;
use crate::output;

/// How far into a dump of flash a model is looked for.
const SEARCHED_BYTES: u64 = 16 << 20;

/// Show what is understood of a log, or what a model holds
#[derive(Args)]
#[command(after_help = "Examples:\n  tinytd inspect cell.csv\n  tinytd inspect cell.tinytd --json")]
pub(crate) struct InspectArgs {
    /// A log (`-` is standard input), a model, or a dump of a device's checkpoints
    #[arg(value_name = "LOG|MODEL")]
    file: PathBuf,

    /// The log's column of times, or several [default: the one that looks like it]
    #[arg(long, value_name = "COL")]
    time: Option<String>,

    /// The log's column that tells devices or episodes apart [default: the one that looks like it]
    #[arg(long, value_name = "COL")]
    series: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    format: Format,
}

impl InspectArgs {
    pub fn run(self) -> Result<()> {
        if holds_model(&self.file) {
            let description = model::describe(&self.file, &ModelFile::open(&self.file)?)?;
            return output::print(&description, self.json);
        }
        let source = Source::open(&self.file)?;
        let description = log::describe(
            source,
            &self.format,
            self.time.as_deref(),
            self.series.as_deref(),
        )?;
        output::print(&description, self.json)
    }
}

/// Whether `path` is a file with the start of a model in it, which no text has.
fn holds_model(path: &Path) -> bool {
    let mut bytes = Vec::new();
    let mut read = || {
        File::open(path)?
            .take(SEARCHED_BYTES)
            .read_to_end(&mut bytes)
    };
    let is_read = path.is_file() && read().is_ok();
    // The version follows, as two bytes.
    let is_start =
        |at: usize| bytes.get(at + 5).is_none_or(|&high| high < b'\t') || bytes[at + 4] < b'\t';
    is_read && memchr::memmem::find_iter(&bytes, "TyTD").any(is_start)
}
