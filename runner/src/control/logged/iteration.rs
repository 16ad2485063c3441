//! Least-squares Q-iteration, over the actions that a log supports.

use nalgebra::{DMatrix, DVector};

use super::basis::{Basis, Decision, ridge};

/// Each sweep looks one step further. They go on for so many horizons, within these limits.
const HORIZONS: f64 = 2.0;
const SWEEPS: [f64; 2] = [10.0, 400.0];
/// The values that all actions share are drawn toward their mean as by so many rows at each knot.
const SHARED_PENALTY: f64 = 0.1;

/// For each action, the weights of its value. `allowed` has a bit for each that a state may take, and
/// `horizon` is in steps. It stops early if `goes_on` gives false.
pub(super) fn values(
    basis: &Basis,
    (decisions, allowed): (&[Decision], &[u32]),
    (actions, horizon): (usize, f64),
    goes_on: impl Fn() -> bool,
) -> Vec<DVector<f64>> {
    let grams = basis.grams(decisions, actions);
    let shared = ridge(grams.iter().sum::<DMatrix<f64>>(), SHARED_PENALTY);
    // Each action's are drawn toward those, so that a few rows make no difference between actions. The
    // more grids share the rows, the more such differences are noise.
    let penalty = basis.grids().pow(2) as f64;
    let own: Vec<_> = grams.into_iter().map(|it| ridge(it, penalty)).collect();
    let rewards = decisions.iter().map(|decision| decision.reward);
    let mut weights = vec![basis.zeros(); actions];
    // No value can lie outside these, which ends any runaway.
    let (mut floor, mut ceiling) = (0.0, 0.0);
    let mut targets: Vec<f64> = rewards.collect();
    for _ in 0..(HORIZONS * horizon).clamp(SWEEPS[0], SWEEPS[1]) as usize {
        if !goes_on() {
            break;
        }
        for (target, decision) in targets.iter_mut().zip(decisions) {
            if decision.discount > 0.0 {
                let next = decision.at + 1;
                let open = (0..actions).filter(|action| allowed[next] >> action & 1 != 0);
                let best = open.map(|action| basis.dot(next, &weights[action]));
                let best = best.fold(floor, f64::max).min(ceiling);
                *target = decision.reward + decision.discount * best;
            }
        }
        floor = targets.iter().copied().fold(f64::MAX, f64::min);
        ceiling = targets.iter().copied().fold(f64::MIN, f64::max);

        let mean = targets.iter().sum::<f64>() / targets.len() as f64;
        let mut sums = vec![basis.zeros(); actions];
        for (target, decision) in targets.iter().zip(decisions) {
            basis.add(
                decision.at,
                target - mean,
                sums[decision.action].as_mut_slice(),
            );
        }
        let common = shared.solve(&sums.iter().sum::<DVector<f64>>());
        for ((weights, solver), sum) in weights.iter_mut().zip(&own).zip(sums) {
            *weights = solver.solve(&(sum + penalty * &common)) + basis.level(mean);
        }
    }
    weights
}
