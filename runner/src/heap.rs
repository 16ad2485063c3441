//! The core's learners, with their memory on the host's heap.

use aligned_vec::{AVec, ConstAlign};
use tinytd::{Buffer, Error, Footprint, LearnerConfig};

/// Storage aligned to a cache line, so that the widest vectors do not straddle two.
pub(crate) type Heap = Buffer<AVec<f32, ConstAlign<64>>>;
pub(crate) type Predictor = tinytd::Predictor<Heap>;
pub(crate) type Learner = tinytd::Learner<Heap>;

/// Storage for `footprint`. For a shape past the core's limit it is empty, and the core says why.
pub(crate) fn storage(footprint: Footprint) -> Heap {
    let allowed = footprint.shape.weights() <= tinytd::Shape::MAX_WEIGHTS;
    let words = if allowed { footprint.words() } else { 0 };
    Buffer::new(AVec::from_iter(64, std::iter::repeat_n(0.0, words)))
}

/// A learner at the initial weights that `seed` draws.
pub(crate) fn start_learner(config: &LearnerConfig, seed: u64) -> Result<Learner, Error> {
    let mut learner = Learner::new(storage(config.footprint()));
    learner.start(config, &mut tinytd::rng(seed))?;
    Ok(learner)
}
