//! A controller that a [`Trainer`] has taught: as a model, and at work.

use anyhow::{Context, Result, anyhow};
use tinytd::pipeline::Pipeline;

use super::Model;
use crate::control::Trainer;

impl Model {
    /// The controller as it is now, after trying `what`.
    #[doc(hidden)]
    pub fn of_trainer(trainer: &Trainer, what: &str) -> Result<Self> {
        trainer.file(what).map(Self)
    }

    /// A controller's best action for each row of `readings`, among those with no bit in `forbidden`.
    #[doc(hidden)]
    pub fn best_actions(&self, readings: &[f32], forbidden: u32) -> Result<Vec<usize>> {
        let (design, mut state) = self.0.pipeline().context("this model is no controller")?;
        let mut pipeline = Pipeline::new(&design, &mut state)?;
        let rows = readings.chunks(pipeline.design().inputs.len());
        rows.map(|row| {
            pipeline.evaluate_steady(row)?;
            pipeline
                .best_action(forbidden)
                .map_err(|error| match error {
                    tinytd::Error::Actions => anyhow!("every action is forbidden"),
                    other => other.into(),
                })
        })
        .collect()
    }
}
