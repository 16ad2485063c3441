//! A model at work on a whole log.

use anyhow::{Result, ensure};

use super::{Format, Log, Model, Options, Progress};
use crate::predict::Session;

/// Rows between two reports of progress.
const PROGRESS_ROWS: u64 = 4096;

/// What [`Model::predict`] is asked to do.
#[derive(Clone, Debug, Default)]
pub struct PredictRequest {
    /// Whether to learn, and what to give.
    pub options: Options,
    /// Actions that are held from each row on, each as `COL=VALUE`.
    pub what_if: Vec<String>,
    /// How to read the log, where that differs from the model's own.
    pub format: Format,
}

/// A model's answers for each row of a log.
#[non_exhaustive]
pub struct Predictions {
    /// The name of each answer.
    pub names: Vec<String>,
    /// The answers of each row in the log's order, NaN where there is none.
    pub values: Vec<f32>,
    /// The time of each row, if the model's questions are about time.
    pub seconds: Option<Vec<f64>>,
    /// What may make the answers wrong.
    pub warnings: Vec<String>,
    /// The model afterwards, if it learned.
    pub learned: Option<Model>,
}

impl Predictions {
    /// The answer of this name for each row.
    pub fn column(&self, name: &str) -> Option<impl Iterator<Item = f32> + use<'_>> {
        let place = self.names.iter().position(|own| own == name)?;
        Some(
            self.values
                .chunks(self.names.len())
                .map(move |row| row[place]),
        )
    }
}

impl Model {
    /// The answers for each row of `log`, each from that row and those before it alone.
    pub fn predict(
        &self,
        log: &Log,
        request: &PredictRequest,
        progress: Progress,
    ) -> Result<Predictions> {
        let mut session = Session::new(&self.0, request.options)?;
        session.hold(&request.what_if)?;
        let mut rows = session.open(log.open()?, &request.format.checked()?)?;
        let length = match log {
            Log::Frame(frame) => frame.rows() as f64,
            Log::File(_) => f64::NAN,
        };
        let (names, mut values) = (session.names().to_vec(), Vec::new());
        let mut seconds = session.is_timed().then(Vec::new);
        let (mut done, mut last) = (0_u64, 0);
        while let Some(entry) = rows.next()? {
            (done, last) = (done + 1, entry.number);
            let is_due = done.is_multiple_of(PROGRESS_ROWS);
            ensure!(!is_due || progress(done as f64 / length), "stopped");
            if let Some(seconds) = &mut seconds {
                seconds.push(entry.seconds.unwrap_or(f64::NAN));
            }
            match session.step(&entry)? {
                Some(answers) => values.extend(answers),
                None => values.resize(values.len() + names.len(), f32::NAN),
            }
        }
        session.finish()?;
        // A log with its newest row first was read from its end.
        if last < done {
            values = values.rchunks(names.len()).flatten().copied().collect();
            seconds.iter_mut().for_each(|seconds| seconds.reverse());
        }
        Ok(Predictions {
            names,
            values,
            seconds,
            warnings: session.tally(&rows).warnings,
            learned: (request.options.learn.then(|| session.to_file().map(Self))).transpose()?,
        })
    }
}
