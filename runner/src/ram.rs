//! The bytes of RAM that a model takes on a 32-bit chip, stack aside.

use tinytd::Footprint;
use tinytd::pipeline::Design;

/// The settings and counters in a predictor, beside its arrays.
const PREDICTOR_STATE: usize = 344;
/// The same for the papers' learners.
const LEARNER_STATE: usize = 136;

/// What `design` learns in. This is the Rust export's figure, and the C99 export takes no more.
pub(crate) fn learning(design: &Design<'_>) -> usize {
    let layout = design.layout();
    bytes(layout.words.saturating_sub(layout.front), PREDICTOR_STATE)
}

/// The same for an export that only predicts.
pub(crate) fn frozen(design: &Design<'_>) -> usize {
    let layout = design.layout();
    bytes(layout.frozen.saturating_sub(layout.front), PREDICTOR_STATE)
}

/// What a predictor with this footprint takes.
pub(crate) fn predictor(footprint: Footprint) -> usize {
    bytes(footprint.words(), PREDICTOR_STATE)
}

/// The same for one of the papers' learners.
pub(crate) fn learner(footprint: Footprint) -> usize {
    bytes(footprint.words(), LEARNER_STATE)
}

/// The state has 64-bit counters, which round the whole up to a multiple of eight bytes.
fn bytes(words: usize, state: usize) -> usize {
    (4 * words + state).next_multiple_of(8)
}
