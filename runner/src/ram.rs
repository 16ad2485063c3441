//! The bytes of RAM that a model takes on a 32-bit chip, stack aside.

use tinytd::Footprint;
use tinytd::pipeline::Design;

/// The two lengths in a predictor, beside its words.
const PREDICTOR_STATE: usize = 8;
/// The settings and counters in a `Learner`, beside its arrays.
const LEARNER_STATE: usize = 136;

/// What `design` learns in. This is the Rust export's figure, and the C99 export takes no more.
pub(crate) fn learning(design: &Design<'_>) -> usize {
    predictor(design.layout().words)
}

/// The same for an export that only predicts.
pub(crate) fn frozen(design: &Design<'_>) -> usize {
    predictor(design.layout().frozen)
}

/// What a predictor with a state of so many `words` takes.
pub(crate) fn predictor(words: usize) -> usize {
    4 * words + PREDICTOR_STATE
}

/// What a `Learner` takes. Its 64-bit counters round the whole up to a multiple of eight bytes.
pub(crate) fn learner(footprint: Footprint) -> usize {
    (4 * footprint.words() + LEARNER_STATE).next_multiple_of(8)
}

/// Reads a number of bytes such as `8KiB`.
pub fn parse_size(text: &str) -> Result<usize, &'static str> {
    let size = parse_size::parse_size(text).ok();
    size.and_then(|size| size.try_into().ok())
        .ok_or("give a size such as 4096, 8KiB or 20kB")
}
