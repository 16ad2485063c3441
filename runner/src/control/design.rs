//! What every controller has, however it learns.

use anyhow::{Result, ensure};
use tinytd::pipeline::{Controller, Head, Horizon, Settings};

use crate::train::{Algorithm, LearnerChoice, Model, Plan};

/// λ, and the steps that a row waits for its return. Later rewards would count for little.
const TRACE_DECAY: f32 = 0.9;
const LAG: u8 = 8;
/// The step size of a controller that has settled, which is enough to follow a slow drift.
pub(super) const SETTLED_STEP: f32 = 0.005;
/// The rows over which the recent TD error is averaged, at most.
const LONGEST_RECENT: f32 = 1000.0;

/// The controller of a `plan`. An output of 1 from its network is worth so many `units` of reward.
pub(super) fn start(plan: &Plan, seed: u64, units: f32) -> Result<Model> {
    let mut model = plan.start()?;
    let mut pipeline = model.pipeline();
    pipeline.seed((seed ^ seed >> 32) as u32)?;
    (pipeline.weights().units).fill([0.0, units * plan.heads[0].gain]);
    Ok(model)
}

/// Refuses what no controller can do.
pub(super) fn check(actions: usize, gamma: f64, learner: &LearnerChoice) -> Result<()> {
    let most = Controller::MOST_ACTIONS;
    ensure!(
        (2..=most).contains(&actions),
        "a controller chooses among 2 to {most} actions, not {actions}"
    );
    ensure!(
        (0.0..=1.0).contains(&gamma),
        "--gamma: it must be from 0 to 1, not {gamma}"
    );
    ensure!(
        matches!(learner.algorithm, None | Some(Algorithm::Q)),
        "--algorithm: td and gtd only evaluate; a controller learns by q, or by the default"
    );
    learner.check()
}

/// A controller with no inputs or tables yet. `gain` brings its values to about unit size.
pub(super) fn frame(actions: usize, gamma: f64, gain: f32) -> Plan {
    let length = (1.0 - gamma) as f32;
    Plan {
        settings: Settings {
            flags: Settings::CONTROLS,
            penalty: 1.0,
            trace_decay: TRACE_DECAY,
            ..Settings::default()
        },
        horizons: vec![Horizon {
            length,
            ..Horizon::default()
        }],
        heads: vec![Head {
            kind: Head::SUM,
            gain,
            bounds: [f32::MIN, f32::MAX],
            recency: length.max(LONGEST_RECENT.recip()),
            ..Head::default()
        }],
        controller: vec![Controller {
            actions: actions as u8,
            lag: LAG,
            step_size: [SETTLED_STEP, 0.0],
            ..Controller::default()
        }],
        ..Plan::default()
    }
}
