//! What `tinytd fit` needs to train on a whole log, where rows can be replayed in any order.
//!
//! These are hidden from the manual, and may change with the runner.

use super::{Running, State, Units};
use crate::error::{check_length, is_magnitude, require};
use crate::slices::{copy, run_mut};
use crate::{Error, PredictorConfig, Setting, Storage};

impl State {
    pub fn units(&self) -> (f32, f32) {
        (self.units.offset.value, self.units.scale)
    }
}

impl<S: Storage> Running<'_, S> {
    /// Fixes the offset and scale, which are otherwise learned.
    pub fn set_units(&mut self, offset: f32, scale: f32) -> Result<(), Error> {
        Setting::Scaling.require(offset.is_finite() && is_magnitude(scale) && scale > 0.0)?;
        self.state.units = Units::given(offset, scale);
        Ok(())
    }

    /// The network's output for stored features.
    pub fn output(&mut self, features: &[f32]) -> Result<f32, Error> {
        let mut parts = self.parts()?;
        check_length(features, parts.state.architecture.shape.inputs)?;
        Ok(parts
            .state
            .architecture
            .forward(parts.weights.view(), features, &mut parts.tape))
    }

    /// Moves the output for stored features toward `target`, and gives the error before the step.
    pub fn rehearse(
        &mut self,
        features: &[f32],
        target: f32,
        step_size: f32,
    ) -> Result<f32, Error> {
        let mut parts = self.parts()?;
        let network = &parts.state.architecture;
        check_length(features, network.shape.inputs)?;
        let error = target - network.forward(parts.weights.view(), features, &mut parts.tape);
        require(error.is_finite(), Error::NonFinite)?;
        let gradient = network.backward(parts.weights.view(), features, &mut parts.tape);
        let step_sizes = parts
            .state
            .normaliser
            .step_sizes(gradient.squared_norm(), step_size);
        gradient.add_to(&mut parts.weights, step_sizes.weighted(1.0) * error);
        Ok(error)
    }

    /// Makes a new ReLU network on standardised readings linear, by leaving each unit nothing but
    /// a bias so large that it is always active.
    pub fn straighten(&mut self) -> Result<(), Error> {
        const BIAS: f32 = 64.0;
        let mut parts = self.parts()?;
        Setting::Scaling.require(parts.inputs.standardises())?;
        // The constant feature follows the readings.
        let (constant, width) = (parts.state.config.readings, parts.state.config.width);
        parts.seed(&mut |weights| {
            weights.clear();
            run_mut(weights.first, constant, width).fill(BIAS);
        });
        Ok(())
    }

    /// Starts afresh with `config`, but with the network and scalings of `trained`.
    pub fn start_like(
        &mut self,
        config: &PredictorConfig,
        trained: &State,
        storage: &S,
    ) -> Result<(), Error> {
        let needed = trained.architecture.shape;
        let same = config.shape() == needed && config.encoding == trained.config.encoding;
        require(same, Error::Shape { needed })?;
        *self.state = State::begin(self.storage, config)?;
        self.parts()?
            .seed(&mut |weights| weights.assign(storage.weights(0)));
        copy(self.storage.pool().extra, storage.extra());
        (self.state.warmed, self.state.units) = (trained.warmed, trained.units);
        Ok(())
    }
}
