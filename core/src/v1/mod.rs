//! The learner of version-1 models and of [`PredictorConfig`]: one network that learns by
//! normalised TD(λ). Its arithmetic is fixed, since stored models go on learning with its bits.

mod blend;
mod channel;
mod clock;
mod counters;
mod inputs;
mod normaliser;
mod observe;
mod persist;
mod units;
mod update;

use rand_core::Rng;

use blend::Blend;
pub use channel::Scaling;
use clock::Clock;
pub(crate) use counters::Counters;
use counters::count;
use inputs::WARM_UP;
use normaliser::Normaliser;
use observe::Last;
use units::Units;
use update::Parts;

use crate::error::{check_finite, check_length, check_ratio, require};
use crate::network::Architecture;
use crate::pipeline::LIMIT;
use crate::{Encoding, Error, Footprint, PredictorConfig, Question, Setting, Storage};

/// Importance ratios above this are counted as large.
const LARGE_RATIO: f32 = 100.0;

/// All of the learner but its arrays.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub config: PredictorConfig,
    architecture: Architecture,
    /// Whether the storage lacks the memory for learning.
    pub frozen: bool,
    pub learning: bool,
    /// Observations taken into the estimate of the scaling.
    warmed: u32,
    units: Units,
    normaliser: Normaliser,
    blend: Blend,
    clock: Clock,
    last: Last,
    pub health: Counters,
    /// The last prediction. It is not stored.
    pub answer: f32,
}

impl State {
    pub const ZERO: Self = Self {
        config: PredictorConfig::ZERO,
        architecture: Architecture::EMPTY,
        frozen: false,
        learning: false,
        warmed: 0,
        units: Units::ZERO,
        normaliser: Normaliser::ZERO,
        blend: Blend::ZERO,
        clock: Clock::ZERO,
        last: Last::ZERO,
        health: bytemuck::zeroed(),
        answer: 0.0,
    };

    fn new(config: &PredictorConfig) -> Self {
        let architecture = Architecture::new(config.shape(), config.activation, config.width / 2);
        Self {
            config: *config,
            architecture,
            learning: true,
            ..Self::ZERO
        }
    }

    /// Lays `storage` out, and sets up all but the weights and the scaling.
    pub fn begin(storage: &mut impl Storage, config: &PredictorConfig) -> Result<Self, Error> {
        config.check()?;
        storage.arrange(config.footprint())?;
        storage.pool().extra.fill(0.0);
        Ok(Self::new(&config.completed()))
    }

    pub fn footprint(&self) -> Footprint {
        if self.frozen {
            self.config.frozen_footprint()
        } else {
            self.config.footprint()
        }
    }

    /// Counts a refused input, and learns nothing across the hole that it leaves.
    fn refuse(&mut self, error: Error) -> Error {
        count(&mut self.health.refused);
        self.unlink();
        error
    }
}

/// A state and its arrays. [`Predictor`](crate::Predictor) documents the calls.
pub(crate) struct Running<'a, S> {
    pub state: &'a mut State,
    pub storage: &'a mut S,
}

impl<S: Storage> Running<'_, S> {
    /// Draws the weights of a state that has just begun.
    pub fn seed(&mut self, rng: &mut impl Rng) -> Result<(), Error> {
        let config = self.state.config;
        let mut parts = self.parts()?;
        let shape = config.shape();
        // The first layer's sums should be near unit size.
        let active_inputs = match config.encoding {
            Encoding::Raw => 1,
            Encoding::Knots(_) => config.readings,
            Encoding::Standard | Encoding::Trends => shape.inputs,
        };
        parts.seed(&mut |weights| {
            weights.draw(shape, 1.0 / active_inputs as f32, rng);
            weights.mirror(shape);
        });
        parts.inputs.open();
        Ok(())
    }

    pub fn set_scaling(&mut self, index: usize, scaling: &Scaling) -> Result<(), Error> {
        let warming = self.state.warmed < WARM_UP;
        if !self.parts()?.inputs.set_scaling(index, scaling, warming)? {
            self.state.warmed = WARM_UP;
        }
        Ok(())
    }

    #[inline]
    pub fn observe(&mut self, readings: &[f32], ticks: u32) -> Result<f32, Error> {
        self.state.architecture.check_started()?;
        check_length(readings, self.state.config.readings)?;
        check_finite(readings).map_err(|error| self.state.refuse(error))?;
        self.state.answer = finite(self.parts()?.observe(readings, ticks))?;
        Ok(self.state.answer)
    }

    pub fn reward(&mut self, reward: f32) -> Result<(), Error> {
        self.state.architecture.check_started()?;
        Setting::Question.require(self.state.config.question == Question::Reward)?;
        let total = self.state.last.reward + reward;
        require(total.abs() <= LIMIT, Error::NonFinite)
            .map_err(|error| self.state.refuse(error))?;
        self.state.last.reward = total;
        Ok(())
    }

    pub fn importance_ratio(&mut self, ratio: f32) -> Result<(), Error> {
        self.state.architecture.check_started()?;
        check_ratio(ratio).map_err(|error| self.state.refuse(error))?;
        if ratio > LARGE_RATIO {
            count(&mut self.state.health.large_ratios);
        }
        self.state.last.ratio = ratio;
        Ok(())
    }

    pub fn terminate(&mut self) {
        if let Ok(mut parts) = self.parts() {
            parts.terminate();
        }
    }

    pub fn gap(&mut self) {
        if self.state.clock.running {
            count(&mut self.state.health.gaps);
        }
        self.state.end_run();
    }

    pub fn value(&mut self, readings: &[f32]) -> Result<f32, Error> {
        let mut parts = self.parts()?;
        check_length(readings, parts.state.config.readings)?;
        check_finite(readings)?;
        parts.inputs.encode_steady(readings);
        let output = parts.output();
        finite(
            parts
                .state
                .value(readings.last().copied().unwrap_or(0.0), output),
        )
    }

    pub fn set_learning(&mut self, learning: bool) -> Result<(), Error> {
        self.state.architecture.check_started()?;
        require(!(learning && self.state.frozen), Error::Frozen)?;
        if learning != self.state.learning {
            self.state.learning = learning;
            self.state.unlink();
            self.state.blend.interrupt();
        }
        Ok(())
    }

    /// Turns scaled readings back into raw ones.
    pub fn unscale(&mut self, readings: &mut [f32]) -> Result<(), Error> {
        self.parts()?.inputs.unscale(readings);
        Ok(())
    }

    #[inline]
    fn parts(&mut self) -> Result<Parts<'_>, Error> {
        self.state.architecture.check_started()?;
        Ok(Parts::new(self.state, self.storage.pool()))
    }
}

fn finite(value: f32) -> Result<f32, Error> {
    require(value.is_finite(), Error::Diverged)?;
    Ok(value)
}
