//! The core's learners, with their memory on the host's heap.

use aligned_vec::{AVec, ConstAlign};
use tinytd::{Buffer, Error, Footprint, PredictorConfig};

/// Storage aligned to a cache line, so that the widest vectors do not straddle two.
pub(crate) type Heap = Buffer<AVec<f32, ConstAlign<64>>>;
pub(crate) type Predictor = tinytd::Predictor<Heap>;
pub(crate) type Learner = tinytd::Learner<Heap>;

/// Bytes of settings and counters in a predictor on a 32-bit chip, beside its arrays.
const PREDICTOR_STATE: usize = 344;
/// The same for the papers' learners.
const LEARNER_STATE: usize = 136;

/// Storage for `footprint`. For a shape past the core's limit it is empty, and the core says why.
pub(crate) fn storage(footprint: Footprint) -> Heap {
    let allowed = footprint.shape.weights() <= tinytd::Shape::MAX_WEIGHTS;
    let words = if allowed { footprint.words() } else { 0 };
    Buffer::new(AVec::from_iter(64, std::iter::repeat_n(0.0, words)))
}

/// A new predictor with random weights.
pub(crate) fn start_predictor(config: &PredictorConfig, seed: u64) -> Result<Predictor, Error> {
    let mut predictor = Predictor::new(storage(config.footprint()));
    predictor.start(config, &mut tinytd::rng(seed))?;
    Ok(predictor)
}

/// The RAM that a predictor with this footprint takes on a 32-bit chip, stack aside.
pub(crate) fn predictor_ram(footprint: Footprint) -> usize {
    device_ram(footprint, PREDICTOR_STATE)
}

/// The same for one of the papers' learners.
pub(crate) fn learner_ram(footprint: Footprint) -> usize {
    device_ram(footprint, LEARNER_STATE)
}

/// The state has 64-bit counters, which round the whole up to a multiple of eight bytes.
fn device_ram(footprint: Footprint, state: usize) -> usize {
    (4 * footprint.words() + state).next_multiple_of(8)
}
