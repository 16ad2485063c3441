//! The memory that a C99 export needs.
//!
//! RAM and the model's flash are exact. Code and stack are estimates for a Cortex-M0 under GCC 12 at
//! `-Os`, from the length of the model's own source and from its stages. Their constants bound over a
//! hundred fitted and random models, with a margin. `tests/tests/c99/sizes.rs` checks them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Mutex;

use serde::Serialize;
use tinytd::pipeline::{Design, Neural};

use super::factory::Factory;
use super::render::words_of;
use super::uses::Uses;
use crate::cost::{self, Instructions};

/// Saving and loading, with the CRC's table and beside the labels.
const SAVING_CODE: usize = 2200;
/// The store, with the division that it brings in.
const STORE_CODE: usize = 3000;
/// The kernels in assembly, less the loops that they replace.
const ASSEMBLY_CODE: usize = 420;
/// What a later checkpoint has beside the state and its checksum.
const SHORT_HEADER: usize = 12;
/// Thumb code takes more instructions and registers to reach into a state larger than this.
const NEAR_STATE: usize = 1024;
/// Other chips' code beside a Cortex-M0's. An ATmega moves each float a byte at a time.
const ATMEGA_CODE_PERCENT: usize = 200;
const ESP8266_CODE_PERCENT: usize = 130;
/// The constants beside the model's, which an ESP8266 keeps in RAM too.
const SMALL_TABLES: usize = 256;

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
    /// On chips that differ much from a Cortex-M0.
    atmega: Chip,
    esp8266: Chip,
}

/// What the model and its code take on another chip, with the compiler's routines for floats.
#[derive(Serialize)]
struct Chip {
    flash: usize,
    ram: usize,
}

impl Needs {
    /// `words` counts the names and numbers in the source of its stages.
    pub fn of(factory: &Factory, words: usize) -> Self {
        let (design, uses) = (factory.design(), &factory.uses);
        let ram = size_of_val(&*factory.state);
        let constants = [factory.design_words(), factory.learned(), factory.matrix()];
        let saved = factory.file.model().bytes().len();
        let model_flash = constants.into_iter().map(size_of_val).sum();
        let code_flash = code(&design, uses, words, ram);
        let flash = |percent: usize| model_flash + code_flash * percent / 100;
        Self {
            atmega: Chip {
                flash: flash(ATMEGA_CODE_PERCENT),
                ram,
            },
            esp8266: Chip {
                flash: flash(ESP8266_CODE_PERCENT),
                ram: ram + model_flash + SMALL_TABLES,
            },
            ram,
            model_flash,
            code_flash,
            saving_flash: SAVING_CODE + factory.preamble().len(),
            store_flash: STORE_CODE,
            stack: stack(&design, uses).next_multiple_of(4),
            checkpoint: tinytd::checkpoint::record_bytes(saved as u32) as usize,
            later_checkpoint: SHORT_HEADER + factory.saved_state().len(),
        }
    }
}

/// The stack of a design's deepest call.
fn stack(design: &Design<'_>, uses: &Uses) -> usize {
    // A loop over one item is no loop.
    let (heads, horizons) = (design.heads.len() > 1, design.horizons.len() > 1);
    let makes_up = uses.paced && uses.hold;
    let stages = if uses.learning {
        286 + when(uses.solves, 50)
            + when(uses.lstd, 24)
            + when(heads, 37)
            + when(horizons, 28)
            + when(uses.profiles, 24)
            + when(uses.paced, 44)
            + when(makes_up, 89)
            + when(uses.sums, 13)
            + when(design.settings.pending > 0, 23)
    } else {
        184 + when(uses.sums || uses.directions, 4)
            + when(heads, 24)
            + when(horizons, 4)
            + when(uses.profiles, 60)
            + when(uses.paced, 100)
            + when(makes_up, 80)
            + when(uses.intervals, 64)
            + when(uses.busy, 44)
            + when(uses.windows, if uses.busy { 8 } else { 36 })
    };
    let neural = design
        .neural
        .iter()
        .map(|it| when(uses.learning, 120) + beyond_the_source(it)[1]);
    stages
        + neural
            .sum::<usize>()
            .max(when(!design.controller.is_empty(), 208))
}

/// The code of a design whose stages have so many `words`, and whose state has `ram` bytes.
fn code(design: &Design<'_>, uses: &Uses, words: usize, ram: usize) -> usize {
    let loops = when(design.heads.len() > 1, 440)
        + when(ram > NEAR_STATE, 380)
        + when(!design.tests.is_empty(), 400);
    let more = design
        .neural
        .first()
        .map_or(0, |it| beyond_the_source(it)[0]);
    (2 * words - 840 + loops + more + when(uses.busy, ASSEMBLY_CODE)).next_multiple_of(4)
}

/// At least the flash that an export of `design` prints, if it learns. The design need not be sound.
pub(crate) fn flash_of(design: &Design<'_>) -> usize {
    /// The words that a whole model's numbers add to its stages, at most.
    const NUMBERS: usize = 12;
    /// A search asks of many designs that differ only in their sizes.
    static WORDS: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());
    let (uses, layout) = (Uses::of(design, true), design.layout());
    let parts = Uses {
        memories: uses.memories.min(1),
        spare: uses.spare.min(1),
        ..Uses::of(design, true)
    };
    let key = serde_json::to_string(&parts).expect("it has only text keys");
    let known = || WORDS.lock().expect("nothing panics under this lock");
    let words = known().get(&key).copied();
    let words = words.unwrap_or_else(|| words_of(design, &parts).expect("the templates are sound"));
    known().insert(key, words);
    let kept = layout.words - layout.scratch - layout.history.len() - uses.spare;
    4 * (design.words().count() + kept) + code(design, &uses, words + NUMBERS, 4 * layout.words)
}

/// What the calls take on a Cortex-M0, in instructions.
#[derive(Serialize)]
pub(super) struct Time {
    #[serde(flatten)]
    step: Instructions,
    /// A save that adds to its slot, and the first in a slot.
    save: usize,
    first_save: usize,
    /// Whether a call makes up the steps since the last.
    #[serde(skip)]
    makes_up: bool,
}

impl Time {
    pub fn of(factory: &Factory, needs: &Needs) -> Self {
        let uses = &factory.uses;
        Self {
            step: Instructions::of(&factory.design(), uses.learning),
            save: cost::saving(needs.later_checkpoint),
            first_save: cost::saving(needs.checkpoint),
            makes_up: uses.paced && uses.hold,
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Instructions { mean, worst } = self.step;
        writeln!(
            f,
            "a step       about {mean} instructions, and {worst} at worst"
        )?;
        if self.makes_up {
            writeln!(
                f,
                "             (a call takes every step since the last call, up to 256)"
            )?;
        }
        let (later, first) = (self.save, self.first_save);
        writeln!(
            f,
            "a save       about {later} instructions, and {first} for the first in a slot"
        )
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
            atmega,
            esp8266,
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
        )?;
        writeln!(
            f,
            "an ATmega    about {} bytes of flash, and the same RAM",
            atmega.flash
        )?;
        writeln!(
            f,
            "an ESP8266   about {} bytes of flash, and {} of RAM, where it keeps constants",
            esp8266.flash, esp8266.ram
        )
    }
}
