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
        let scored = known(rows.clone(), &task.outcomes());
        let least = LEAST_SCORED.max((LEAST_SCORED_HORIZONS * task.horizon()) as usize);
        (scored.len() >= least).then_some(Self { task, rows, scored })
    }

    /// Whether a gap lies within the slice.
    pub fn has_gaps(&self) -> bool {
        (self.rows.start..self.rows.end - 1).any(|row| self.task.step(row).is_none())
    }

    /// Lets the values of `reference` stand for what each gap hides. Otherwise the choice would be
    /// blind to the states before a gap, or would favour a model that reaches across it. A model's
    /// own values would not do: they would reward it for being flat.
    pub fn close_gaps(&mut self, reference: &Predictor) -> Result<()> {
        let values = self.predictions(reference, true)?;
        let within = self.rows.start..self.rows.end - 1;
        let outcomes = self.task.outcomes_with(|row| {
            let value = within.contains(&row).then(|| values(row));
            value.filter(|value| value.is_finite())
        });
        let scored = known(self.rows.clone(), &outcomes);
        if scored.len() >= LEAST_SCORED {
            self.scored = scored;
        }
        Ok(())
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

    /// The errors of a copy of `predictor`.
    pub fn errors(&self, predictor: &Predictor, learning: bool) -> Result<Errors> {
        Ok(self.errors_of(self.predictions(predictor, learning)?))
    }

    /// Each row's value by a copy of `predictor`, which first settles on some rows before the slice.
    fn predictions(
        &self,
        predictor: &Predictor,
        learning: bool,
    ) -> Result<impl Fn(usize) -> f32 + use<>> {
        let lead = ((10.0 * self.task.horizon()) as usize).min(self.rows.len());
        let first = self.rows.start - lead;
        let mut predictor = predictor.clone();
        predictor.set_learning(learning)?;
        let predictions = self.task.stream(&mut predictor, first..self.rows.end);
        Ok(move |row: usize| predictions[row - first])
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

/// Those of `rows` whose outcome is known, each with it.
fn known(rows: Range<usize>, outcomes: &[f32]) -> Vec<(usize, f32)> {
    let all = rows.map(|row| (row, outcomes[row]));
    all.filter(|(_, outcome)| outcome.is_finite()).collect()
}
