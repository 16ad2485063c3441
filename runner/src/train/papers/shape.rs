//! The features and the size of the papers' network, within the budget.

use anyhow::{Result, bail, ensure};
use tinytd::pipeline::{Feature, Neural, Settings};
use tinytd::{Activation, LearnerConfig, Method, Shape};

use super::request::{Algorithm, LearnerChoice};
use crate::train::knots::Knots;
use crate::train::plan::Plan;
use crate::train::recipe::Workshop;
use crate::train::search::Candidate;

/// The widths that are tried in turn. Below the last, features are given up in place of units.
const WIDTHS: [u32; 6] = [32, 24, 16, 12, 8, 4];
/// The limits of a fit, whose time grows with both.
const MOST_WEIGHTS: usize = 1 << 18;
const MOST_LAYERS: u32 = 16;

impl LearnerChoice {
    /// Refuses a choice that no log could be fitted with.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            self.algorithm.is_some()
                || (self.width.or(self.depth).is_none() && self.activation.is_none()),
            "--width, --depth and --activation are for --algorithm td or gtd, and for q"
        );
        ensure!(self.width != Some(0), "--width must be at least 1");
        ensure!(
            self.depth
                .is_none_or(|depth| (1..=MOST_LAYERS).contains(&depth)),
            "--depth must be from 1 to {MOST_LAYERS}"
        );
        check_weights(self.config(1, self.width.unwrap_or(1)).shape)
    }

    /// With no step size or radius yet. The start is mirrored, so that it departs from no anchor.
    fn config(&self, features: usize, width: u32) -> LearnerConfig {
        let depth = self.depth.unwrap_or(1) as usize;
        let mut config = LearnerConfig::td(Shape::new(features, width as usize, depth));
        if self.algorithm == Some(Algorithm::Gtd) {
            config.method = Method::Gtd;
        }
        config.activation = self.activation.unwrap_or(Activation::Relu).fast();
        config.mirrored = true;
        config
    }
}

fn check_weights(shape: Shape) -> Result<()> {
    ensure!(
        shape.weights() <= MOST_WEIGHTS,
        "the network would have more than {MOST_WEIGHTS} weights; use a smaller --width or --depth"
    );
    Ok(())
}

/// Whether a feature rests on more than the latest readings.
fn has_history(feature: &Feature) -> bool {
    !matches!(
        feature.kind,
        Feature::CONSTANT | Feature::LEVEL | Feature::RAMP
    )
}

/// A plan with no estimator yet, on as many of the features of `linear` as fit, and the network for it.
pub(super) fn choose(
    workshop: &Workshop<'_>,
    linear: &Candidate,
    choice: LearnerChoice,
) -> Result<(Plan, LearnerConfig)> {
    // Long training on noisy steps can turn every ReLU unit off in some state, for good.
    let is_noisy = linear.recipe.lstd || workshop.catalogue.plan.design().sums_rewards();
    let choice = LearnerChoice {
        activation: choice.activation.or(is_noisy.then_some(Activation::Elu)),
        ..choice
    };
    let widths = choice.width.map_or(WIDTHS.to_vec(), |width| vec![width]);
    let (all, narrowest) = (linear.columns.len(), widths[widths.len() - 1]);
    let fewer = (2..all).rev().map(|count| (count, narrowest));
    let mut least = Plan::default();
    for (count, width) in widths.iter().map(|&width| (all, width)).chain(fewer) {
        let mut plan = workshop.plan(&linear.recipe, &linear.columns[..count], 1);
        plan.settings.solved = 0;
        plan.settings.flags &= !Settings::LSTD;
        // Only intervals learn from pending rows.
        plan.settings.pending *= u16::from(plan.settings.miss_rate > 0.0);
        // Gradient steps tell a table's states apart far sooner where each has an input of its own.
        if workshop.is_tabular() && count == all && !plan.features.iter().any(has_history) {
            plan.features.truncate(1);
            plan.features.extend(Knots::of(workshop.task, 0).tents());
        }
        let config = choice.config(plan.features.len(), width);
        check_weights(config.shape)?;
        let mut whole = plan.clone();
        whole.set_neural(Neural::of(&config, 0), vec![0.0; config.shape.weights()]);
        if workshop.budget.holds(&whole) && workshop.budget.flash_left(&whole) > 0 {
            return Ok((plan, config));
        }
        least = whole;
    }
    let advice = "use a smaller --width or --depth, or allow more: this network needs";
    workshop.budget.limits.check(&least, advice)?;
    let needed = least.ram();
    bail!(
        "--ram is too little for this network, which needs at least {needed} bytes; allow more, or \
         use a smaller --width or --depth"
    )
}
