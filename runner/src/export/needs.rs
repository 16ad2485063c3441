//! The memory that an exported model needs on a 32-bit chip.
//!
//! RAM and the model's flash follow from its shape. Code and stack depend on the target and the
//! compiler, so they are bounds. `boards/run test` checks all of them on every target.

use std::fmt;

use serde::Serialize;
use tinytd::pipeline::Design;

use super::Language;
use super::factory::{Details, Factory};
use crate::heap;

/// With the self-test and checkpoints. The C library chooses the kind of learner at run time.
const RUST_CODE: usize = 48 * 1024;
const C_CODE: usize = 60 * 1024;
/// C's is more by its larger buffer for flash.
const RUST_STACK: usize = 2560;
const C_STACK: usize = 3328;
/// What solving a game takes beyond any other call. Only the papers' learners do that.
const GAME_STACK: usize = 640;

/// The C library's handle, which holds the front of a pipeline's state, with room to align it.
const C_HANDLE: usize = 400;

/// The bytes of RAM in which every export of `design` learns on a 32-bit chip, stack aside.
pub(crate) fn ram(design: &Design<'_>) -> usize {
    let layout = design.layout();
    C_HANDLE + 4 * (layout.words - layout.front)
}

/// The same for an export that only predicts.
pub(crate) fn frozen_ram(design: &Design<'_>) -> usize {
    let layout = design.layout();
    C_HANDLE + 4 * layout.frozen.saturating_sub(layout.front)
}

/// Sizes in bytes.
#[derive(Serialize)]
pub(super) struct Needs {
    ram: usize,
    /// The factory model, with its initial weights if they stay in flash.
    model_flash: usize,
    /// At most, at opt-level `s`.
    code_flash: usize,
    /// At most.
    stack: usize,
    /// One checkpoint. Each of the two slots must hold it.
    checkpoint: usize,
}

impl Needs {
    pub fn of(factory: &Factory, language: Language) -> Self {
        let footprint = factory.footprint;
        let ram = match (language, &factory.details) {
            (Language::Rust, Details::Predictor { .. }) => heap::predictor_ram(footprint),
            (Language::Rust, Details::Learner { .. }) => heap::learner_ram(footprint),
            (Language::C, _) => tinytd::ffi::TINYTD_STATE_SIZE + 4 * footprint.words(),
        };
        let (code_flash, stack) = match language {
            Language::Rust => (RUST_CODE, RUST_STACK),
            Language::C => (C_CODE, C_STACK),
        };
        let game_stack = match factory.details {
            Details::Predictor { .. } => 0,
            Details::Learner { .. } => GAME_STACK,
        };
        let model = factory.file.model().bytes().len();
        Self {
            ram,
            model_flash: model
                + factory
                    .origin()
                    .map_or(0, |origin| 4 * origin.weights.len()),
            code_flash,
            stack: stack + game_stack + 4 * factory.scratch(),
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
            "flash        {model_flash} bytes of model, and up to {code_flash} of code at opt-level s"
        )?;
        writeln!(f, "stack        up to {stack} bytes")?;
        writeln!(
            f,
            "checkpoints  two slots of flash, of {checkpoint} bytes or more each"
        )
    }
}
