//! Trains a model that exists on more rows.
//!
//! Its design stays word for word, constant weights and all. What a device has learned means something
//! only beside those words, so this is what lets new firmware go on from the old one's checkpoints.

use anyhow::Result;
use tinytd::pipeline::{Counters, Design};

use super::plan::{Model, Plan};
use crate::task::Task;

/// What `model`, which is ready to learn, becomes after the rows of `task`.
pub(super) fn train(task: &Task<'_>, model: &Model) -> Result<Model> {
    let mut model = model.clone();
    let mut pipeline = model.pipeline();
    task.stream(&mut pipeline, |_, _| {})?;
    *pipeline.counters() = Counters::default();
    pipeline.begin_series();
    task.watch.advance(40)?;
    Ok(model)
}

/// The plan that `model` has.
pub(super) fn plan_of(model: &Model) -> Result<Plan> {
    let (design, mut running) = (Design::parse(&model.design)?, model.clone());
    let mut pipeline = running.pipeline();
    let weights = pipeline.weights();
    Ok(Plan {
        settings: *design.settings,
        inputs: design.inputs.into(),
        features: design.features.into(),
        periods: design.periods.into(),
        profiles: design.profiles.into(),
        horizons: design.horizons.into(),
        heads: design.heads.into(),
        hidden: [design.hidden, weights.hidden].concat(),
        output: [design.output, weights.output].concat(),
        clockless: design.clockless.into(),
        codes: design.codes.into(),
        neural: design.neural.into(),
        origin: design.origin.into(),
        table: design.table.into(),
        tests: design.tests.into(),
        dynamics: design.dynamics.into(),
        terms: design.terms.into(),
        outlooks: design.outlooks.into(),
        controller: design.controller.into(),
        grids: design.grids.into(),
        endings: design.endings.into(),
        thetas: weights.neural.into(),
    })
}
