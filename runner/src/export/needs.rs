//! The memory that an exported model needs on a 32-bit chip.
//!
//! RAM and the model's flash follow from its shape. Code and stack depend on the chip and the
//! compiler, so they are bounds. `boards/run test` checks all of them on every chip.

use std::fmt;

use serde::Serialize;

use super::code::{self, Code};
use super::factory::{Details, Factory};
use crate::ram;

/// The code for a `Learner`, with the self-test and checkpoints.
const CODE: usize = 58 * 1024;
/// Its stack.
const STACK: usize = 2560;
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
    /// Closer bounds for a pipeline.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    chips: Vec<Code>,
}

impl Needs {
    pub fn of(factory: &Factory) -> Self {
        let ram = match &factory.details {
            Details::Learner { .. } => ram::learner(factory.footprint),
            Details::Pipeline(_) => ram::predictor(factory.footprint.words()),
        };
        let (mut code_flash, mut stack) = (CODE, STACK);
        let scratch = 4 * factory.scratch();
        stack += scratch;
        let mut chips = Vec::new();
        match &factory.details {
            Details::Learner { .. } => stack += GAME_STACK,
            Details::Pipeline(stages) => {
                chips = code::of(*stages, scratch);
                let most = |part: fn(&Code) -> usize| chips.iter().map(part).max().unwrap_or(0);
                (code_flash, stack) = (most(|chip| chip.code_flash), most(|chip| chip.stack));
            }
        }
        let model = factory.file.model().bytes().len();
        let origin = factory.origin();
        Self {
            ram,
            model_flash: model + origin.map_or(0, |origin| 4 * origin.weights.len()),
            code_flash,
            stack,
            checkpoint: tinytd::checkpoint::record_bytes(model as u32) as usize,
            chips,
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
            chips,
        } = self;
        writeln!(f, "RAM          {ram} bytes")?;
        writeln!(
            f,
            "checkpoints  two slots of flash, of {checkpoint} bytes or more each"
        )?;
        write!(f, "flash        {model_flash} bytes of model, and ")?;
        if chips.is_empty() {
            writeln!(f, "up to {code_flash} of code at opt-level s")?;
            return writeln!(f, "stack        up to {stack} bytes");
        }
        writeln!(f, "at opt-level s up to these bytes of code and stack:\n")?;
        writeln!(f, "{:14}to run it       with every call", "")?;
        writeln!(f, "{:14} code  stack     code  stack", "")?;
        for chip in chips {
            let Code {
                name,
                bare_code_flash,
                bare_stack,
                code_flash,
                stack,
            } = chip;
            writeln!(
                f,
                "  {name:11}{bare_code_flash:6}{bare_stack:7}{code_flash:9}{stack:7}"
            )?;
        }
        Ok(())
    }
}
