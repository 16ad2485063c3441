//! Broken lines in one input.

use tinytd::pipeline::{Feature, Horizon};

use super::plan::feature;
use crate::task::Task;

/// The pieces of a broken line. An input with up to `MOST_LEVELS` values has a knot at each.
const PIECES: usize = 8;
const MOST_LEVELS: usize = 32;
/// Rows on which knots are placed.
const SAMPLE: usize = 20_000;
/// Two knots nearer than this share of their range are one.
const NEAREST: f32 = 0.01;

/// A feature that is 1 where an input's level is `centre`, and falls away with the slope `gain`.
pub(super) fn tent(input: usize, centre: f32, gain: f32) -> Feature {
    Feature {
        centre,
        gain,
        ..feature(Feature::TENT, input, 0.0)
    }
}

/// An input's values on some rows, in order and in spreads from its centre.
pub(super) struct Knots<'a> {
    task: &'a Task<'a>,
    input: usize,
    values: Vec<f32>,
}

impl<'a> Knots<'a> {
    /// Of the rows on which the test of some window of that input does not hold, or all if it has none.
    pub fn of(task: &'a Task<'a>, input: usize) -> Self {
        let scaling = &task.inputs[input];
        let is_test = |horizon: &&Horizon| horizon.tests() && horizon.input as usize == input;
        let tests: Vec<&Horizon> = task.horizons.iter().filter(is_test).collect();
        let is_asked = task
            .heads
            .iter()
            .enumerate()
            .any(|(index, head)| !head.waits() && task.subject(index) == Some(input));
        let matters = |&reading: &f32| {
            is_asked || tests.is_empty() || tests.iter().any(|test| !test.holds(reading))
        };
        let rows = task.rows().step_by(task.len().div_ceil(SAMPLE) | 1);
        let readings = (rows.filter(|&row| task.is_usable(row)))
            .map(|row| task.dataset.row(row).readings[input]);
        let thresholds = tests.iter().map(|test| test.threshold);
        let thresholds =
            thresholds.filter(|limit| (scaling.familiar[0]..=scaling.familiar[1]).contains(limit));
        let mut values: Vec<f32> = (readings.filter(matters).chain(thresholds))
            .map(|reading| (reading - scaling.centre) / scaling.spread)
            .filter(|value| value.is_finite())
            .collect();
        values.sort_by(f32::total_cmp);
        Self {
            task,
            input,
            values,
        }
    }

    /// Its distinct values, if they are few.
    fn levels(&self) -> Option<Vec<f32>> {
        let mut levels = self.values.clone();
        levels.dedup();
        (1..=MOST_LEVELS.min(self.values.len() / 2))
            .contains(&levels.len())
            .then_some(levels)
    }

    /// Whether it has more values than a switch has.
    pub fn varies(&self) -> bool {
        self.levels().is_none_or(|levels| levels.len() > 2)
    }

    pub fn is_discrete(&self) -> bool {
        self.levels().is_some()
    }

    fn quantiles(&self) -> impl Iterator<Item = f32> {
        let last = self.values.len().saturating_sub(1);
        (0..=PIECES).filter_map(move |knot| self.values.get(knot * last / PIECES).copied())
    }

    fn grid(&self) -> impl Iterator<Item = f32> {
        let ends = self.values.first().zip(self.values.last());
        (0..=PIECES).filter_map(move |knot| {
            ends.map(|(low, high)| low + (high - low) * knot as f32 / PIECES as f32)
        })
    }

    /// Ramps that each cover as many rows. An input that has not varied gets some for when it does.
    pub fn by_rows(&self) -> Vec<Feature> {
        self.ramps(match self.levels() {
            _ if self.task.inputs[self.input].spread == 0.0 => vec![-1.5, -0.5, 0.5, 1.5],
            Some(levels) => levels,
            None => self.quantiles().collect(),
        })
    }

    /// If its values are few, a tent for each that is zero at the others.
    pub fn tents(&self) -> Vec<Feature> {
        let levels = self.levels().unwrap_or_default();
        let gaps = levels.windows(2).map(|pair| pair[1] - pair[0]);
        let reach = gaps.fold(1.0, f32::min).max(1e-6);
        let at = |&level: &f32| tent(self.input, level, reach.recip());
        levels.iter().map(at).collect()
    }

    /// Ramps of equal width.
    pub fn by_value(&self) -> Vec<Feature> {
        self.ramps(self.grid().collect())
    }

    /// Ramps with the knots of both.
    pub fn fine(&self) -> Vec<Feature> {
        let mut knots: Vec<f32> = self.grid().collect();
        let (Some(low), Some(high), false) = (knots.first(), knots.last(), self.is_discrete())
        else {
            return self.by_rows();
        };
        let nearest = NEAREST * (high - low);
        for knot in self.quantiles() {
            if knots.iter().all(|known| (known - knot).abs() > nearest) {
                knots.push(knot);
            }
        }
        knots.sort_by(f32::total_cmp);
        self.ramps(knots)
    }

    /// A broken line through `knots`. With two, that is the level itself, and there is none.
    fn ramps(&self, mut knots: Vec<f32>) -> Vec<Feature> {
        knots.dedup();
        let ramp = |pair: &[f32]| Feature {
            centre: 0.5 * (pair[0] + pair[1]),
            gain: 2.0 / (pair[1] - pair[0]).max(1e-6),
            ..feature(Feature::RAMP, self.input, 0.0)
        };
        let is_bent = knots.len() > 2 && self.task.inputs[self.input].turn == 0.0;
        knots.windows(2).filter(|_| is_bent).map(ramp).collect()
    }
}
