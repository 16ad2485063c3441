//! The commands as functions, for the Python package. Any release may change them.
//!
//! Options come as the command's own flags and tables as CSV, so both are read by the same code.

mod predict;
mod stream;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::{Args, Command, FromArgMatches, Parser};

pub use crate::cli::run as command;
use crate::evaluation::{Evaluator, Space, Task};
use crate::export::ExportArgs;
use crate::log::{self, Column, Columns, Discount, LogArgs, Outcome, Question, Reading, Source};
use crate::model_file::{Labels, ModelFile};
pub use crate::output::Rendered;
use crate::predict::{Options, Session};
pub use crate::simulate::Papers;
use crate::{fit, inspect, output};
pub use predict::Predictions;
pub use stream::Stream;
pub use table::{Cell, Cells, Table};

/// Is told how far the work has come from 0 to 1, and stops it by giving false.
pub type Progress<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// Where rows come from.
pub enum Log {
    /// A file.
    Path(PathBuf),
    /// Columns in memory.
    Table(Table),
}

impl Log {
    fn open(&self) -> Result<Source> {
        match self {
            Self::Path(path) => Source::open(path),
            Self::Table(table) => Ok(Source::memory("the table", table.to_csv()?)),
        }
    }

    fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::Path(path) => Some(path),
            Self::Table(_) => None,
        }
    }
}

/// Reads `flags`. An error is clap's, without its advice on a command line.
pub(crate) fn parse<A: Args + FromArgMatches>(flags: &[String]) -> Result<A> {
    let command = A::augment_args(
        Command::new("tinytd")
            .no_binary_name(true)
            .disable_help_flag(true),
    );
    let matches = command.try_get_matches_from(flags);
    matches
        .and_then(|matches| A::from_arg_matches(&matches))
        .map_err(|error| {
            let text = error.to_string();
            let cause = text
                .split("\nUsage:")
                .next()
                .and_then(|text| text.split("\nFor more").next());
            anyhow!(
                "{}",
                cause
                    .unwrap_or(&text)
                    .trim_start_matches("error: ")
                    .trim_end()
            )
        })
}

#[derive(Parser)]
struct FitFlags {
    #[arg(long)]
    output: Option<PathBuf>,
    #[arg(long)]
    report: Option<PathBuf>,
    #[arg(long, value_name = "SIZE", value_parser = fit::bytes)]
    ram: Option<usize>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    log: LogArgs,
}

/// What `fit` finds.
pub struct Fitted {
    /// The model that it recommends.
    pub model: Model,
    /// What the command prints.
    pub summary: Rendered,
    /// The page of `--report`.
    pub report: String,
}

/// `tinytd fit`, where `--output` may be left out.
pub fn fit(logs: &[Log], flags: &[String], progress: Progress) -> Result<Fitted> {
    ensure!(!logs.is_empty(), "there is no log to fit");
    // The flags must name a log, though the sources are opened here.
    let mut flags: FitFlags = parse(&[&["log".to_owned()], flags].concat())?;
    let outputs = flags.report.iter().chain(&flags.output);
    output::check_destinations(outputs, logs.iter().filter_map(Log::path))?;
    flags
        .output
        .as_deref()
        .map(|path| output::Kind::Model.check(path))
        .transpose()?;
    flags
        .report
        .as_deref()
        .map(|path| output::Kind::Report.check(path))
        .transpose()?;

    let given = flags.log.format.clone();
    if logs.iter().all(|log| log.path().is_none()) {
        table::describe(&mut flags.log.format);
    }
    let sources = logs.iter().map(Log::open).collect::<Result<Vec<_>>>()?;
    let request = fit::Request {
        ram: flags.ram,
        seed: flags.seed,
        report: true,
        logs: sources.iter().map(|source| source.name.clone()).collect(),
        model: flags
            .output
            .as_ref()
            .map_or("the model".into(), |path| path.display().to_string()),
    };
    let mut loaded = log::load_from(sources, &flags.log)?;
    // How a table was written down says nothing of the files that the model will meet.
    let format = &mut loaded.columns.format;
    (format.header, format.separator) = (given.header, given.separator);

    // The threads of a global pool would be missing after a fork.
    let pool = rayon::ThreadPoolBuilder::new().build()?;
    let fitted = pool.install(|| fit::fit(&loaded, &request, progress))?;
    ensure!(progress(1.0), "stopped");
    let report = fitted.report.unwrap_or_default();
    if let Some(path) = &flags.report {
        output::Kind::Report.write(path, |out| Ok(out.write_all(report.as_bytes())?))?;
    }
    flags
        .output
        .map(|path| fitted.file.save(&path))
        .transpose()?;
    Ok(Fitted {
        model: Model(fitted.file),
        summary: Rendered::of(&fitted.summary)?,
        report,
    })
}

/// A model of any kind.
pub struct Model(ModelFile);

impl Model {
    /// Reads a model, or a dump of a device's checkpoints.
    pub fn open(path: &Path) -> Result<Self> {
        ModelFile::open(path).map(Self)
    }

    /// The same from the bytes of the file.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        ModelFile::from_bytes(bytes).map(Self)
    }

    /// What `evaluator` has learned of `task`. It reads `state`, or `x0`, `x1` and so on.
    pub fn of_evaluator(evaluator: &Evaluator, task: &Task) -> Result<Self> {
        let names: Vec<String> = match task.space {
            Space::Discrete(_) => vec!["state".into()],
            Space::Box(size) => (0..size).map(|index| format!("x{index}")).collect(),
        };
        let mut width = 0;
        let mut column = |name: &str| {
            width += 1;
            Column {
                name: name.into(),
                number: width,
            }
        };
        let mut columns = Columns {
            readings: names
                .iter()
                .map(|name| Reading::plain(column(name)))
                .collect(),
            reward: Some(Reading::plain(column("reward"))),
            terminal: Some(Reading::plain(column("terminated"))),
            truncated: Some(column("truncated")),
            probabilities: task.off_policy.then(|| log::Probabilities {
                target: column("target_prob"),
                behavior: column("behavior_prob"),
            }),
            ..Columns::default()
        };
        columns.width = width;
        let labels = Labels {
            columns,
            question: Some(Question {
                outcome: Outcome::Reward("reward".into()),
                discount: Discount::Gamma(task.discount),
            }),
            source: format!("an evaluation of {} steps", task.steps),
            ..Labels::default()
        };
        let (design, state) = evaluator.words();
        ModelFile::from_pipeline(&design, &state, labels).map(Self)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.model().bytes().to_vec()
    }

    /// Writes it to `path`, unless something other than a model is there.
    pub fn save(&self, path: &Path) -> Result<()> {
        output::check_destinations([&path.to_owned()], [])?;
        self.0.save(path)
    }

    /// The columns that it reads, as JSON.
    pub fn columns(&self) -> Result<String> {
        Ok(serde_json::to_string(
            Session::new(&self.0, Options::default())?.columns(),
        )?)
    }

    /// `tinytd inspect`.
    pub fn inspect(&self) -> Result<Rendered> {
        Rendered::of(&inspect::model::describe(Path::new("the model"), &self.0)?)
    }

    /// `tinytd export`.
    pub fn export(&self, flags: &[String]) -> Result<Rendered> {
        parse::<ExportArgs>(&[&["the model".to_owned()], flags].concat())?.export(&self.0)
    }
}
