//! What `tinytd fit` needs to train the version-1 learner on a whole log.

use super::{Engine, Predictor};
use crate::{Error, PredictorConfig, Storage};

#[doc(hidden)]
#[allow(missing_docs)]
impl<S: Storage> Predictor<S> {
    pub fn features(&self) -> &[f32] {
        let count = self.config().shape().inputs;
        self.storage.extra().get(..count).unwrap_or_default()
    }

    pub fn units(&self) -> (f32, f32) {
        self.v1_state().map_or((0.0, 0.0), |state| state.units())
    }

    pub fn set_units(&mut self, offset: f32, scale: f32) -> Result<(), Error> {
        self.v1().ok_or(Error::WrongKind)?.set_units(offset, scale)
    }

    pub fn output(&mut self, features: &[f32]) -> Result<f32, Error> {
        self.v1().ok_or(Error::WrongKind)?.output(features)
    }

    pub fn rehearse(&mut self, features: &[f32], target: f32, step: f32) -> Result<f32, Error> {
        self.v1()
            .ok_or(Error::WrongKind)?
            .rehearse(features, target, step)
    }

    pub fn straighten(&mut self) -> Result<(), Error> {
        self.v1().ok_or(Error::WrongKind)?.straighten()
    }

    pub fn start_like(&mut self, config: &PredictorConfig, trained: &Self) -> Result<(), Error> {
        let Engine::V1(state) = &trained.engine else {
            return Err(Error::WrongKind);
        };
        self.v1()
            .ok_or(Error::WrongKind)?
            .start_like(config, state, &trained.storage)
    }
}
