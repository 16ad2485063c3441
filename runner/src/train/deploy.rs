//! Runs a finished plan over the log, and readies what it learned for a device.

use anyhow::Result;

use super::baselines::Advised;
use super::plan::{Model, Plan};
use crate::task::Task;

/// The penalty that holds a share still.
const FIXED: f32 = 1e6;
/// An input's scaling follows a lasting change over this many horizons, and at least so many rows.
const ADAPTATION: (f64, f64) = (100.0, 1024.0);
/// The least activity and the greatest recent error that are no surprise: these quantiles of the
/// log's, widened by these factors.
const EXPECTED: [(f64, f32); 2] = [(0.01, 0.25), (0.99, 1.25)];
/// A signal whose activity falls under this share of its mean rests by nature, as a switch does, so
/// no rest is a surprise.
const RESTING: f32 = 1e-4;
/// Errors on rows that a model has not seen are about this much larger: for a window, whose
/// events are few, and for a value ahead.
const UNSEEN_WIDENING: (f32, f32) = (1.2, 1.05);
/// The most recent errors that those are taken from.
const MOST_ERRORS: usize = 100_000;

/// A head's recent activity and error at some rows, each in order of size.
#[derive(Clone, Default)]
struct Course {
    activities: Vec<f32>,
    errors: Vec<f32>,
}

/// Lets `plan` learn from the rows of `task`, with its shares held still.
fn run(task: &Task<'_>, mut plan: Plan) -> Result<(Model, Vec<Course>)> {
    // The network has seen these rows, and the scalings are already theirs.
    plan.settings.step_size = 0.0;
    plan.neural
        .iter_mut()
        .for_each(|neural| neural.step_size = 0.0);
    plan.heads.iter_mut().for_each(|head| head.penalty = FIXED);
    let mut model = plan.start_for(task)?;
    let mut courses = vec![Course::default(); plan.heads.len()];
    let (mut seen, stride) = (0, task.len().div_ceil(MOST_ERRORS));
    task.stream(&mut model.pipeline(), |_, pipeline| {
        seen += 1;
        // The first errors are those of a model that knows nothing.
        if seen > task.len() / 10 && seen % stride == 0 {
            for (head, Course { activities, errors }) in courses.iter_mut().enumerate() {
                errors.push(pipeline.recent_error(head).min(FIXED / 2.0));
                activities.push(pipeline.recent_activity(head).min(FIXED / 2.0));
            }
        }
    })?;
    for course in &mut courses {
        course.activities.sort_by(f32::total_cmp);
        course.errors.sort_by(f32::total_cmp);
    }
    Ok((model, courses))
}

/// Gives the model that `plan` is after the rows of `task`.
/// `longest` is the longest time scale in rows.
pub(super) fn learn(
    task: &Task<'_>,
    plan: &mut Plan,
    longest: f64,
    advised: &[Advised],
) -> Result<Model> {
    let limit = |sorted: &[f32], (share, factor): (f64, f32)| {
        quantile(sorted, share).map_or(0.0, |size| factor * size)
    };
    // A baseline's answers may never move, but least squares is no surprise when it takes over.
    let mut relieved = plan.clone();
    advised
        .iter()
        .for_each(|one| relieved.heads[one.head].share = 0.0);
    let (own, relief) = rayon::join(
        || run(task, plan.clone()),
        || {
            (!advised.is_empty())
                .then(|| run(task, relieved))
                .transpose()
        },
    );
    let ((mut model, courses), relief) = (own?, relief?);
    let reliefs = relief.as_ref().map_or(&courses, |(_, courses)| courses);

    for ((head, course), relief) in plan.heads.iter_mut().zip(&courses).zip(reliefs) {
        let Course { activities, errors } = course;
        let busy = limit(errors, EXPECTED[1]).max(limit(&relief.errors, EXPECTED[1]));
        let calm = limit(activities, EXPECTED[0]);
        let rests = calm < RESTING * head.activity;
        head.expected = [if rests { 0.0 } else { calm }, busy];
        // A series starts from this, and must not start with a surprise.
        head.error = head
            .error
            .max(quantile(errors, 0.1).unwrap_or(0.0))
            .min(quantile(errors, 0.9).unwrap_or(1.0));
    }
    let rows = (ADAPTATION.0 * longest).max(ADAPTATION.1);
    plan.settings.adaptation = (plan.inputs.len() as f64 / rows).min(0.1) as f32;
    plan.design().check()?;
    model.design = plan.design().words().collect();
    Ok(model)
}

/// Sets the widths of the sampled heads' intervals from all the rows of `task`. A device sees the
/// outcomes of too few to find them soon.
pub(super) fn measure_windows(task: &Task<'_>, plan: &Plan, model: &mut Model) -> Result<()> {
    /// A quantile so small that no bound cuts both ends of its interval.
    const PROBE: f32 = 0.01;
    let waiting: Vec<usize> = (0..task.heads.len())
        .filter(|&head| task.is_sampled(head))
        .collect();
    let Some(share) = task
        .loaded
        .questions
        .interval
        .filter(|_| !waiting.is_empty())
    else {
        return Ok(());
    };
    // With no second row to wait for its outcome, the probe's quantiles stay as they are set.
    let (mut probe, mut still) = (model.frozen(), plan.clone());
    still.settings.stride = 1e30;
    probe.design = still.design().words().collect();
    waiting
        .iter()
        .for_each(|&head| probe.pipeline().set_quantile(head, PROBE));
    let mut records: Vec<_> = waiting
        .iter()
        .map(|&head| (head, task.outcomes(head), Vec::new()))
        .collect();
    task.stream(&mut probe.pipeline(), |row, pipeline| {
        for (head, outcomes, needed) in &mut records {
            let (answer, [low, high]) = (
                pipeline.answers()[*head],
                pipeline.interval(*head).unwrap_or_default(),
            );
            let quantile = PROBE * (outcomes[row] - task.unwrapped(*head, row, answer)).abs()
                / (high - answer).max(answer - low);
            needed.extend(quantile.is_finite().then_some(quantile));
        }
    })?;
    for (head, _, mut needed) in records {
        needed.sort_by(f32::total_cmp);
        if let Some(quantile) = quantile(&needed, share) {
            let widening = if task.heads[head].waits() {
                UNSEEN_WIDENING.0
            } else {
                UNSEEN_WIDENING.1
            };
            model
                .pipeline()
                .set_quantile(head, widening * quantile.max(PROBE));
        }
    }
    Ok(())
}

fn quantile(sorted: &[f32], share: f64) -> Option<f32> {
    sorted.get((share * sorted.len() as f64) as usize).copied()
}
