//! What a controller would earn, by the decisions of a log that agree with it.
//!
//! Those are a fair sample of its own steps, as long as the logged controller saw only what was logged.
//! So LSTD on them gives its values, with no probabilities.

use nalgebra::{DMatrix, DVector};

use super::basis::{Basis, Decision};

/// Values are drawn toward their prior as by so many rows at each knot, over the root of the horizon.
/// With less, a few rare states can make the estimate wild.
const PENALTY: f64 = 3.0;

/// A controller's value, in the mean over the logged states.
pub(crate) struct Worth {
    pub value: f64,
    /// Each decision's influence on that. To first order, the value's error is the mean of these.
    pub influences: Vec<f64>,
}

/// The worth of the logged controller, and that of one which `agrees` with some of its `decisions`.
/// Where none tells otherwise, the second is taken to do as well as the first. There is neither if
/// no return is ever discounted or ended.
pub(super) fn of_both(
    basis: &Basis,
    decisions: &[Decision],
    agrees: impl Fn(&Decision) -> bool,
) -> Option<[Worth; 2]> {
    let ending: f64 = decisions.iter().map(|it| 1.0 - it.discount).sum();
    let level = decisions.iter().map(|it| it.reward).sum::<f64>() / ending;
    let penalty = PENALTY * (ending / decisions.len() as f64).sqrt();
    let (logged, values) = evaluate(basis, decisions, |_| true, (basis.level(level), penalty))?;
    Some([
        logged,
        evaluate(basis, decisions, agrees, (values, penalty))?.0,
    ])
}

/// Solves Σ φ (r + γ V′ − V) = `penalty` (w − `prior`) over the decisions that `count`.
fn evaluate(
    basis: &Basis,
    decisions: &[Decision],
    counts: impl Fn(&Decision) -> bool,
    (prior, penalty): (DVector<f64>, f64),
) -> Option<(Worth, DVector<f64>)> {
    let mut matrix = DMatrix::from_diagonal_element(basis.knots, basis.knots, penalty);
    let (mut sums, mut visits) = (penalty * prior, basis.zeros());
    for it in decisions {
        basis.add(it.at, 1.0, visits.as_mut_slice());
        if counts(it) {
            basis.add(it.at, it.reward, sums.as_mut_slice());
            basis.add_product([it.at; 2], 1.0, &mut matrix);
            if it.discount > 0.0 {
                basis.add_product([it.at, it.at + 1], -it.discount, &mut matrix);
            }
        }
    }
    // How much the sum of the logged states' values moves with the TD error in each state.
    let leverage = matrix.transpose().lu().solve(&visits)?;
    let weights = matrix.lu().solve(&sums)?;
    let value = visits.dot(&weights) / decisions.len() as f64;
    let influence = |it: &Decision| {
        let own = basis.dot(it.at, &weights);
        let onward = match it.discount > 0.0 {
            true => it.discount * basis.dot(it.at + 1, &weights),
            false => 0.0,
        };
        let weight = f64::from(counts(it)) * basis.dot(it.at, &leverage);
        own - value + weight * (it.reward + onward - own)
    };
    let influences = decisions.iter().map(influence).collect();
    value
        .is_finite()
        .then_some((Worth { value, influences }, weights))
}
