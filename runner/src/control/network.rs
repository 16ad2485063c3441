//! The TD paper's Q-learning as the source of a controller's values.
//!
//! The network is shown the scaled readings and a constant, at unit length, in the action's block.

use anyhow::{Result, ensure};
use tinytd::pipeline::{Feature, Neural};
use tinytd::{Activation, LearnerConfig, Shape};

use crate::heap::start_learner;
use crate::train::{LearnerChoice, Limits, Plan, feature};

const WIDTH: usize = 64;
/// The step size at the start. It falls in a line to this share of that.
const FIRST_STEP: f32 = 0.1;
const LAST_SHARE: f32 = 0.01;
/// ‖∇f‖² is about ‖x‖² / 2, so no step removes more than its whole error.
const LARGEST_STEP: f32 = 2.0;
/// ε, as in the paper's experiments.
pub(super) const EXPLORATION: f32 = 0.1;

/// The step size once this share of the steps is `done`.
pub(super) fn step_size(done: f32) -> f32 {
    FIRST_STEP * (1.0 - done).max(LAST_SHARE)
}

/// Makes `plan`'s values those of the widest network that is asked for and within `limits`. If its only
/// reading has a number of `levels`, the network is shown which it is.
pub(super) fn add(
    plan: &mut Plan,
    (choice, seed): (&LearnerChoice, u64),
    levels: &[Option<usize>],
    limits: Limits,
) -> Result<()> {
    let states = levels[0].filter(|&states| levels.len() == 1 && states > 1);
    match states {
        Some(states) => {
            // Each state lies in the middle of its cell.
            let reach = (states as f32 - 1.0) / states as f32;
            (plan.features[0].centre, plan.features[0].gain) = (-reach.recip(), 0.5 * reach);
        }
        None => plan.features.push(feature(Feature::CONSTANT, 0, 0.0)),
    }
    let (block, actions) = (
        states.unwrap_or(plan.features.len()),
        plan.controller[0].actions,
    );
    plan.controller[0].lag = 1;
    let mut width = choice.width.map_or(WIDTH, |width| width as usize);
    let config = loop {
        let depth = choice.depth.unwrap_or(1) as usize;
        let mut config = LearnerConfig::td(Shape::new(block * usize::from(actions), width, depth));
        config.activation = choice.activation.unwrap_or(Activation::Relu).fast();
        config.radius = f32::INFINITY;
        ensure!(
            config.shape.weights() <= Shape::MAX_WEIGHTS && depth <= u8::MAX.into(),
            "a {} network is too large; use a smaller --width or --depth",
            config.shape
        );
        let neural = Neural {
            method: Neural::Q,
            encoding: states.map_or(Neural::UNIT, |_| Neural::GRID),
            block: block as u32,
            cells: states.unwrap_or(0) as u32,
            actions: actions.into(),
            step_size: FIRST_STEP,
            largest_step: LARGEST_STEP,
            ..Neural::of(&config, 0)
        };
        plan.set_neural(neural, Vec::new());
        if limits.hold(plan) || choice.width.is_some() || width <= 2 {
            let what = format!("with a {} network this controller needs", config.shape);
            limits.check(plan, &what)?;
            break config;
        }
        width -= 2;
    };
    let mut learner = start_learner(&config, seed)?;
    plan.neural[0].positive_units = learner.network()?.positive_units() as u32;
    plan.thetas = learner.network()?.weights_by_input().collect();
    Ok(())
}
