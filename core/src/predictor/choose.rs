//! The calls of a controller: a model from `tinytd fit --choose`, or one that learns by trying.

use super::Predictor;
use crate::error::Error;
use crate::storage::Storage;

impl<S: Storage> Predictor<S> {
    /// Picks the action that is to follow the last observation, numbered from 0. Give its
    /// [`reward`](Self::reward) before the next one, and say if another [`action`](Self::action) was
    /// taken in its place.
    ///
    /// `forbidden` has a bit for each action that must not be picked: `1 << 2` rules out action 2.
    /// It is an error to forbid all, or to choose after an observation that was refused.
    pub fn choose(&mut self, forbidden: u32) -> Result<usize, Error> {
        self.with_pipeline(|pipeline| pipeline.choose(forbidden))?
    }

    /// Sets the share of its choices that are random, from 0 to 1. It explores only while it learns.
    pub fn set_exploration(&mut self, share: f32) -> Result<(), Error> {
        self.with_pipeline(|pipeline| pipeline.set_exploration(share))?
    }

    /// Starts its random numbers from `seed`, such as a serial number. A checkpoint keeps their place.
    pub fn seed(&mut self, seed: u32) -> Result<(), Error> {
        self.with_pipeline(|pipeline| pipeline.seed(seed))?
    }
}
