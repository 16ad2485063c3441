//! The memory that an exported model needs on a 32-bit chip.
//!
//! RAM and the model's flash follow from its shape. Code and stack depend on the chip and the
//! compiler, so they are bounds for any model. `boards/run test` checks all of them on every chip.

use std::fmt;

use serde::Serialize;

use super::factory::{Details, Factory};
use crate::ram;

/// The code of firmware that makes every call, with the self-test and checkpoints.
const CODE: usize = 76 * 1024;
/// Its stack.
const STACK: usize = 4352;
/// What solving a game takes beyond any other call. Only the papers' learners do that.
const GAME_STACK: usize = 640;

/// Sizes in bytes.
#[derive(Serialize)]
pub(super) struct Needs {
    ram: usize,
    /// The factory model, with its initial weights if they stay in flash.
    model_flash: usize,
    /// At most, on any chip, at opt-level `s`.
    code_flash: usize,
    /// At most, on any chip.
    stack: usize,
    /// One checkpoint. Each of the two slots must hold it.
    checkpoint: usize,
}

impl Needs {
    pub fn of(factory: &Factory) -> Self {
        let ram = match &factory.details {
            Details::Learner { .. } => ram::learner(factory.footprint),
            Details::Pipeline(_) => ram::predictor(factory.footprint.words()),
        };
        let game = match &factory.details {
            Details::Learner { .. } => true,
            Details::Pipeline(stages) => stages.has(tinytd::pipeline::Stages::PAPERS),
        };
        let model = factory.file.model().bytes().len();
        let origin = factory.origin();
        Self {
            ram,
            model_flash: model + origin.map_or(0, |origin| 4 * origin.weights.len()),
            code_flash: CODE,
            stack: STACK + 4 * factory.scratch() + GAME_STACK * usize::from(game),
            checkpoint: tinytd::checkpoint::record_bytes(model as u32) as usize,
        }
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            ram,
            model_flash,
            code_flash,
            stack,
            checkpoint,
        } = self;
        writeln!(f, "RAM          {ram} bytes")?;
        writeln!(
            f,
            "checkpoints  two slots of flash, of {checkpoint} bytes or more each"
        )?;
        writeln!(
            f,
            "flash        {model_flash} bytes of model, and up to {code_flash} of code at opt-level s"
        )?;
        writeln!(
            f,
            "             (a small model takes a quarter of that; `cargo size` gives your firmware's)"
        )?;
        writeln!(f, "stack        up to {stack} bytes")
    }
}
