//! `tinytd predict`: a model's value for each row of a log, as the rows arrive.

mod engine;
#[cfg(test)]
mod fuzz;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use clap::Args;
use tinytd::Health;

use self::engine::Engine;
use crate::log::{self, Columns, Format, Purpose, Source, Tally};
use crate::model_file::ModelFile;
use crate::output;

/// A pipe from a device ends with Ctrl-C, so what is learned from one is saved this often.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);

/// Print a model's prediction for each row of a log, as CSV
#[derive(Args)]
#[command(after_help = "Examples:
  tinytd predict cell.tinytd today.csv > predictions.csv
  tinytd predict cell.tinytd --learn -o cell-2.tinytd < /dev/ttyUSB0")]
pub(crate) struct PredictArgs {
    /// A model from `fit` or `simulate`, or a dump of a device's checkpoints
    model: PathBuf,

    /// A CSV log with the model's columns, in any order; `-` is standard input
    #[arg(default_value = "-")]
    log: PathBuf,

    /// Go on learning, as a device would. Each prediction still uses no later row
    #[arg(long, conflicts_with = "frozen")]
    learn: bool,

    /// Do not learn (the default)
    #[arg(long)]
    frozen: bool,

    /// Save the model with what it has learned: at the end, and every 10 s from a pipe
    #[arg(short, long, value_name = "MODEL", requires = "learn")]
    output: Option<PathBuf>,

    #[command(flatten)]
    format: Format,
}

impl PredictArgs {
    pub fn run(self) -> Result<()> {
        output::check_destinations(&self.output, [&self.model, &self.log])?;
        let file = ModelFile::open(&self.model)?;
        let mut engine = Engine::new(&file, self.learn)?;
        let columns = engine.columns(&file)?;
        let before = engine.health();

        let mut tally = self.follow(&mut engine, &file, &columns).map_err(|error| {
            let reader_left = error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
            match &self.output {
                Some(path) if reader_left => anyhow!(
                    "the output was closed before the log's end, so {} was not saved",
                    path.display()
                ),
                _ => error,
            }
        })?;
        self.save(&engine, &file)?;
        if let Some((before, after)) = before.zip(engine.health()) {
            add_health(&mut tally, before, after);
        }
        tally.sentences().for_each(|note| eprintln!("note: {note}"));
        tally
            .warnings
            .iter()
            .for_each(|warning| eprintln!("warning: {warning}"));
        Ok(())
    }

    /// Prints a line for each row of the log.
    fn follow(&self, engine: &mut Engine, file: &ModelFile, columns: &Columns) -> Result<Tally> {
        let source = Source::open(&self.log)?;
        if source.is_keyboard() {
            eprintln!("note: reading rows from the keyboard; name a LOG, or end with Ctrl-D");
        }
        let is_live = source.is_stream();
        let purpose = if self.learn {
            Purpose::Learning
        } else {
            Purpose::Predicting
        };
        let mut rows = log::follow(source, columns, &self.format, purpose)?;

        rows.take_notes()
            .iter()
            .for_each(|note| eprintln!("note: {note}"));

        let has_clock = columns
            .time
            .as_ref()
            .is_some_and(|time| time.tick.is_some());
        let mut out = BufWriter::new(io::stdout().lock());
        writeln!(out, "row,{}value", if has_clock { "seconds," } else { "" })?;
        let mut saved = Instant::now();
        while let Some(entry) = rows.next()? {
            write!(out, "{},", entry.number)?;
            if has_clock {
                write_cell(&mut out, entry.seconds, ",")?;
            }
            write_cell(&mut out, engine.value(&entry)?, "\n")?;
            if is_live {
                out.flush()?;
                if self.output.is_some() && saved.elapsed() >= SAVE_INTERVAL {
                    self.save(engine, file)?;
                    saved = Instant::now();
                }
            }
        }
        out.flush()?;
        let mut tally = Tally::default();
        rows.add_to(&mut tally);
        Ok(tally)
    }

    fn save(&self, engine: &Engine, file: &ModelFile) -> Result<()> {
        match (&self.output, engine) {
            (Some(path), Engine::Predictor(predictor)) => {
                ModelFile::of_predictor(predictor, file.labels.clone())?.save(path)
            }
            _ => Ok(()),
        }
    }
}

fn write_cell(
    out: &mut impl Write,
    number: Option<impl std::fmt::Display>,
    end: &str,
) -> io::Result<()> {
    match number {
        Some(number) => write!(out, "{number}{end}"),
        None => out.write_all(end.as_bytes()),
    }
}

/// Adds what only the predictor can tell of the rows.
fn add_health(tally: &mut Tally, before: Health, after: Health) {
    let new = |counter: fn(Health) -> u64| counter(after).wrapping_sub(counter(before));
    let (outliers, long_steps) = (
        new(|health| health.outliers),
        new(|health| health.long_steps),
    );
    if outliers > 0 {
        tally.warnings.push(format!(
            "{outliers} of {} rows have a reading far outside the model's range; they get a value, \
             but it may be poor. Check the columns' units, and --missing",
            tally.rows
        ));
    }
    if long_steps > 0 {
        tally.notes.push(format!(
            "steps in time so long that they were taken as gaps: {long_steps}"
        ));
    }
    if 2 * long_steps > tally.rows {
        tally
            .warnings
            .push("most steps are far longer than the horizon; check --time-unit".to_owned());
    }
    if new(|health| health.divergences) > 0 {
        tally
            .warnings
            .push("learning diverged, and the network started again".to_owned());
    }
}
