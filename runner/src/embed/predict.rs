//! A model at work on a whole log.

use anyhow::{Result, ensure};

use super::{Log, Model, Progress, parse, table};
use crate::dataset::{Event, Link, Row};
use crate::log::{Entry, Format, Tally};
use crate::predict::{Options, Session};

/// Rows between two reports of progress.
const PROGRESS_ROWS: u64 = 4096;

/// What `predict` prints.
pub struct Predictions {
    /// The name of each answer.
    pub names: Vec<String>,
    /// The answers of each row in turn, NaN where there is none.
    pub values: Vec<f32>,
    /// The time of each row, if the model's questions are about time.
    pub seconds: Option<Vec<f64>>,
    /// What may make the answers wrong.
    pub warnings: Vec<String>,
    /// The model afterwards, if it learned.
    pub learned: Option<Model>,
}

impl Model {
    /// `tinytd predict`, with the `flags` that say how to read the log.
    pub fn predict(
        &self,
        log: &Log,
        learn: bool,
        surprise: bool,
        flags: &[String],
        progress: Progress,
    ) -> Result<Predictions> {
        let mut format: Format = parse(flags)?;
        let mut session = Session::new(&self.0, Options { learn, surprise })?;
        let (mut length, mut plain) = (f64::NAN, None);
        if let Log::Table(table) = log {
            table::describe(&mut format);
            length = table.rows()? as f64;
            plain = table
                .plain_readings(session.columns())
                .filter(|_| flags.is_empty());
        }
        let (names, mut values) = (session.names().to_vec(), Vec::new());
        let mut seconds = session.is_timed().then(Vec::new);
        let mut step = |session: &mut Session, entry: &Entry<'_>| {
            let is_due = entry.number.is_multiple_of(PROGRESS_ROWS);
            ensure!(!is_due || progress(entry.number as f64 / length), "stopped");
            if let Some(seconds) = &mut seconds {
                seconds.push(entry.seconds.unwrap_or(f64::NAN));
            }
            match session.step(entry)? {
                Some(answers) => values.extend(answers),
                None => values.resize(values.len() + names.len(), f32::NAN),
            }
            Ok(())
        };

        let mut tally = Tally::default();
        if let Some(readings) = plain {
            for (place, readings) in (0..).zip(readings.chunks(session.columns().readings.len())) {
                step(&mut session, &plain_entry(readings, place))?;
            }
            tally.rows = length as u64;
            session.add_to(&mut tally);
        } else if length != 0.0 {
            let mut rows = session.open(log.open()?, &format)?;
            while let Some(entry) = rows.next()? {
                step(&mut session, &entry)?;
            }
            session.finish()?;
            tally = session.tally(&rows);
        }
        Ok(Predictions {
            names,
            values,
            seconds,
            warnings: tally.warnings,
            learned: learn.then(|| session.to_file().map(Self)).transpose()?,
        })
    }
}

/// A row of a log that has no time, reward, flags or series.
pub(super) fn plain_entry(readings: &[f32], place: u64) -> Entry<'_> {
    let event = Event {
        ticks: 0,
        reward: 0.0,
        ratio: 1.0,
        link: Link::Continues,
    };
    Entry {
        row: Row { readings, event },
        after_gap: false,
        number: place + 1,
        seconds: None,
        time: 0,
        series: 0,
        place,
    }
}
