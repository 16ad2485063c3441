//! Held-out errors, with intervals.

use serde::{Serialize, Serializer};

use super::bootstrap::{Bootstrap, Interval};
use crate::stats;

/// A gain smaller than this share of the error does not pay for a more complex method.
const WORTHWHILE: f64 = 0.01;

/// A way to predict. The baselines come simplest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Method {
    Frozen,
    Learning,
    Mean,
    Persistence,
    Ridge,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Frozen => "tinytd, frozen",
            Self::Learning => "tinytd, still learning",
            Self::Mean => "the mean",
            Self::Persistence => "persistence",
            Self::Ridge => "ridge regression",
        }
    }

    pub fn is_baseline(self) -> bool {
        !matches!(self, Self::Frozen | Self::Learning)
    }
}

/// What each method predicted on the held-out rows that can be scored, and what happened.
#[derive(Default)]
pub(super) struct Forecasts {
    /// The rows' places in the log.
    pub rows: Vec<usize>,
    /// Their realised returns.
    pub outcomes: Vec<f64>,
    /// How many horizons they span.
    pub horizons: f64,
    pub methods: Vec<(Method, Vec<f32>)>,
}

/// One method's held-out error.
#[derive(Debug, Serialize)]
pub(super) struct Score {
    #[serde(skip)]
    pub method: Method,
    pub rmse: f64,
    pub interval: Option<Interval>,
    /// For the predictor: its error minus the best baseline's, paired resample by resample.
    #[serde(
        skip_serializing_if = "Option::is_none",
        rename = "minus_best_baseline"
    )]
    pub excess: Option<Interval>,
    /// Errors that differ by less than this differ by the rounding of predictions to f32.
    #[serde(skip)]
    resolution: f64,
}

impl Score {
    /// Whether this error is lower than `other` by enough to matter.
    pub fn is_clearly_below(&self, other: &Self) -> bool {
        self.rmse < other.rmse - (WORTHWHILE * other.rmse).max(self.resolution)
    }
}

#[derive(Debug, Serialize)]
pub(super) struct Scores {
    #[serde(rename = "scored_rows")]
    pub rows: usize,
    pub horizons: f64,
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
            all.push(Score {
                method: *method,
                rmse: (squares.clone().sum::<f64>() / rows as f64).sqrt(),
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
