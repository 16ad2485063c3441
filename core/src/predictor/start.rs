//! A [`Predictor`] that starts with no model, and finds its own scales.

use rand_core::Rng;

use super::Predictor;
use crate::config::{PredictorConfig, Scaling};
use crate::error::{Error, Setting, require};
use crate::pipeline::{Pipeline, Settings};
use crate::recipe;
use crate::storage::Storage;

impl<S: Storage> Predictor<S> {
    /// Starts afresh with no model, and with learning on. It answers with the signal's present value,
    /// or with zero, until it has learned better.
    ///
    /// It finds each reading's scale and the usual step in its first 100 horizons or 1,024 rows,
    /// whichever is more, and learns meanwhile.
    #[inline(never)]
    pub fn start(&mut self, config: &PredictorConfig, rng: &mut impl Rng) -> Result<(), Error> {
        require(S::DESIGN.is_none(), Error::WrongKind)?;
        config.check_all()?;
        let lengths = [config.design_words(), config.state_words(false)];
        self.arrange(config.readings, lengths)?;
        recipe::start(config, self.words_mut()?, rng)
    }

    /// Says what is usual for the reading at `index`, in place of the predictor's own estimate.
    /// Call it just after [`start`](Self::start). A fitted model has its own, and refuses.
    pub fn set_scaling(&mut self, index: usize, scaling: &Scaling) -> Result<(), Error> {
        Setting::Scaling.require(self.has_draft(Settings::FROM_CONFIG))?;
        recipe::set_scaling(self.words_mut()?, index, scaling)
    }

    /// Observes, and takes the row into the scales.
    #[inline(never)]
    pub(super) fn survey(&mut self, readings: &[f32], ticks: u32) -> Result<(), Error> {
        let [design, state] = self.words_mut()?;
        match observe_unless_settling([design, state], readings, ticks)? {
            true => recipe::survey([design, state]),
            false => Ok(()),
        }
    }
}

/// Observes, and learns unless the scales are still settling. Says whether learning is on. It stands
/// apart so that its view has left the stack before the survey makes another.
#[inline(never)]
fn observe_unless_settling(
    [design, state]: [&mut [u32]; 2],
    readings: &[f32],
    ticks: u32,
) -> Result<bool, Error> {
    let mut view = Pipeline::new(design, state);
    let pipeline = view.as_mut().map_err(|error| *error)?;
    let is_learning = pipeline.is_learning();
    let is_settling = recipe::is_settling(pipeline);
    pipeline.set_learning(is_learning && !is_settling)?;
    let observed = pipeline.observe(readings, ticks);
    pipeline.set_learning(is_learning)?;
    observed.map(|_| is_learning)
}
