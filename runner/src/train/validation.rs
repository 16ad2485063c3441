//! The last rows of a task, on which settings are compared.

use std::ops::Range;

use anyhow::Result;

use crate::heap::Predictor;
use crate::stats;
use crate::task::Task;

/// The slice is a quarter of the rows, or what a long log can spare.
const MOST_READINGS: usize = 400_000;
const LEAST_HORIZONS: f64 = 50.0;
/// With fewer scored rows or horizons than these, a choice would be worse than the defaults.
const LEAST_SCORED: usize = 16;
const LEAST_SCORED_HORIZONS: f64 = 4.0;
/// Errors are kept for this many parts of the slice, whose spread shows how far to trust them.
const PARTS: usize = 8;

pub(super) struct Validation<'a> {
    task: &'a Task<'a>,
    rows: Range<usize>,
    /// The rows that can be scored, and their outcomes.
    scored: Vec<(usize, f32)>,
}

/// The mean squared error over each part of the slice.
#[derive(Clone, Copy)]
pub(super) struct Errors(pub [f64; PARTS]);

impl Errors {
    pub fn rmse(&self) -> f64 {
        stats::mean(&self.0).sqrt()
    }

    /// By how many standard errors these are below `other`.
    pub fn lead_over(&self, other: &Self) -> f64 {
        let gains: Vec<f64> = other
            .0
            .iter()
            .zip(self.0)
            .map(|(other, own)| other - own)
            .collect();
        stats::mean(&gains) / stats::standard_error(&gains)
    }

    /// A cautious estimate of the RMSE's typical ratio to `other`'s: the geometric mean over the
    /// parts, in which a quiet part counts as much as a wild one, plus its uncertainty.
    pub fn cautious_ratio(&self, other: &Self) -> f64 {
        let floor = 1e-6 * stats::mean(&other.0) + f64::MIN_POSITIVE;
        let logs: Vec<f64> = self
            .0
            .iter()
            .zip(other.0)
            .map(|(own, other)| libm::log((own + floor) / (other + floor)))
            .collect();
        libm::exp(0.5 * (stats::mean(&logs) + 1.5 * stats::standard_error(&logs)))
    }
}

impl<'a> Validation<'a> {
    /// None if too few of the last rows have a known outcome.
    pub fn of(task: &'a Task<'a>) -> Option<Self> {
        let enough = (MOST_READINGS / task.dataset.columns().max(20))
            .max((LEAST_HORIZONS * task.horizon()) as usize);
        let rows = task.rows() - enough.min(task.rows() / 4)..task.rows();
        let outcomes = task.outcomes();
        let scored = rows.clone().map(|row| (row, outcomes[row]));
        let scored: Vec<_> = scored.filter(|(_, outcome)| outcome.is_finite()).collect();
        let least = LEAST_SCORED.max((LEAST_SCORED_HORIZONS * task.horizon()) as usize);
        (scored.len() >= least).then_some(Self { task, rows, scored })
    }

    /// The rows before the slice.
    pub fn start(&self) -> usize {
        self.rows.start
    }

    /// The error of the better of the best constant and persistence.
    pub fn spread(&self) -> f64 {
        let outcomes: Vec<f64> = self
            .scored
            .iter()
            .map(|&(_, outcome)| outcome.into())
            .collect();
        let persistence = self
            .persistence()
            .map_or(f64::INFINITY, |errors| errors.rmse());
        stats::deviation(&outcomes).min(persistence)
    }

    /// The errors of a copy of `predictor`, which first settles on some rows before the slice.
    pub fn errors(&self, predictor: &Predictor, learning: bool) -> Result<Errors> {
        let lead = ((10.0 * self.task.horizon()) as usize).min(self.rows.len());
        let first = self.rows.start - lead;
        let mut predictor = predictor.clone();
        predictor.set_learning(learning)?;
        let predictions = self.task.stream(&mut predictor, first..self.rows.end);
        Ok(self.errors_of(|row| predictions[row - first]))
    }

    /// The errors of persistence, if the question has it.
    pub fn persistence(&self) -> Option<Errors> {
        self.task.signal(0)?;
        Some(self.errors_of(|row| self.task.signal(row).unwrap_or(f32::NAN)))
    }

    fn errors_of(&self, prediction: impl Fn(usize) -> f32) -> Errors {
        let edge = |part: usize| part * self.scored.len() / PARTS;
        Errors(std::array::from_fn(|part| {
            let rows = self.scored[edge(part)..edge(part + 1)].iter();
            stats::root_mean_square(
                rows.map(|&(row, outcome)| f64::from(prediction(row)) - f64::from(outcome)),
            )
            .powi(2)
        }))
    }
}
