//! Held-out errors, with intervals.

use serde::{Serialize, Serializer};

use super::bootstrap::{Bootstrap, Interval};
use crate::stats;
use crate::train::Baseline;

/// A gain smaller than this share of the error does not pay for a more complex method.
const WORTHWHILE: f64 = 0.01;

/// A way to predict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Method {
    Frozen,
    Learning,
    #[serde(untagged)]
    Baseline(Baseline),
}

impl Method {
    pub fn is_baseline(self) -> bool {
        matches!(self, Self::Baseline(_))
    }
}

/// What each method gave for one answer on the held-out rows that can be scored, and what happened.
#[derive(Default)]
pub(super) struct Forecasts {
    /// The rows' places in the dataset.
    pub rows: Vec<usize>,
    /// Their realised returns.
    pub outcomes: Vec<f64>,
    /// How many horizons they span.
    pub horizons: f64,
    /// For a window, how often its event began.
    pub events: Option<usize>,
    pub is_chance: bool,
    /// The simplest baseline comes first.
    pub methods: Vec<(Method, Vec<f32>)>,
    /// The intervals of the model that went on learning, if it has any.
    pub intervals: Vec<[f32; 2]>,
}

impl Forecasts {
    /// Takes a method's `answers` to every row of the log. Where it gave none, its last stands.
    pub fn add(&mut self, method: Method, answers: &[f32]) {
        let given = self.rows.iter().map(|&row| answers[row]);
        let Some(mut last) = given.clone().find(|answer| answer.is_finite()) else {
            return;
        };
        let standing = given.map(|answer| {
            last = if answer.is_finite() { answer } else { last };
            last
        });
        self.methods.push((method, standing.collect()));
    }

    /// The share of outcomes that lay within their intervals.
    fn coverage(&self) -> Option<f64> {
        // An outcome is a sum in which each row of a horizon has been rounded.
        let rows = self.outcomes.len() as f64 / self.horizons.max(1.0);
        let rounding = f64::from(f32::EPSILON) * rows.max(1.0);
        let pairs = self.intervals.iter().zip(&self.outcomes);
        let held = pairs.filter(|&(&ends, &outcome)| {
            let ([low, high], slack) = (ends.map(f64::from), rounding * outcome.abs());
            (low - slack..=high + slack).contains(&outcome)
        });
        (!self.intervals.is_empty()).then(|| held.count() as f64 / self.intervals.len() as f64)
    }
}

/// One method's held-out error.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Score {
    #[serde(skip)]
    pub method: Method,
    pub rmse: f64,
    /// For a chance, the square of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brier: Option<f64>,
    pub interval: Option<Interval>,
    /// For the predictor: its error minus the best baseline's, paired resample by resample.
    #[serde(
        skip_serializing_if = "Option::is_none",
        rename = "minus_best_baseline"
    )]
    pub excess: Option<Interval>,
    /// The geometric mean of its errors over stretches of the rows, in which quiet ones count as
    /// much as wild ones.
    #[serde(skip)]
    pub typical: f64,
    /// Errors that differ by less than this differ by the rounding of predictions to f32.
    #[serde(skip)]
    resolution: f64,
}

impl Score {
    pub fn name(&self) -> &'static str {
        match self.method {
            Method::Frozen => "tinytd, frozen",
            Method::Learning => "tinytd, still learning",
            Method::Baseline(Baseline::Mean) if self.brier.is_some() => "the base rate",
            Method::Baseline(baseline) => baseline.name(),
        }
    }

    /// What people are shown: the Brier score of a chance, and otherwise the RMSE.
    pub fn figure(&self) -> f64 {
        self.brier.unwrap_or(self.rmse)
    }

    /// Whether this error is lower than `other` by enough to matter.
    pub fn is_clearly_below(&self, other: &Self) -> bool {
        self.rmse < other.rmse - (WORTHWHILE * other.rmse).max(self.resolution)
    }
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Scores {
    #[serde(rename = "scored_rows")]
    pub rows: usize,
    pub horizons: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<usize>,
    /// The share of outcomes within the intervals of the model that went on learning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<f64>,
    /// The outcomes' standard deviation: the error of the best constant in hindsight.
    #[serde(skip)]
    pub spread: f64,
    #[serde(rename = "errors", serialize_with = "by_method")]
    pub all: Vec<Score>,
}

