//! Runs a finished plan over the log, and readies what it learned for a device.

use anyhow::Result;
use tinytd::pipeline::{Counters, Settings};

use super::budget::Budget;
use super::knob;
use super::plan::{Model, Plan};
use crate::task::Task;

/// α for the network on a device. It only has to follow a drift.
const STEP_SIZE: f32 = 0.02;
/// How firmly the network's share is held at what validation found, as a squared departure.
const SHARE_PENALTY: f32 = 0.1;
/// That which holds it still.
const FIXED: f32 = 1e6;
/// An input's scaling follows a lasting change over this many horizons, and at least so many rows.
const ADAPTATION: (f64, f64) = (100.0, 1024.0);
/// The recent error is no surprise between these quantiles of the log's, widened by these factors.
const EXPECTED: [(f64, f32); 2] = [(0.001, 0.25), (0.999, 1.25)];
/// The most recent errors that those are taken from.
const MOST_ERRORS: usize = 100_000;

/// Lets as much of the network learn on the device as RAM allows.
pub(super) fn let_network_learn(plan: &mut Plan, budget: &Budget) {
    let output = Settings::OUTPUT_LEARNS;
    let hidden = if plan.settings.units > 0 {
        Settings::HIDDEN_LEARNS
    } else {
        0
    };
    for flags in [output | hidden, output]
        .into_iter()
        .skip(knob("SKIPLEARN", 0.0) as usize)
    {
        let mut learning = plan.clone();
        learning.settings.flags |= flags;
        if budget.holds(&learning, 0) && budget.flash_left(&learning) > 0 {
            learning.settings.step_size = knob("ALPHA", STEP_SIZE.into()) as f32;
            *plan = learning;
            return;
        }
    }
}

/// Gives the model that `plan` is after the rows of `task`, with no history and nothing counted.
/// `longest` is the longest time scale in rows.
pub(super) fn learn(task: &Task<'_>, plan: &mut Plan, longest: f64) -> Result<Model> {
    // The network has seen these rows, and the scalings are already theirs.
    let mut host = plan.clone();
    host.settings.step_size = 0.0;
    host.heads.iter_mut().for_each(|head| head.penalty = FIXED);
    let mut model = host.start_for(task)?;
    let mut errors = vec![Vec::new(); plan.heads.len()];
    let (mut seen, stride) = (0, task.len().div_ceil(MOST_ERRORS));
    task.stream(&mut model.pipeline(), |_, pipeline| {
        seen += 1;
        // The first errors are those of a model that knows nothing.
        if seen > task.len() / 10 && seen % stride == 0 {
            for (head, errors) in errors.iter_mut().enumerate() {
                errors.push(pipeline.recent_error(head).min(FIXED / 2.0));
            }
        }
    })?;

    for (head, errors) in plan.heads.iter_mut().zip(&mut errors) {
        head.penalty = knob("SPEN", SHARE_PENALTY.into()) as f32;
        errors.sort_by(f32::total_cmp);
        let quantile = |share: f64| errors.get((share * errors.len() as f64) as usize).copied();
        head.expected = EXPECTED.map(|(share, factor)| factor * quantile(share).unwrap_or(0.0));
    }
    let rows = (ADAPTATION.0 * longest).max(ADAPTATION.1);
    plan.settings.adaptation = (plan.inputs.len() as f64 / rows).min(0.1) as f32;
    plan.design().check()?;
    model.design = plan.design().words().collect();
    let mut pipeline = model.pipeline();
    *pipeline.counters() = Counters::default();
    pipeline.begin_series();
    Ok(model)
}
