//! The trial behind the verdict: fit on the early rows alone, and predict the late ones.

use anyhow::Result;
use indicatif::ProgressBar;

use super::baselines;
use super::scores::{Forecasts, Method};
use crate::heap::Predictor;
use crate::task::Task;
use crate::train::{self, Options};

/// The predictor runs over at most this many rows before the held-out ones, so that it meets them
/// with its history filled, as on a device that was never switched off.
const RUN_UP: usize = 200_000;

#[derive(Default)]
pub(super) struct Trial {
    /// Empty if the training or the held-out rows have no known outcome.
    pub forecasts: Forecasts,
    /// The predictor's validation error against its passes over the training rows.
    pub curve: Vec<(f64, f64)>,
    /// Times that the predictor diverged while it went on learning.
    pub divergences: u64,
    /// Rows with a reading far outside the training rows' range.
    pub strange_rows: u64,
}

/// How many of a log's `rows` are trained on: the first 70%.
pub(super) fn training_rows(rows: usize) -> usize {
    rows * 7 / 10
}

impl Trial {
    /// Runs the trial on the rows of `whole`, and moves `progress` on by 100 if it trains.
    pub fn run(whole: &Task<'_>, options: Options, progress: &ProgressBar) -> Result<Self> {
        let split = training_rows(whole.rows());
        let outcomes = whole.outcomes();
        let rows: Vec<usize> = (split..whole.rows())
            .filter(|&row| outcomes[row].is_finite())
            .collect();
        if rows.is_empty() {
            return Ok(Self::default());
        }
        let training = whole.first(split);
        let baselines = baselines::forecasts(&training, whole, &rows);
        if baselines.is_empty() {
            return Ok(Self::default());
        }

        let trained = train::train(&training, options, progress)?;
        let (mut frozen, mut learning) = (trained.predictor.clone(), trained.predictor);
        frozen.set_learning(false)?;
        let start = split.saturating_sub(RUN_UP);
        let predict = |predictor: &mut Predictor| -> Vec<f32> {
            let values = whole.stream(predictor, start..whole.rows());
            // `min` turns the NaN of a diverged predictor into an error that loses to anything.
            rows.iter()
                .map(|&row| values[row - start].min(f32::MAX))
                .collect()
        };
        let values = rayon::join(|| predict(&mut frozen), || predict(&mut learning));
        let mut methods = vec![(Method::Frozen, values.0), (Method::Learning, values.1)];
        methods.extend(baselines);

        let steps = rows.iter().filter_map(|&row| whole.step(row));
        Ok(Self {
            forecasts: Forecasts {
                horizons: steps.map(|step| 1.0 - f64::from(step.discount)).sum(),
                outcomes: rows.iter().map(|&row| f64::from(outcomes[row])).collect(),
                rows,
                methods,
            },
            curve: trained.curve,
            divergences: learning.health().divergences,
            strange_rows: frozen.health().outliers,
        })
    }
}
