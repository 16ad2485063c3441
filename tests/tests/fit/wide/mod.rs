//! The studies of `docs/accuracy.md`, on ten logs from eight fields. Each prints its table.

mod ahead;
mod benchmark;
mod events;
mod picture;
mod questions;
mod started;
mod surprise;

use std::fs;
use std::ops::Range;

use serde_json::Value;
use tinytd_tests::real_log;

use crate::support::{Fit, column, mean, training_part};

/// One log, and what the manifest says of it.
struct Log {
    name: String,
    text: String,
    signal: String,
    gamma: f64,
    entry: Value,
}

fn logs() -> Vec<Log> {
    let read = |name: &str| fs::read_to_string(real_log("wide").join(name)).unwrap();
    let manifest: Vec<Value> = serde_json::from_str(&read("manifest.json")).unwrap();
    assert_eq!(manifest.len(), 10);
    let log = |entry: Value| {
        let name = entry["name"].as_str().unwrap().to_owned();
        Log {
            text: read(&format!("{name}.csv")),
            signal: entry["signal"].as_str().unwrap().to_owned(),
            gamma: entry["gamma"].as_f64().unwrap(),
            name,
            entry,
        }
    };
    manifest.into_iter().map(log).collect()
}

impl Log {
    /// The flags of the manifest's question.
    fn question(&self) -> String {
        format!("--signal {} --gamma {}", self.signal, self.gamma)
    }

    /// Fits the first 70% of the rows, with the length of a day if the manifest gives one.
    fn fit(&self, flags: &str) -> Fit {
        let day = self.entry["period_rows"].as_u64();
        let period = day.map_or(String::new(), |rows| format!(" --period {rows}"));
        Fit::new(&training_part(&self.text), &format!("{flags}{period}"))
    }
}

/// What `predict` prints for `log` while it goes on learning.
fn predictions(fit: &Fit, log: &str) -> String {
    fit.folder.write("new.csv", log);
    (fit.folder).run(&[
        "predict",
        "model.tinytd",
        "new.csv",
        "--learn",
        "--surprise",
    ])
}

/// What came after each row of a log, and the rows that are scored.
struct Truth {
    outcomes: Vec<f64>,
    rows: Range<usize>,
    /// Persistence's RMSE, which is the unit of every score.
    unit: f64,
}

impl Truth {
    fn of(log: &Log, signal: &str, gamma: f64) -> Self {
        let signal = column(&log.text, signal);
        let mut outcomes = signal.clone();
        for row in (0..signal.len() - 1).rev() {
            outcomes[row] = (1.0 - gamma) * signal[row + 1] + gamma * outcomes[row + 1];
        }
        // Later rows have over 1% of their weight past the end.
        let end = signal.len() - 0.01_f64.log(gamma).ceil() as usize;
        let mut truth = Self {
            outcomes,
            rows: signal.len() * 7 / 10..end,
            unit: 1.0,
        };
        truth.unit = truth.score(&signal);
        truth
    }

    /// The mean over the scored rows of a function of the row and its outcome.
    fn mean(&self, of: impl Fn(usize, f64) -> f64) -> f64 {
        mean(self.rows.clone().map(|row| of(row, self.outcomes[row])))
    }

    /// The RMSE of `answers` over that of persistence.
    fn score(&self, answers: &[f64]) -> f64 {
        assert_eq!(answers.len(), self.outcomes.len());
        self.mean(|row, outcome| (answers[row] - outcome).powi(2))
            .sqrt()
            / self.unit
    }
}

fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(f64::ln)).exp()
}
