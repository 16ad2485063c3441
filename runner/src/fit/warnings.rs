//! Signs that a model is not to be trusted, whatever its held-out error.

use tinytd::pipeline::Head;

use super::interruptions;
use super::trial::Trial;
use super::words::{count, number};
use crate::task::{Step, Task};

/// More than this share of rows out of range is a change in the device, not a few faults.
const STRANGE_SHARE: f64 = 0.02;

/// Warnings from the trial, and from the saved model's `values` of the rows of `task`.
pub(super) fn of(task: &Task<'_>, trial: &Trial, values: &[Vec<f32>]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (head, values) in values.iter().enumerate() {
        warnings.extend(of_head(task, head, values).filter(|new| !warnings.contains(new)));
    }
    for head in (0..task.heads.len()).filter(|&head| task.heads[head].kind == Head::TIME) {
        let found = interruptions::of(task, head);
        warnings.extend(
            found
                .into_iter()
                .filter(|new| !warnings.contains(new))
                .collect::<Vec<_>>(),
        );
    }
    if let Some(first) = task.wild_rewards().next() {
        warnings.push(format!(
            "{} far outside all others, such as {first}, and nothing was learned there; --missing can \
             name a fault code",
            match task.wild_rewards().count() {
                1 => "a reward is".to_owned(),
                many => format!("{} rewards are", count(many)),
            },
        ));
    }
    if trial.divergences > 0 {
        warnings.push(format!(
            "the predictor diverged while learning (times: {}). Look for wild rewards or \
             importance ratios, or use it frozen",
            count(trial.divergences as usize),
        ));
    }
    if f64::from(trial.strange_rows) > (STRANGE_SHARE * task.len() as f64).max(2.0) {
        warnings.push(format!(
            "{} rows have a reading far outside the range of the first 70%. A longer log would \
             show more of what the device meets; a counter or a clock should be left out of --inputs",
            count(trial.strange_rows as usize),
        ));
    }
    warnings
}

fn of_head(task: &Task<'_>, head: usize, values: &[f32]) -> Option<String> {
    if task.heads[head].waits() {
        let is_event = |row| task.is_event(head, row);
        let how = match task.rows().any(is_event) {
            _ if task.heads[head].kind != Head::CHANCE => return None,
            false => "never happens in",
            true if task.rows().filter(|&row| task.is_usable(row)).all(is_event) => {
                "holds in every row of"
            }
            true => return None,
        };
        let description = &task.loaded.questions.answers()[head].description;
        let unless = match task.loaded.questions.actions.is_empty() {
            true => "",
            false => ", unless an action is held; those answers extrapolate, and cannot be checked",
        };
        return Some(format!(
            "the event {how} this log, so nothing is known of {description}{unless}"
        ));
    }
    if task.is_sampled(head) {
        let is_known = task
            .outcomes(head)
            .iter()
            .any(|outcome| outcome.is_finite());
        return (!is_known).then(|| {
            "no row is followed for as long as --ahead, so the model has learned nothing".into()
        });
    }
    let steps = || task.steps(head).map(|(_, step)| step);
    if steps().next().is_none() {
        Some(
            "no row leads to another or to an episode's end, so the model has learned nothing"
                .into(),
        )
    } else if steps().all(|step| step.discount == 1.0) {
        Some(
            "nothing is discounted and no episode ends, so the values have no finite answer".into(),
        )
    } else {
        let answered = task
            .rows()
            .map(|row| values[row])
            .filter(|value| !value.is_nan());
        impossible_value(steps(), answered)
    }
}

/// A warning if a value lies well outside what these steps could ever add up to.
///
/// Every value is a weighted average of cumulant / (1 − γ), which for a constant discount is the
/// familiar bound of the largest reward over 1 − γ.
fn impossible_value(
    steps: impl Iterator<Item = Step>,
    mut values: impl Iterator<Item = f32>,
) -> Option<String> {
    let (low, high) = steps
        .map(|step| f64::from(step.cumulant) / (1.0 - f64::from(step.discount)))
        .map(|level| (level, level))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    // A sound network overshoots a little, at sharp edges and on constant outcomes.
    let margin = match (high - low).max(0.1 * low.abs().max(high.abs())) {
        // Outcomes that are all zero have no size to measure by.
        0.0 => 1.0,
        margin => margin,
    };
    let bounds = low - margin..=high + margin;
    let is_wild = |&value: &f32| {
        !value.is_finite() || (margin.is_finite() && !bounds.contains(&value.into()))
    };
    let value = values.find(is_wild)?;
    Some(format!(
        "the model has diverged: it predicts {}, and this log's outcomes can only lie between {} and {}",
        number(value.into()),
        number(low),
        number(high),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(rewards: [f32; 2], discount: f32, value: f32) -> Option<String> {
        let step = |cumulant| Step {
            cumulant,
            discount,
            ratio: 1.0,
        };
        impossible_value(rewards.map(step).into_iter(), [value].into_iter())
    }

    #[test]
    fn a_value_far_past_the_largest_reward_over_the_horizon_is_divergence() {
        let warning = check([0.0, 1.0], 0.9, 25.0).unwrap();
        assert!(
            warning.contains("25.0") && warning.contains("between 0 and 10.0"),
            "{warning}"
        );
        assert!(check([0.0, 1.0], 0.9, f32::NAN).is_some());
        assert!(check([1.0, 1.0], 0.9, 3.6).is_some());
    }

    #[test]
    fn overshoot_and_undiscounted_sums_are_not() {
        assert_eq!(check([0.0, 1.0], 0.9, 11.0), None);
        assert_eq!(check([1.0, 1.0], 0.9, 10.2), None);
        assert_eq!(check([0.0, 1.0], 1.0, 1e4), None);
    }
}
