//! The memory that a C99 export needs.
//!
//! RAM and the model's flash are exact. Code and stack are estimates for a Cortex-M0 under GCC 12 at
//! `-Os`, from the length of the model's own source and from its stages. Their constants bound over a
//! hundred fitted and random models, with a margin. `tests/tests/c99/sizes.rs` checks them.

use std::fmt;

use serde::Serialize;
use tinytd::pipeline::Neural;

use super::factory::Factory;

/// Saving and loading, with the CRC's table and beside the labels.
const SAVING_CODE: usize = 2080;
/// The store, with the division that it brings in.
const STORE_CODE: usize = 3000;
/// The kernels in assembly, less the loops that they replace.
const ASSEMBLY_CODE: usize = 420;
/// What a later checkpoint has beside the state and its checksum.
const SHORT_HEADER: usize = 12;
/// Thumb code takes more instructions and registers to reach into a state larger than this.
const NEAR_STATE: usize = 1024;

/// Sizes in bytes.
#[derive(Serialize)]
pub(super) struct Needs {
    ram: usize,
    /// The design and the factory state.
    model_flash: usize,
    /// With the self-test and the routines for floats.
    code_flash: usize,
    /// What saving and loading add, and what the store adds to that.
    saving_flash: usize,
    store_flash: usize,
    stack: usize,
    /// The first checkpoint in a slot, which each must hold, and every later one.
    checkpoint: usize,
    later_checkpoint: usize,
}

impl Needs {
    /// `words` counts the names and numbers in the source of its stages.
    pub fn of(factory: &Factory, words: usize) -> Self {
        let (design, uses) = (factory.design(), &factory.uses);
        let ram = size_of_val(&*factory.state);
        // A loop over one item is no loop.
        let (heads, horizons) = (design.heads.len() > 1, design.horizons.len() > 1);
        let code = 2 * words - 840 + when(heads, 440) + when(ram > NEAR_STATE, 380);
        let code = code + when(uses.busy, ASSEMBLY_CODE);
        let stack = if uses.learning {
            let solver = when(uses.solves, if uses.lstd { 90 } else { 24 });
            316 + solver
                + when(heads, 32)
                + when(horizons, 24)
                + when(uses.profiles, 44)
                + when(uses.paced, 16)
        } else {
            let stages =
                when(uses.intervals, 32) + when(uses.windows, 24) + when(uses.profiles, 56);
            176 + (stages + when(heads, 8)).min(96)
        };
        let [more_code, more_stack] = design.neural.first().map_or([0; 2], beyond_the_source);
        let (code, stack) = (code + more_code, stack + more_stack);
        let constants = [factory.design_words(), factory.learned(), factory.matrix()];
        let saved = factory.file.model().bytes().len();
        Self {
            ram,
            model_flash: constants.into_iter().map(size_of_val).sum(),
            code_flash: code.next_multiple_of(4),
            saving_flash: SAVING_CODE + factory.preamble().len(),
            store_flash: STORE_CODE,
            stack: stack.next_multiple_of(4),
            checkpoint: tinytd::checkpoint::record_bytes(saved as u32) as usize,
            later_checkpoint: SHORT_HEADER + factory.saved_state().len(),
        }
    }
}

/// The code and the stack that the papers' network adds: its partial sums and, for a game in mixed
/// strategies, the compiler's routines for doubles and the tableau.
fn beyond_the_source(neural: &Neural) -> [usize; 2] {
    let (pairs, replies) = (neural.actions as usize, usize::from(neural.replies));
    let tableau = 8 * (pairs / replies + 1) * (replies + 2);
    let solves = neural.method == Neural::MINIMAX;
    [when(solves, 7000), 64 + when(solves, 128 + tableau)]
}

fn when(condition: bool, bytes: usize) -> usize {
    if condition { bytes } else { 0 }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            ram,
            model_flash,
            code_flash,
            saving_flash,
            store_flash,
            stack,
            checkpoint,
            later_checkpoint,
        } = self;
        let flash = model_flash + code_flash;
        writeln!(f, "RAM          {ram} bytes")?;
        writeln!(
            f,
            "flash        {flash} bytes: {model_flash} of model, and about {code_flash} of code"
        )?;
        writeln!(f, "stack        about {stack} bytes")?;
        writeln!(
            f,
            "saving       {saving_flash} more bytes of flash if you call it, and {store_flash} more for the store"
        )?;
        writeln!(
            f,
            "checkpoints  two slots of flash, of {checkpoint} bytes or more each; later saves add {later_checkpoint}"
        )
    }
}
