//! What a model takes on a chip.

use std::fmt;

use serde::Serialize;

use super::words::count;
use crate::cost::Instructions;
use crate::log::TimeUnit;
use crate::model_file::ModelFile;
use crate::ram;
use crate::train::Plan;

/// What the saved model takes on a chip.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Device {
    /// RAM while it learns.
    pub ram_bytes: usize,
    /// RAM if it only predicts.
    pub frozen_ram_bytes: usize,
    /// The size of its file.
    pub model_bytes: usize,
    /// Each is one multiply and add in a prediction.
    pub weights: usize,
    /// What a step takes on a Cortex-M0 while it learns, as an estimate.
    pub instructions: Instructions,
    /// The unit of the time that it is given, if it has a clock.
    pub tick: Option<TimeUnit>,
    /// The same in seconds.
    pub tick_seconds: Option<f64>,
}

impl Device {
    /// Of a `plan`, which was saved as `file`.
    pub(crate) fn of(plan: &Plan, file: &ModelFile) -> Self {
        let design = plan.design();
        let tick = file.labels.columns.time.as_ref().and_then(|time| time.tick);
        Self {
            ram_bytes: ram::learning(&design),
            frozen_ram_bytes: ram::frozen(&design),
            weights: plan.heads.len() * usize::from(plan.settings.solved)
                + plan.hidden.len()
                + plan.output.len()
                + plan.thetas.len()
                + 4 * plan.grids.len() * design.actions(),
            instructions: Instructions::of(&design, true),
            tick,
            tick_seconds: tick.map(|tick| tick.seconds()),
            model_bytes: file.model().bytes().len(),
        }
    }

    /// The last lines of a summary of the model that is called `name`.
    pub(crate) fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(tick) = self.tick {
            writeln!(f, "The device gives the time in ticks of 1 {tick}.")?;
        }
        writeln!(
            f,
            "Saved {name}: {} bytes, and {} bytes of RAM while learning or {} frozen.",
            count(self.model_bytes),
            count(self.ram_bytes),
            count(self.frozen_ram_bytes),
        )
    }
}
