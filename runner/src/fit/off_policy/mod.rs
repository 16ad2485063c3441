//! What another policy would be worth, from a log of the one that ran.

mod basis;
mod lstd;
mod range;
mod ratios;
#[cfg(test)]
mod tests;

use serde::Serialize;

use self::basis::Basis;
pub(crate) use self::basis::States;
use self::lstd::{Problem, STRETCHES, Solution};
pub use self::range::Estimate;
use self::range::Range;
use self::ratios::Ratios;
use super::bootstrap::Bootstrap;
use super::words::{count, number};
use crate::task::Step;

/// Below this effective sample size a few rows decide the estimate, and its interval is too narrow.
const LEAST_EFFECTIVE_SIZE: f64 = 100.0;
/// A target that leads where the behavior seldom went puts its weight on a few excursions. Further
/// states were then most likely never logged, and the interval cannot allow for those.
const LEAST_EFFECTIVE_STRETCHES: f64 = 20.0;

/// Both policies' values, averaged over the logged states.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PolicyValues {
    /// That of the policy that is asked about.
    pub target: Estimate,
    /// That of the policy that ran.
    pub behavior: Estimate,
    /// The target's value minus the behavior's.
    pub difference: Estimate,
    /// How many steps were learned from.
    pub transitions: usize,
    /// How many equally weighted steps would say as much.
    pub effective_sample_size: f64,
    /// The mean importance ratio, which true probabilities keep near 1.
    pub mean_ratio: f64,
    /// False if there is any doubt. The target's interval is then all that the rewards allow.
    pub supported: bool,
    /// Why the log cannot support the estimate.
    #[serde(skip)]
    pub doubts: Vec<String>,
}

impl PolicyValues {
    /// Estimates the values from `steps`: the transitions, each with the row that it leaves.
    /// Episodes `may_end` even if none did.
    ///
    /// Gives `None` if there are none, or if nothing is ever discounted so that no value is finite.
    pub(crate) fn estimate(
        states: States<'_>,
        steps: &[(usize, Step)],
        may_end: bool,
        seed: u64,
    ) -> Option<Self> {
        let horizons: f64 = steps
            .iter()
            .map(|(_, step)| 1.0 - f64::from(step.discount))
            .sum();
        if horizons == 0.0 {
            return None;
        }
        let rows: Vec<usize> = steps.iter().map(|&(row, _)| row).collect();
        let problem = Problem {
            states,
            steps,
            basis: &Basis::new(states, &rows),
            horizon: steps.len() as f64 / horizons,
        };
        let (target, behavior) = rayon::join(
            || problem.solve(|step| f64::from(step.ratio)),
            || problem.solve(|_| 1.0),
        );
        let (target, behavior) = (target?, behavior?);
        let ratios = Ratios::of(steps.iter().map(|(_, step)| f64::from(step.ratio)));
        let size = target.effective_size.min(ratios.effective_size);
        let bootstrap = Bootstrap::new(steps.len(), horizons, seed);

        let estimate = |terms: &[(f64, &Solution)]| combine(terms, bootstrap.as_ref());
        let range = Range::of(steps.iter().map(|&(_, step)| step), may_end);
        let found = estimate(&[(1.0, &target)]);

        let mut doubts = ratio_doubts(&ratios, &rows, size);
        let shortage = shortage(&target, size, bootstrap.is_some());
        if let Some(shortage) = shortage.or_else(|| range.doubt(found)) {
            doubts.push(format!(
                "the log cannot support the target policy's value: {shortage} (effective sample \
                 size {} of {}). Log for longer, or with a behavior nearer the target",
                count(size as usize),
                count(steps.len()),
            ));
        }
        let hold = match doubts.is_empty() {
            true => Range::held,
            false => Range::unknown,
        };
        let logged = range.held(estimate(&[(1.0, &behavior)]));
        let difference = Estimate {
            value: range.held(found).value - logged.value,
            ..estimate(&[(1.0, &target), (-1.0, &behavior)])
        };
        Some(Self {
            target: hold(range, found),
            behavior: logged,
            difference: hold(range.less(logged), difference),
            transitions: steps.len(),
            effective_sample_size: size,
            mean_ratio: ratios.mean,
            supported: doubts.is_empty(),
            doubts,
        })
    }
}

/// What the log has too little of, if anything.
fn shortage(target: &Solution, effective_size: f64, has_interval: bool) -> Option<String> {
    if !has_interval {
        Some("it is too short to give an interval".into())
    } else if effective_size < LEAST_EFFECTIVE_SIZE {
        Some("a few rows carry most of the weight".into())
    } else if target.effective_stretches < LEAST_EFFECTIVE_STRETCHES {
        let share = 100.0 * target.effective_stretches / STRETCHES as f64;
        Some(format!(
            "the weight falls on about {share:.0}% of its length, so the target may lead to states that were never logged"
        ))
    } else {
        None
    }
}

/// Signs that the logged probabilities are not the ones that chose the actions.
fn ratio_doubts(ratios: &Ratios, rows: &[usize], effective_size: f64) -> Vec<String> {
    let mut doubts = Vec::new();
    let size = count(effective_size as usize);
    if ratios.mean_is_wrong() {
        doubts.push(format!(
            "the mean importance ratio is {}, far from 1 (effective sample size {size}). Either \
             --target-prob and --behavior-prob are not the probabilities of the logged action, or \
             the target takes actions that the behavior never does",
            number(ratios.mean),
        ));
    }
    if let Some((run, log_product)) = ratios.impossible_run() {
        doubts.push(format!(
            "the importance ratios of data rows {} to {} multiply to 1e{log_product:.0}, more than \
             true probabilities allow (effective sample size {size}). Check --behavior-prob there",
            rows[run.start] + 1,
            rows[run.end - 1] + 1,
        ));
    }
    doubts
}

/// A signed sum of policies' values.
///
/// The interval holds both the value over these very states, whose error is the mean influence,
/// and the value over the states of an endless log, which also depends on which ones were drawn.
fn combine(terms: &[(f64, &Solution)], bootstrap: Option<&Bootstrap>) -> Estimate {
    let sum = |part: &dyn Fn(&Solution) -> f64| -> f64 {
        terms
            .iter()
            .map(|(sign, solution)| sign * part(solution))
            .sum()
    };
    let value = sum(&|solution| solution.value);
    let steps = terms[0].1.influence.len();
    let interval = bootstrap.map(|bootstrap| {
        let around = |effect: &dyn Fn(&Solution, usize) -> f64| {
            let series = || (0..steps).map(|step| sum(&|solution| effect(solution, step)));
            let shift = value - series().sum::<f64>() / steps as f64;
            let means = bootstrap.means(series());
            bootstrap.interval(value, means.into_iter().map(|mean| mean + shift))
        };
        let these_states = around(&|solution, step| solution.influence[step]);
        let all_states =
            around(&|solution, step| solution.influence[step] + solution.state_values[step]);
        these_states.hull(all_states)
    });
    Estimate { value, interval }
}