impl Scores {
    pub fn of(forecasts: &Forecasts, seed: u64) -> Self {
        let rows = forecasts.outcomes.len();
        let bootstrap = Bootstrap::new(rows, forecasts.horizons, seed);
        let mut all = Vec::new();
        let mut resampled = Vec::new();
        for (method, predictions) in &forecasts.methods {
            let pairs = predictions.iter().zip(&forecasts.outcomes);
            let squares = pairs.map(|(&value, outcome)| (f64::from(value) - outcome).powi(2));
            let size: f64 = predictions
                .iter()
                .map(|&value| f64::from(value.abs()))
                .sum();
            let mean_square = squares.clone().sum::<f64>() / rows as f64;
            all.push(Score {
                method: *method,
                rmse: mean_square.sqrt(),
                brier: forecasts.is_chance.then_some(mean_square),
                typical: typical(squares.clone(), rows, mean_square),
                interval: None,
                excess: None,
                resolution: f64::from(f32::EPSILON) * size / rows as f64,
            });
            if let Some(bootstrap) = &bootstrap {
                resampled.push(
                    bootstrap
                        .means(squares)
                        .into_iter()
                        .map(f64::sqrt)
                        .collect(),
                );
            }
        }
        if let Some(bootstrap) = &bootstrap {
            add_intervals(&mut all, &resampled, bootstrap);
        }
        Self {
            rows,
            horizons: forecasts.horizons,
            events: forecasts.events,
            coverage: forecasts.coverage(),
            spread: stats::deviation(&forecasts.outcomes),
            all,
        }
    }

    pub fn get(&self, method: Method) -> Option<&Score> {
        self.all.iter().find(|score| score.method == method)
    }

    /// The simplest baseline that no other clearly beats.
    pub fn best_baseline(&self) -> Option<&Score> {
        let baselines = || self.all.iter().filter(|score| score.method.is_baseline());
        baselines().find(|score| !baselines().any(|other| other.is_clearly_below(score)))
    }
}

fn typical(mut squares: impl Iterator<Item = f64>, rows: usize, mean_square: f64) -> f64 {
    const STRETCHES: usize = 12;
    /// Keeps a stretch with no error at all from deciding alone.
    const FLOOR: f64 = 1e-5;
    let length = rows.div_ceil(STRETCHES).max(1);
    let mut stretch = |_| squares.by_ref().take(length).sum::<f64>() / length as f64;
    let logs = (0..rows.div_ceil(length)).map(|at| libm::log(stretch(at) + FLOOR * mean_square));
    libm::exp(0.5 * stats::mean(&logs.collect::<Vec<_>>()))
}

/// Fills in the intervals, given each method's error in each resample.
fn add_intervals(scores: &mut [Score], resampled: &[Vec<f64>], bootstrap: &Bootstrap) {
    // The best baseline is found again in each resample, so that beating it means beating them all.
    let mut best = f64::INFINITY;
    let mut best_resampled = vec![f64::INFINITY; resampled.first().map_or(0, Vec::len)];
    for (score, errors) in scores.iter().zip(resampled) {
        if score.method.is_baseline() {
            best = best.min(score.rmse);
            for (least, &error) in best_resampled.iter_mut().zip(errors) {
                *least = least.min(error);
            }
        }
    }
    for (score, errors) in scores.iter_mut().zip(resampled) {
        let Interval { low, high } = bootstrap.interval(score.rmse, errors.iter().copied());
        score.interval = Some(Interval {
            low: low.max(0.0),
            high,
        });
        if !score.method.is_baseline() {
            let excess = errors
                .iter()
                .zip(&best_resampled)
                .map(|(error, best)| error - best);
            score.excess = Some(bootstrap.interval(score.rmse - best, excess));
        }
    }
}

fn by_method<S: Serializer>(scores: &[Score], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(scores.iter().map(|score| (score.method, score)))
}
