//! The weights that a model with periods answers with until its clock is set.

use tinytd::pipeline::Settings;

use super::logistic::Logistic;
use super::plan::{Model, Plan};
use super::ridge;
use super::sample::{Example, Sample};
use super::targets::Targets;
use super::vectors::dot;

/// The weights are fitted for a device that reboots once in so many horizons, as it has just done
/// when its clock is not set.
pub(super) const UPTIME: f64 = 60.0;
/// With less, slow trends of a regular signal stand in for the clock, and are far off after a boot.
const LEAST_PENALTY: f64 = 0.01;
/// The same for a window, which is fitted on about so many examples.
const LOGISTIC_PENALTY: f64 = 1e-3;
const LOGISTIC_EXAMPLES: usize = 5000;

/// Fits both estimators to the `sample` of a plan's first features as they are with no clock. The
/// hidden units stay as they were trained, and a head with a baseline keeps that, which needs none.
pub(super) fn fit(
    plan: &mut Plan,
    model: &mut Model,
    (sample, returns): (&Sample, &Targets),
    is_advised: impl Fn(usize) -> bool,
) {
    let (solved, units) = (
        usize::from(plan.settings.solved),
        usize::from(plan.settings.units),
    );
    let width = plan.features.len() + units;
    let columns: Vec<Vec<f32>> = (0..units)
        .map(|unit| {
            plan.hidden
                .iter()
                .skip(unit)
                .step_by(units)
                .take(sample.width)
                .copied()
                .collect()
        })
        .collect();
    let phi = sample.mapped(width, |x, phi| {
        for ((value, &x), feature) in phi.iter_mut().zip(x).zip(&plan.features) {
            *value = if feature.is_of_clock() { 0.0 } else { x };
        }
        let (x, hidden) = phi.split_at_mut(plan.features.len());
        for (unit, weights) in hidden.iter_mut().zip(&columns) {
            *unit = dot(weights, &x[..sample.width]).max(0.0);
        }
    });

    plan.clockless = plan.output.clone();
    let mut pipeline = model.pipeline();
    for head in 0..plan.heads.len() {
        let examples = returns.examples(head, &phi);
        let fit = |examples: &[Example<'_>]| match returns.record(head) {
            record if record.waits() => {
                let few: Vec<_> = examples
                    .iter()
                    .step_by(examples.len().div_ceil(LOGISTIC_EXAMPLES).max(1))
                    .copied()
                    .collect();
                Some(
                    Logistic::blank(few.first()?.0.len(), LOGISTIC_PENALTY)
                        .refit(&few, record)
                        .weights,
                )
            }
            _ => ridge::fit_above(examples, LEAST_PENALTY),
        };
        let linear: Vec<_> = examples
            .iter()
            .map(|&(phi, y)| (&phi[..solved], y))
            .collect();
        if let Some(weights) = fit(&linear) {
            pipeline.weights().clockless[head * solved..][..solved].copy_from_slice(&weights);
        }
        if plan.settings.has(Settings::NETWORK)
            && !is_advised(head)
            && let Some(weights) = fit(&examples)
        {
            plan.clockless[head * width..][..width].copy_from_slice(&weights);
        }
    }
    model.design = plan.design().words().collect();
}
