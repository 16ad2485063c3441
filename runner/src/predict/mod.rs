//! `tinytd predict`: a model's answers for each row of a log, as the rows arrive.

mod choices;
mod engine;
mod fleet;
#[cfg(test)]
mod fuzz;
mod held_actions;
mod live;
mod session;
mod warnings;

use std::io::{self, BufWriter, Stdout, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use clap::Args;

use self::live::Live;
pub use self::session::Options;
pub(crate) use self::session::{Session, Snapshot};
use crate::log::{self, Entry, Format, Rows, Source};
use crate::model_file::ModelFile;
use crate::output;

/// What is learned from a pipe is saved this often, in case the program is killed.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);

/// Print a model's answers for each row of a log, as CSV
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

    /// Answer for an --action that is held at this value from each row on. May be repeated. A cell
    /// is empty where the model's log cannot tell
    #[arg(long = "if", value_name = "COL=VALUE")]
    held: Vec<String>,

    /// Add a column for how far the world is from behaving as predicted; up to 1 is usual
    #[arg(long)]
    surprise: bool,

    /// Save the model with what it has learned: at the end, on Ctrl-C, and every 10 s from a pipe
    #[arg(short, long, value_name = "MODEL", requires = "learn")]
    output: Option<PathBuf>,

    #[command(flatten)]
    format: Format,
}

/// A session whose answers go to standard output, and whose model goes to a file.
struct Printer {
    session: Session,
    out: BufWriter<Stdout>,
    output: Option<PathBuf>,
    saved: Instant,
    has_news: bool,
}

impl PredictArgs {
    pub fn run(self) -> Result<()> {
        output::check_destinations(&self.output, [&self.model, &self.log])?;
        self.output
            .as_deref()
            .map_or(Ok(()), |path| output::Kind::Model.check(path))?;
        let options = Options {
            learn: self.learn,
            surprise: self.surprise,
        };
        let mut session = Session::new(&ModelFile::open(&self.model)?, options)?;
        session.hold(&self.held)?;
        let printer = Arc::new(Mutex::new(Printer {
            session,
            out: BufWriter::new(io::stdout()),
            output: self.output.clone(),
            saved: Instant::now(),
            has_news: false,
        }));
        let mut rows = self.open(&printer)?;
        for note in rows.take_notes() {
            output::say("note", note);
        }
        if self.output.is_some() {
            live::catch_signals()?;
        }
        print_all(&printer, &mut rows).map_err(|error| self.explain(error))?;

        let printer = &mut *lock(&printer);
        printer.save()?;
        let tally = printer.session.tally(&rows);
        tally.sentences().for_each(|note| output::say("note", note));
        for warning in &tally.warnings {
            output::say("warning", warning);
        }
        if live::is_stopped() {
            output::say(
                "note",
                "stopped before the log's end; what was learned is saved",
            );
        }
        Ok(())
    }

    fn open(&self, printer: &Arc<Mutex<Printer>>) -> Result<Rows> {
        let is_standard = self.log == Path::new("-");
        let is_special = |kind: std::fs::Metadata| !kind.is_file() && !kind.is_dir();
        let is_live = match is_standard {
            true => Source::open(&self.log)?.is_stream(),
            false => self.log.metadata().is_ok_and(is_special),
        };
        if !is_live {
            let source = Source::open(&self.log)?;
            return lock(printer).session.open(source, &self.format);
        }
        let waiting = Arc::clone(printer);
        let path = (!is_standard).then(|| self.log.clone());
        let name = match &path {
            Some(path) => path.display().to_string(),
            None => Source::open(&self.log)?.name,
        };
        let stream = Live::new(path, move || lock(&waiting).catch_up());
        let source = Source::stream(&name, stream);
        if source.is_keyboard() {
            output::say(
                "note",
                "reading rows from the keyboard; name a LOG, or end with Ctrl-D",
            );
        }
        // The stream borrows the printer while it is read.
        let (columns, purpose) = {
            let session = &lock(printer).session;
            (session.columns().clone(), session.purpose())
        };
        log::follow(source, &columns, &self.format, purpose)
    }

    fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let mut causes = error.chain().filter_map(|cause| cause.downcast_ref());
        let reader_left = causes.any(|cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe);
        match &self.output {
            Some(path) if reader_left => anyhow!(
                "the output was closed before the log's end, so {} was not saved",
                path.display()
            ),
            _ => error,
        }
    }
}

fn lock(printer: &Mutex<Printer>) -> MutexGuard<'_, Printer> {
    printer.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints a line for each row, until the log ends or a signal comes.
fn print_all(printer: &Mutex<Printer>, rows: &mut Rows) -> Result<()> {
    let mut print = || {
        lock(printer).header()?;
        while !live::is_stopped() {
            let Some(entry) = rows.next()? else {
                lock(printer).session.finish()?;
                break;
            };
            lock(printer).row(&entry)?;
        }
        Ok(lock(printer).out.flush()?)
    };
    // Ctrl-C also ends the programs on either side of a pipe.
    print().or_else(|error| live::is_stopped().then_some(()).ok_or(error))
}

impl Printer {
    fn header(&mut self) -> io::Result<()> {
        let time = if self.session.is_timed() {
            "seconds,"
        } else {
            ""
        };
        writeln!(self.out, "row,{time}{}", self.session.names().join(","))
    }

    fn row(&mut self, entry: &Entry<'_>) -> Result<()> {
        let (out, count) = (&mut self.out, self.session.names().len());
        write!(out, "{}", entry.number)?;
        match entry.seconds {
            _ if !self.session.is_timed() => {}
            Some(seconds) => write!(out, ",{seconds}")?,
            None => out.write_all(b",")?,
        }
        self.has_news = true;
        self.session.step(entry)?;
        for place in 0..count {
            match (self.session.latest().get(place), self.session.choices()) {
                (Some(&value), Some(it)) if it.place == place => write!(out, ",{}", it.cell(value)),
                (Some(value), _) if !value.is_nan() => write!(out, ",{value}"),
                _ => out.write_all(b","),
            }?;
        }
        Ok(out.write_all(b"\n")?)
    }

    /// Sends on the answers so far, and saves the model if that is due.
    fn catch_up(&mut self) -> io::Result<()> {
        self.out.flush()?;
        if self.has_news && self.saved.elapsed() >= SAVE_INTERVAL {
            self.save()
                .map_err(|error| io::Error::other(format!("{error:#}")))?;
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        if let Some(path) = &self.output {
            self.session.to_file()?.save(path)?;
        }
        (self.saved, self.has_news) = (Instant::now(), false);
        Ok(())
    }
}
