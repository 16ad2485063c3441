//! Trains the network on the host, by Adam on shuffled rows.

use anyhow::Result;
use rand::{RngExt, SeedableRng};

use super::sample::Sample;
use super::targets::Targets;
use super::vectors::{add_scaled, dot};
use crate::random::{Generator, gaussian};
use crate::task::Watch;

const BATCH: usize = 32;
/// Batches between two looks at the validation rows, and the most such rounds.
const ROUND: usize = 500;
pub(super) const MOST_ROUNDS: usize = 24;
const RATE: f32 = 3e-3;
const WEIGHT_DECAY: f32 = 1e-3;
/// How far each batch moves the gradient's mean, its mean square, and the averaged weights.
const RENEWALS: [f32; 3] = [0.1, 0.01, 0.01];
/// Larger errors count as this, so that one importance-weighted outcome cannot undo the rest.
const LARGEST_ERROR: f32 = 20.0;

/// ReLU units that the heads share, and for each head a weighted sum of features and units.
#[derive(Clone)]
pub(super) struct Network {
    features: usize,
    pub units: usize,
    /// `[unit][feature]`, then `[head][feature, then unit]`.
    weights: Vec<f32>,
}

impl Network {
    /// The hidden weights as `[feature][unit]`.
    pub fn hidden(&self) -> Vec<f32> {
        let column =
            |feature| (0..self.units).map(move |unit| self.weights[unit * self.features + feature]);
        (0..self.features).flat_map(column).collect()
    }

    pub fn output(&self) -> &[f32] {
        &self.weights[self.units * self.features..]
    }

    /// Writes φ: the features `x`, then the units.
    fn activate(&self, x: &[f32], phi: &mut Vec<f32>) {
        let units = self.weights.chunks_exact(self.features).take(self.units);
        phi.clear();
        phi.extend(x);
        phi.extend(units.map(|weights| dot(weights, x).max(0.0)));
    }

    /// Each head's departure for each of the `rows` of `sample`, as `[row][head]`.
    pub fn predict(&self, sample: &Sample, targets: &Targets, rows: &[usize]) -> Vec<f32> {
        let (mut phi, mut departures) = (Vec::new(), Vec::new());
        for &row in rows {
            self.activate(sample.row(row), &mut phi);
            let heads = self.output().chunks_exact(phi.len()).enumerate();
            departures.extend(heads.map(|(head, weights)| targets.said(head, dot(weights, &phi))));
        }
        departures
    }

    /// Adds the gradient at `x` of half the squared errors or, through the link, of the log loss. A row's target may be NaN.
    fn add_gradient(&self, x: &[f32], targets: &Targets, row: usize, work: &mut Work) {
        self.activate(x, &mut work.phi);
        let (hidden, output) = work.gradient.split_at_mut(self.units * self.features);
        let width = work.phi.len();
        let heads = self
            .output()
            .chunks_exact(width)
            .zip(output.chunks_exact_mut(width));
        work.blame.fill(0.0);
        for (head, (weights, gradient)) in heads.enumerate() {
            let error = targets.said(head, dot(weights, &work.phi)) - targets.of_head(head)[row];
            let error = if error.is_nan() {
                0.0
            } else {
                error.clamp(-LARGEST_ERROR, LARGEST_ERROR)
            };
            add_scaled(gradient, &work.phi, error);
            add_scaled(&mut work.blame, &weights[self.features..], error);
        }
        let units = work.phi[self.features..].iter().zip(&work.blame);
        for (gradient, (&unit, &blame)) in hidden.chunks_exact_mut(self.features).zip(units) {
            if unit > 0.0 {
                add_scaled(gradient, x, blame);
            }
        }
    }
}

struct Work {
    phi: Vec<f32>,
    /// The slope of the loss in each unit.
    blame: Vec<f32>,
    gradient: Vec<f32>,
}

/// Trains on the `rows` of `sample`, and shows the average of the recent weights to `go_on` after
/// each round, until it says no. Gives the last that it showed.
pub(super) fn train(
    (sample, targets, rows): (&Sample, &Targets, &[usize]),
    (units, seed): (usize, u64),
    watch: &Watch<'_>,
    mut go_on: impl FnMut(&Network) -> bool,
) -> Result<Network> {
    let (features, heads) = (sample.width, targets.heads().count());
    let rng = &mut Generator::seed_from_u64(seed);
    let mut draw = |size: f64| (size * gaussian(rng)) as f32;
    let mut weights: Vec<f32> = (0..units * features)
        .map(|_| draw((features as f64).sqrt().recip()))
        .collect();
    for _ in 0..heads {
        weights
            .extend((0..features + units).map(|at| if at < features { 0.0 } else { draw(0.05) }));
    }
    let size = weights.len();
    let mut network = Network {
        features,
        units,
        weights,
    };
    let mut averaged = network.clone();
    let mut work = Work {
        phi: Vec::new(),
        blame: vec![0.0; units],
        gradient: vec![0.0; size],
    };
    let (mut means, mut squares) = (vec![0.0f32; size], vec![1e-3f32; size]);
    loop {
        watch.advance(0)?;
        for _ in 0..ROUND {
            for _ in 0..BATCH {
                let index = rows[rng.random_range(0..rows.len() as u32) as usize];
                network.add_gradient(sample.row(index), targets, sample.rows[index], &mut work);
            }
            let all = (network.weights.iter_mut().zip(&mut averaged.weights))
                .zip(means.iter_mut().zip(&mut squares))
                .zip(&mut work.gradient);
            for (((weight, average), (mean, square)), sum) in all {
                // The last term keeps a dead unit's numbers from decaying into the slow subnormals.
                let slope = std::mem::take(sum) / BATCH as f32 + WEIGHT_DECAY * *weight + 1e-12;
                *mean += RENEWALS[0] * (slope - *mean);
                *square += RENEWALS[1] * (slope * slope + 1e-20 - *square);
                *weight -= RATE * *mean / (square.sqrt() + 1e-6);
                *average += RENEWALS[2] * (*weight - *average);
            }
        }
        if !go_on(&averaged) {
            return Ok(averaged);
        }
    }
}
