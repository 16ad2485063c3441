//! Finds how far each wait's countdown can be believed, and how far off the log ever was.

use anyhow::Result;
use itertools::Itertools;
use tinytd::pipeline::{Head, Test};

use super::knots::Knots;
use super::plan::{Model, Plan};
use crate::task::Task;

/// The spans of slope to try, as shares of the window. The first stands unless another does better.
const SPANS: [f32; 3] = [1.0 / 32.0, 1.0 / 8.0, 1.0 / 128.0];
/// Before any evidence, the faith at each nearness is this, give or take this. A signal that is about
/// to pass its threshold will, and one that is further off may well turn back.
const PRIOR: ([f64; 3], f64) = ([1.0, 0.75, 0.25], 0.3);
/// A reading is remote once it is this many spreads further off than any in the log.
const MARGIN: f32 = 0.1;

/// A row's wait by the countdown, by the weights and as it came, in windows.
struct Waits {
    row: usize,
    counted: f32,
    said: f64,
    came: f64,
}

/// Sets the tests of a `plan` and of its `model`, which has learned from the rows of `task`.
pub(super) fn fit(task: &Task<'_>, plan: &mut Plan, model: &mut Model) -> Result<()> {
    let heads = (0..task.heads.len())
        .filter(|&head| task.heads[head].kind == Head::TIME && has_distance(task, head));
    let heads = heads.collect_vec();
    if heads.is_empty() {
        return Ok(());
    }
    let answers = task.answers(&mut model.frozen().pipeline())?;
    let mut least_losses = vec![f64::INFINITY; heads.len()];
    for span in SPANS {
        let mut probe = Plan::bare(task);
        for (test, head) in probe
            .tests
            .iter_mut()
            .enumerate()
            .filter_map(|(horizon, test)| {
                Some((
                    test,
                    heads
                        .iter()
                        .find(|&&head| usize::from(task.heads[head].horizon) == horizon)?,
                ))
            })
        {
            test.span = span.max((task.length(*head).recip() as f32).min(1.0));
        }
        let mut records = heads
            .iter()
            .map(|&head| (head, task.outcomes(head), Vec::new(), 0.0_f32))
            .collect_vec();
        task.stream(&mut probe.start()?.frozen().pipeline(), |row, pipeline| {
            for (head, outcomes, rows, furthest) in
                records.iter_mut().filter(|_| task.is_usable(row))
            {
                let (record, window) = (&task.heads[*head], f64::from(task.heads[*head].bounds[1]));
                let [distance, counted] = pipeline.countdown(record.horizon.into());
                let [said, came] =
                    [answers[*head][row], outcomes[row]].map(|wait| f64::from(wait) / window);
                *furthest = furthest.max(distance);
                if counted < 1.0 && (said + came).is_finite() && !task.is_event(*head, row) {
                    rows.push(Waits {
                        row,
                        counted,
                        said,
                        came,
                    });
                }
            }
        })?;
        for ((head, _, rows, furthest), least_loss) in records.into_iter().zip(&mut least_losses) {
            let (record, horizon) = (&task.heads[head], usize::from(task.heads[head].horizon));
            let mut test = probe.tests[horizon];
            test.remote = (furthest + MARGIN * task.inputs[usize::from(record.input)].spread)
                .min(Test::PLAIN.remote);
            // A slope says nothing of whether a test will last.
            if test.lasting == 0.0 {
                test.faith = std::array::from_fn(|knot| faith(&rows, knot));
            }
            let loss = loss(&rows, &test) - loss(&rows, &Test::PLAIN);
            if loss < *least_loss {
                (*least_loss, plan.tests[horizon]) = (loss, test);
            }
        }
    }
    plan.design().check()?;
    model.design = plan.design().words().collect();
    Ok(())
}

/// Whether a window tests a number. A label is never near its threshold.
pub(super) fn has_distance(task: &Task<'_>, head: usize) -> bool {
    let compares =
        || task.tests[usize::from(task.heads[head].horizon)].against != Test::PLAIN.against;
    task.subject(head)
        .is_some_and(|input| compares() || Knots::of(task, input).varies())
}

/// The likeliest share of the countdown's lead over the weights that comes true, about one `knot`.
fn faith(rows: &[Waits], knot: usize) -> f32 {
    let mut tent = Test::PLAIN;
    tent.faith[knot] = 1.0;
    let ([mut leads, mut products, mut errors], mut visits, mut last) = ([0.0; 3], 0.0, None);
    for waits in rows {
        let weight = f64::from(tent.faith_at(waits.counted));
        let (lead, error) = (
            f64::from(waits.counted) - waits.said,
            waits.came - waits.said,
        );
        (leads, products, errors) = (
            leads + weight * lead * lead,
            products + weight * lead * error,
            errors + weight * error * error,
        );
        if weight > 0.0 {
            visits += f64::from(last.replace(waits.row + 1) != Some(waits.row));
        }
    }
    // The rows of one approach are one piece of evidence, whose noise is what the best share leaves.
    let best = (products / (leads + 1e-12)).clamp(0.0, 1.0);
    let prior = (errors + best * (best * leads - 2.0 * products)).max(0.0)
        / f64::max(visits, 1.0)
        / PRIOR.1.powi(2)
        + 1e-9;
    let faith = (products + prior * PRIOR.0[knot]) / (leads + prior);
    if faith < 0.01 {
        0.0
    } else {
        faith.min(1.0) as f32
    }
}

/// The squared errors of the roots of the waits, so that the last minutes count too.
fn loss(rows: &[Waits], test: &Test) -> f64 {
    let error = |waits: &Waits| {
        let moved = waits.said
            + f64::from(test.faith_at(waits.counted)) * (f64::from(waits.counted) - waits.said);
        (moved.max(0.0).sqrt() - waits.came.sqrt()).powi(2)
    };
    rows.iter().map(error).sum()
}
