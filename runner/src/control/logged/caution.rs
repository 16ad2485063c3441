//! What a controller is to think of the states that its log hardly shows.

use super::basis::Decision;
use crate::stats;

/// A step off the grids costs this many standard deviations of the reward. The values there are those
/// of the edge, so the controller would otherwise take the edge for a safe place to stay.
const LEAVING: f64 = 5.0;
/// A log has failed if every step costs the same, and fewer than one in so many horizons ends that.
const HORIZONS_PER_END: f64 = 5.0;
/// In such a log, the cost of a state that is one standard deviation from the mean is cut by this share.
const CURIOSITY: f64 = 0.05;
/// A feature lies off the grids if it is larger than this, which allows for rounding.
const EDGE: f32 = 1.0001;

/// The `decisions`, with the rewards to learn by. Unfamiliar `states` are mostly to be feared. But if
/// the log has failed, nothing can be worse, and whatever is better lies away from where it was.
pub(super) fn applied(decisions: &[Decision], states: &[Vec<f32>], horizon: f64) -> Vec<Decision> {
    let mut changed = decisions.to_vec();
    if has_failed(decisions, horizon) {
        let moments = |feature: usize| {
            let values: Vec<f64> = states.iter().map(|state| state[feature].into()).collect();
            (stats::mean(&values), stats::deviation(&values).max(1e-6))
        };
        let moments: Vec<_> = (0..states[0].len()).map(moments).collect();
        for decision in &mut changed {
            let features = states[decision.at].iter().zip(&moments);
            let distances =
                features.map(|(&x, (mean, deviation))| (f64::from(x) - mean) / deviation);
            decision.reward /= 1.0 + CURIOSITY * stats::root_mean_square(distances).powi(2);
        }
        return changed;
    }
    let rewards: Vec<f64> = decisions.iter().map(|it| it.reward).collect();
    let cost = LEAVING * stats::deviation(&rewards);
    for decision in changed.iter_mut().filter(|it| it.discount > 0.0) {
        if states[decision.at + 1].iter().any(|x| x.abs() > EDGE) {
            decision.reward -= cost;
        }
    }
    changed
}

fn has_failed(decisions: &[Decision], horizon: f64) -> bool {
    let (going_on, ends): (Vec<&Decision>, Vec<_>) =
        decisions.iter().partition(|it| it.discount > 0.0);
    let cost = going_on.first().map_or(0.0, |it| it.reward);
    cost < 0.0
        && going_on.iter().all(|it| it.reward == cost)
        && ends.iter().all(|it| it.reward >= cost)
        && (ends.len() as f64) < decisions.len() as f64 / (HORIZONS_PER_END * horizon)
}
