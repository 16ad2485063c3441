//! A policy's value, averaged over the logged states, by least-squares TD with importance traces.
//!
//! With features φ, the weights θ solve Σ z ρ δ = 0, where δ = r + γ φ′ᵀθ − φᵀθ and the trace is
//! z = φ + γρ z of the step before. The value is the mean of φᵀθ. Uncut, the trace would make this
//! the per-decision doubly robust estimate, which needs no good features but whose variance grows
//! exponentially with the horizon. With no trace, the estimate is steady, but biased by whatever the
//! features miss. So the trace keeps its ratios until it is heavy, and is cut back only then.

use nalgebra::{DMatrix, DVector};

use super::basis::{Basis, States};
use super::ratios::effective_size;
use crate::task::Step;

/// A trace is cut back to this many times the weight that it has on-policy.
const HEAVIEST_TRACE: f64 = 8.0;
/// It is also held to this share of the log, since only a long log can average out a heavy trace.
const HEAVIEST_SHARE: f64 = 0.025;
/// The log is cut into this many stretches, to see whether a few of them decide the value.
pub(super) const STRETCHES: usize = 50;
/// Singular values below this share of the largest come from features that repeat others.
const RANK_TOLERANCE: f64 = 1e-11;
/// Transitions go through the matrix product this many at a time.
const CHUNK: usize = 256;

/// The log, as the estimator reads it.
pub(super) struct Problem<'a> {
    pub states: States<'a>,
    /// The transitions, each with the row that it leaves, in order.
    pub steps: &'a [(usize, Step)],
    pub basis: &'a Basis,
    /// The mean number of rows over which a reward counts.
    pub horizon: f64,
}

/// The value of one policy.
pub(super) struct Solution {
    pub value: f64,
    /// Each transition's effect on the value, to first order: the error is about their mean.
    pub influence: Vec<f64>,
    /// The value of the state that each transition leaves.
    pub state_values: Vec<f64>,
    /// How many equally weighted transitions would say as much.
    pub effective_size: f64,
    /// The same count for the log's stretches.
    pub effective_stretches: f64,
}

/// One transition's part in the equations.
struct Term<'a> {
    /// φ
    features: &'a DVector<f64>,
    /// φ − γφ′
    difference: &'a DVector<f64>,
    /// ρz
    trace: &'a DVector<f64>,
    reward: f64,
}

impl Problem<'_> {
    /// Solves for the policy that has the importance ratio `ratio` at each step.
    pub fn solve(&self, ratio: impl Fn(&Step) -> f64) -> Option<Solution> {
        let (a, b) = self.equations(&ratio);
        let inverse = pseudo_inverse(a)?;
        let mean_features = self.mean_features();
        let weights = &inverse * b;
        // The value is linear in the rewards, and this times ρz is the weight that each one gets.
        let sensitivity = inverse.tr_mul(&mean_features) * self.steps.len() as f64;

        let (mut influence, mut state_values, mut shares) = (Vec::new(), Vec::new(), Vec::new());
        self.for_each_term(&ratio, |term| {
            let share = sensitivity.dot(term.trace);
            influence.push(share * (term.reward - weights.dot(term.difference)));
            state_values.push(weights.dot(term.features));
            shares.push(share);
        });
        let stretches = shares.chunks(shares.len().div_ceil(STRETCHES));
        Some(Solution {
            effective_stretches: effective_size(stretches.map(|stretch| stretch.iter().sum())),
            value: weights.dot(&mean_features),
            influence,
            state_values,
            effective_size: effective_size(shares.into_iter()),
        })
    }

    /// A = Σ ρz (φ − γφ′)ᵀ and b = Σ ρz r.
    fn equations(&self, ratio: impl Fn(&Step) -> f64) -> (DMatrix<f64>, DVector<f64>) {
        let size = self.basis.len();
        let (mut a, mut b) = (DMatrix::zeros(size, size), DVector::zeros(size));
        let (mut traces, mut differences) =
            (DMatrix::zeros(size, CHUNK), DMatrix::zeros(size, CHUNK));
        let mut done = 0;
        self.for_each_term(ratio, |term| {
            b.axpy(term.reward, term.trace, 1.0);
            traces.set_column(done % CHUNK, term.trace);
            differences.set_column(done % CHUNK, term.difference);
            done += 1;
            if done % CHUNK == 0 || done == self.steps.len() {
                a.gemm(1.0, &traces, &differences.transpose(), 1.0);
                traces.fill(0.0);
            }
        });
        (a, b)
    }

    fn for_each_term(&self, ratio: impl Fn(&Step) -> f64, mut visit: impl FnMut(Term<'_>)) {
        let zeros = || DVector::zeros(self.basis.len());
        let (mut features, mut difference, mut trace) = (zeros(), zeros(), zeros());
        // `mass` is the trace of a constant feature, and `carry` what the last step passes on.
        let (mut mass, mut carry, mut next_row) = (1.0, 0.0_f64, 0);
        let heaviest =
            (HEAVIEST_TRACE * self.horizon).min(HEAVIEST_SHARE * self.steps.len() as f64);
        let mut weighted = zeros();
        for (row, step) in self.steps {
            let (discount, ratio) = (f64::from(step.discount), ratio(step));
            self.fill(&mut features, *row);
            // The row after an episode's end may have no readings, or not exist.
            if discount > 0.0 {
                self.fill(&mut difference, row + 1);
            }
            difference.axpy(1.0, &features, -discount);

            let kept = if *row == next_row {
                carry.min(heaviest / mass)
            } else {
                0.0
            };
            trace.axpy(1.0, &features, kept);
            weighted.axpy(ratio, &trace, 0.0);
            (mass, carry, next_row) = (1.0 + kept * mass, discount * ratio, row + 1);
            visit(Term {
                features: &features,
                difference: &difference,
                trace: &weighted,
                reward: f64::from(step.cumulant),
            });
        }
    }

    fn mean_features(&self) -> DVector<f64> {
        let mut sum = DVector::zeros(self.basis.len());
        let mut features = sum.clone();
        for row in self.states.rows() {
            self.fill(&mut features, row);
            sum += &features;
        }
        // The first feature is the constant, so its sum counts the states.
        &sum / sum[0]
    }

    fn fill(&self, out: &mut DVector<f64>, row: usize) {
        let features = self.basis.features(self.states, row);
        for (slot, feature) in out.as_mut_slice().iter_mut().zip(features) {
            *slot = feature;
        }
    }
}

fn pseudo_inverse(matrix: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let svd = matrix.try_svd(true, true, f64::EPSILON, 100_000)?;
    let tolerance = RANK_TOLERANCE * svd.singular_values.max();
    svd.pseudo_inverse(tolerance).ok()
}
