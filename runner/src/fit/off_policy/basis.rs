//! A small set of features of the logged states, in which a value function is solved for.

use crate::dataset::Dataset;

/// The cost of the estimate grows with the square of this.
const MOST_FEATURES: usize = 96;
/// With fewer transitions than this to a feature, the fit absorbs the noise that the interval needs.
const TRANSITIONS_PER_FEATURE: usize = 40;
/// Pieces of the broken line for an input with too many levels to give each its own feature.
const PIECES: usize = 8;
/// Knots are placed on at most this many states.
const SAMPLE: usize = 20_000;

/// The logged states: each row's readings, and the predictor's value of it.
#[derive(Clone, Copy)]
pub(crate) struct States<'a> {
    pub data: &'a Dataset,
    /// NaN for a row that is not a state, because readings are missing.
    pub values: &'a [f32],
}

impl States<'_> {
    /// The rows that are states.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(|&row| self.values[row].is_finite())
    }

    /// Input 0 is the predictor's value, and the readings follow.
    fn input(&self, row: usize, input: usize) -> f64 {
        f64::from(match input.checked_sub(1) {
            Some(column) => self.data.row(row).readings[column],
            None => self.values[row],
        })
    }
}

/// A feature that climbs from 0 to 1 as one input goes from `low` to `high`.
struct Ramp {
    input: usize,
    low: f64,
    high: f64,
}

/// A constant, and a broken line in each input.
///
/// A flag or a state number gets a knot at every level, which makes small finite problems exact.
/// The predictor's value is an input too, and brings in what the network found of the inputs'
/// interactions and history.
pub(super) struct Basis(Vec<Ramp>);

impl Basis {
    /// Places knots on `rows`, the states from which a transition was logged.
    pub fn new(states: States<'_>, rows: &[usize]) -> Self {
        let mut budget = (rows.len() / TRANSITIONS_PER_FEATURE).min(MOST_FEATURES);
        let stride = rows.len().div_ceil(SAMPLE).max(1);
        let sample = |input| -> Vec<f64> {
            // The offset within each stride varies, so that a periodic log shows all its phases.
            let picked = rows
                .chunks(stride)
                .zip(0..)
                .map(|(run, at)| run[at % run.len()]);
            picked.map(|row| states.input(row, input)).collect()
        };
        let values = sample(0);
        let mut inputs: Vec<Candidate> = (0..=states.data.columns())
            .map(|input| Candidate::new(input, sample(input), &values))
            .filter(|candidate| candidate.levels.len() > 1)
            .collect();
        inputs.sort_by(|a, b| b.relevance.total_cmp(&a.relevance));
        inputs.truncate(budget);

        // Inputs that want few features go first, and leave the rest of their share to the others.
        inputs.sort_by_key(Candidate::wanted);
        let mut ramps = Vec::new();
        for (done, candidate) in inputs.iter().enumerate() {
            let knots = candidate.knots(budget / (inputs.len() - done));
            budget -= knots.len() - 1;
            ramps.extend(knots.windows(2).map(|pair| Ramp {
                input: candidate.input,
                low: pair[0],
                high: pair[1],
            }));
        }
        Self(ramps)
    }

    pub fn len(&self) -> usize {
        1 + self.0.len()
    }

    /// The features φ of the state in `row`.
    pub fn features(&self, states: States<'_>, row: usize) -> impl Iterator<Item = f64> {
        let ramps = self.0.iter().map(move |ramp| {
            ((states.input(row, ramp.input) - ramp.low) / (ramp.high - ramp.low)).clamp(0.0, 1.0)
        });
        std::iter::once(1.0).chain(ramps)
    }
}

/// An input that may get features.
struct Candidate {
    input: usize,
    /// The size of its correlation with the predictor's value.
    relevance: f64,
    /// Its distinct values, in order.
    levels: Vec<f64>,
}

impl Candidate {
    fn new(input: usize, mut levels: Vec<f64>, values: &[f64]) -> Self {
        let relevance = correlation(&levels, values).abs();
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        Self {
            input,
            relevance,
            levels,
        }
    }

    fn wanted(&self) -> usize {
        match self.levels.len() - 1 {
            gaps if gaps <= MOST_FEATURES && self.input != 0 => gaps,
            gaps => gaps.min(PIECES),
        }
    }

    /// The ends of at most `share` pieces, evenly spread over the levels.
    fn knots(&self, share: usize) -> Vec<f64> {
        let pieces = self.wanted().min(share);
        (0..=pieces)
            .map(|knot| self.levels[knot * (self.levels.len() - 1) / pieces])
            .collect()
    }
}

/// Pearson's coefficient, or 0 if either series is constant.
fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let centred = |series: &[f64]| {
        let series = nalgebra::DVector::from_column_slice(series);
        series.add_scalar(-series.mean()).try_normalize(0.0)
    };
    centred(a).zip(centred(b)).map_or(0.0, |(a, b)| a.dot(&b))
}
