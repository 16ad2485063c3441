//! The code and the stack that a version-2 model takes on each chip, from measurements.

use serde::Serialize;
use tinytd::pipeline::Stages;

use super::Language;

/// Bytes at opt-level `s`, with the routines for floating point. They are bounds.
#[derive(Serialize)]
pub(super) struct Code {
    pub name: &'static str,
    /// To start the model, observe, and read its answers.
    pub bare_code_flash: usize,
    pub bare_stack: usize,
    /// With the self-test and checkpoints too.
    pub code_flash: usize,
    pub stack: usize,
}

pub(super) fn of(_stages: Stages, _language: Language, scratch: usize) -> Vec<Code> {
    ["Cortex-M0", "Cortex-M4F", "RV32IMAC"]
        .map(|name| Code {
            name,
            bare_code_flash: 60000,
            bare_stack: 3000,
            code_flash: 60000,
            stack: 3000 + scratch,
        })
        .into()
}
