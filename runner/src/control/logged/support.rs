//! Which actions a log took where.

use nalgebra::{DMatrix, DVector};

use super::basis::{Basis, Decision, ridge};

/// This is slight, so that the edge of where an action was taken comes out sharper than the knots.
const PENALTY: f64 = 0.1;
/// The fit stops after so many rounds, or once one gains less than this in mean log-likelihood.
const MOST_ROUNDS: usize = 120;
const LEAST_GAIN: f64 = 1e-5;

/// For each action, the weights of its log-odds, by multinomial logistic regression.
///
/// The curvature is never more than half of Σ φ φᵀ (Böhning, 1992), so one matrix serves every step.
/// Nesterov's momentum makes up for their being short.
pub(super) fn log_odds(basis: &Basis, decisions: &[Decision], actions: usize) -> Vec<DVector<f64>> {
    let gram: DMatrix<f64> = basis.grams(decisions, actions).into_iter().sum();
    let solver = ridge(0.5 * gram, PENALTY);
    let mut weights = vec![basis.zeros(); actions];
    let (mut ahead, mut chances, mut before) = (weights.clone(), vec![0.0; actions], f64::MIN);
    for round in 0..MOST_ROUNDS {
        let mut slopes: Vec<_> = ahead.iter().map(|it| -PENALTY * it).collect();
        let mut likelihood = 0.0;
        for decision in decisions {
            for (odds, weights) in chances.iter_mut().zip(&ahead) {
                *odds = basis.dot(decision.at, weights);
            }
            softmax(&mut chances);
            likelihood += libm::log(chances[decision.action]) / decisions.len() as f64;
            for (action, (slope, chance)) in slopes.iter_mut().zip(&chances).enumerate() {
                let surprise = f64::from(action == decision.action) - chance;
                basis.add(decision.at, surprise, slope.as_mut_slice());
            }
        }
        let momentum = round as f64 / (round + 3) as f64;
        for ((weights, ahead), slope) in weights.iter_mut().zip(&mut ahead).zip(&slopes) {
            let next = &*ahead + solver.solve(slope);
            *ahead = &next + momentum * (&next - &*weights);
            *weights = next;
        }
        if (likelihood - before).abs() < LEAST_GAIN {
            break;
        }
        before = likelihood;
    }
    weights
}

/// For each of so many `states`, a bit for each action whose log-odds lie within `margin` of the greatest.
pub(super) fn allowed(
    basis: &Basis,
    states: usize,
    odds: &[DVector<f64>],
    margin: f64,
) -> Vec<u32> {
    let at = |state| {
        let odds: Vec<f64> = odds.iter().map(|it| basis.dot(state, it)).collect();
        let least = odds.iter().copied().fold(f64::MIN, f64::max) - margin;
        (odds.iter().rev()).fold(0, |bits, &odds| bits << 1 | u32::from(odds >= least))
    };
    (0..states).map(at).collect()
}

fn softmax(odds: &mut [f64]) {
    let most = odds.iter().copied().fold(f64::MIN, f64::max);
    odds.iter_mut().for_each(|it| *it = libm::exp(*it - most));
    let sum: f64 = odds.iter().sum();
    odds.iter_mut().for_each(|it| *it /= sum);
}
