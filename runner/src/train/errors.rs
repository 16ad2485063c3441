//! Compares two sets of answers block by block, so that a lucky stretch does not decide.

use super::targets::Targets;
use crate::stats;

/// The scored rows are cut into this many blocks, or fewer so that each spans some horizons.
const BLOCKS: usize = 20;
const HORIZONS_PER_BLOCK: f64 = 3.0;
/// A change is made if it lowers the squared error by this share, and as a rule by so many standard errors.
const LEAST_GAIN: f64 = 0.005;
pub(super) const STANDARD_ERRORS: f64 = 2.0;
/// A tie leaves no room for a loss of this share.
const MOST_LOSS: f64 = 0.03;

/// The rows that are scored, and how many make a block.
pub(super) struct Blocks {
    rows: Vec<usize>,
    length: usize,
}

/// The sums of squared errors, as `[head][block]`.
pub(super) struct Errors(Vec<Vec<f64>>);

impl Blocks {
    /// Of those `rows` for which any of the `outcomes` is known. `horizon` is the longest, in rows.
    pub fn new(rows: impl Iterator<Item = usize>, outcomes: &Targets, horizon: f64) -> Self {
        let is_known = |&row: &usize| outcomes.heads().any(|y| y[row].is_finite());
        let rows: Vec<usize> = rows.filter(is_known).collect();
        Self {
            length: (rows.len().div_ceil(BLOCKS)).max((HORIZONS_PER_BLOCK * horizon) as usize),
            rows,
        }
    }

    /// Whether there are enough to tell two sets of answers apart.
    pub fn suffice(&self) -> bool {
        self.rows.len() >= 3 * self.length
    }

    /// How far what was `said` lies from what `came`.
    pub fn errors(&self, said: &Targets, came: &Targets) -> Errors {
        let errors = said.heads().zip(came.heads()).map(|(said, came)| {
            let square = |&row: &usize| f64::from(said[row] - came[row]).powi(2);
            let sum = |block: &[usize]| block.iter().map(square).filter(|x| x.is_finite()).sum();
            self.rows.chunks(self.length).map(sum).collect()
        });
        Errors(errors.collect())
    }
}

impl Errors {
    /// The share of `other`'s squared error that it saves, in the mean over heads, if that is
    /// more than so many `standard_errors`.
    pub fn gain_over(&self, other: &Self, standard_errors: f64) -> Option<f64> {
        let gains = self.gains(other);
        let (gain, error) = (stats::mean(&gains), stats::standard_error(&gains));
        (gain > LEAST_GAIN && gain > standard_errors * error).then_some(gain)
    }

    /// Whether it loses less to `other` than would be worth a change, and beyond doubt not much more.
    pub fn ties_with(&self, other: &Self) -> bool {
        let gains = self.gains(other);
        let (gain, error) = (stats::mean(&gains), stats::standard_error(&gains));
        gain > -LEAST_GAIN && gain - STANDARD_ERRORS * error > -MOST_LOSS
    }

    /// The share that it saves in each block.
    fn gains(&self, other: &Self) -> Vec<f64> {
        let mut gains = vec![0.0; self.0[0].len()];
        for (own, others) in self.0.iter().zip(&other.0) {
            let scale = stats::mean(others).max(1e-12) * self.0.len() as f64;
            for (gain, (own, other)) in gains.iter_mut().zip(own.iter().zip(others)) {
                *gain += (other - own) / scale;
            }
        }
        gains
    }
}
