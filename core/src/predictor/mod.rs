//! The default learner: raw readings in, a prediction in the user's units out.

mod blend;
mod channel;
mod clock;
mod config;
mod health;
mod inputs;
mod observe;
mod pace;
mod persist;
mod replay;
mod units;
mod update;

use rand_core::Rng;

use blend::Blend;
use channel::LIMIT;
pub use channel::Scaling;
use clock::Clock;
pub use config::{Discount, Encoding, PredictorConfig, Preset, Question};
pub use health::Health;
use health::count;
use inputs::WARM_UP;
use observe::Last;
use pace::Pace;
pub(crate) use persist::stored_footprint;
use units::Units;
use update::Parts;

use crate::error::{check_finite, check_length, check_ratio, require};
use crate::network::Architecture;
use crate::{Error, Footprint, Setting, Storage};

/// Importance ratios above this are counted in [`Health::large_ratios`].
const LARGE_RATIO: f32 = 100.0;

/// The default learner: raw readings in, a prediction in the user's units out, with no tuning.
///
/// It scales its inputs and values, keeps their history, discounts by elapsed time, and guards
/// against bad readings. While it learns a signal it also tracks how it fares against the signal's
/// present value, and falls back on that where it does no better.
///
/// Call [`observe`](Self::observe) with each set of readings. Before the next, say what followed
/// them: a [`reward`](Self::reward), an [`importance_ratio`](Self::importance_ratio), the
/// [end of the episode](Self::terminate) or a [`gap`](Self::gap).
///
/// ```
/// use tinytd::{Discount, Encoding, Fixed, Predictor, PredictorConfig};
///
/// const CONFIG: PredictorConfig = {
///     let mut config = PredictorConfig::reward(1, Discount::PerStep(0.5));
///     config.encoding = Encoding::Knots(2); // the reading is a state, 0 or 1
///     config
/// };
/// let mut predictor: Predictor<tinytd::fixed!(CONFIG.footprint())> = Predictor::new(Fixed::new());
/// predictor.start(&CONFIG, &mut tinytd::rng(1))?;
///
/// // State 0 leads to state 1, which ends the episode with a reward of 8.
/// for _ in 0..500 {
///     predictor.observe(&[0.0], 0)?;
///     predictor.observe(&[1.0], 0)?;
///     predictor.reward(8.0)?;
///     predictor.terminate();
/// }
/// assert!((predictor.value(&[0.0])? - 4.0).abs() < 0.01);
/// # Ok::<(), tinytd::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Predictor<S> {
    /// In order: the average, θ, the trace and the off-policy correction, of those that are on.
    storage: S,
    state: State,
}

/// All of a predictor but its arrays.
#[derive(Clone, Debug)]
struct State {
    config: PredictorConfig,
    architecture: Architecture,
    /// Whether the storage lacks the memory for learning.
    frozen: bool,
    learning: bool,
    /// Observations taken into the estimate of the scaling.
    warmed: u32,
    units: Units,
    pace: Pace,
    blend: Blend,
    clock: Clock,
    last: Last,
    health: Health,
}

impl State {
    const ZERO: Self = Self {
        config: PredictorConfig::ZERO,
        architecture: Architecture::EMPTY,
        frozen: false,
        learning: false,
        warmed: 0,
        units: Units::ZERO,
        pace: Pace::ZERO,
        blend: Blend::ZERO,
        clock: Clock::ZERO,
        last: Last::ZERO,
        health: Health::ZERO,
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

    fn footprint(&self) -> Footprint {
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

impl<S: Storage> Predictor<S> {
    /// A predictor that must be started or loaded before use. With [`Fixed`](crate::Fixed) storage
    /// it is all zeros.
    pub const fn new(storage: S) -> Self {
        Self {
            storage,
            state: State::ZERO,
        }
    }

    /// Starts afresh, with learning on.
    pub fn start(&mut self, config: &PredictorConfig, rng: &mut impl Rng) -> Result<(), Error> {
        let mut parts = self.begin(config)?;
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

    /// Sets up all but the weights and the scaling.
    fn begin(&mut self, config: &PredictorConfig) -> Result<Parts<'_>, Error> {
        config.check()?;
        self.storage.arrange(config.footprint())?;
        self.storage.pool().extra.fill(0.0);
        self.state = State::new(config);
        self.parts()
    }

    /// Says what is usual for the reading at `index`, in place of the predictor's own estimate.
    /// Give it for every reading or none, just after [`start`](Self::start).
    pub fn set_scaling(&mut self, index: usize, scaling: &Scaling) -> Result<(), Error> {
        self.parts()?.inputs.set_scaling(index, scaling)?;
        self.state.warmed = WARM_UP;
        Ok(())
    }

    /// Takes the next readings, learns from the step that led to them, and predicts from them.
    ///
    /// `ticks` is the time on a clock that may wrap, and matters only with [`Discount::Horizon`].
    ///
    /// Readings that are not all finite are refused. That is counted, and nothing is learned
    /// across it. Readings far outside their usual range get a prediction but are not learned from.
    pub fn observe(&mut self, readings: &[f32], ticks: u32) -> Result<f32, Error> {
        self.state.architecture.check_started()?;
        check_length(readings, self.state.config.readings)?;
        check_finite(readings).map_err(|error| self.state.refuse(error))?;
        finite(self.parts()?.observe(readings, ticks))
    }

    /// Adds to the reward that followed the last observation, which is otherwise zero.
    pub fn reward(&mut self, reward: f32) -> Result<(), Error> {
        self.state.architecture.check_started()?;
        Setting::Question.require(self.state.config.question == Question::Reward)?;
        let total = self.state.last.reward + reward;
        require(total.abs() <= LIMIT, Error::NonFinite)
            .map_err(|error| self.state.refuse(error))?;
        self.state.last.reward = total;
        Ok(())
    }

    /// Gives the probability of the action taken after the last observation under the policy being
    /// evaluated, over that under the policy being followed. It is otherwise one.
    pub fn importance_ratio(&mut self, ratio: f32) -> Result<(), Error> {
        self.state.architecture.check_started()?;
        check_ratio(ratio).map_err(|error| self.state.refuse(error))?;
        if ratio > LARGE_RATIO {
            count(&mut self.state.health.large_ratios);
        }
        self.state.last.ratio = ratio;
        Ok(())
    }

    /// Says that the episode has terminated: nothing follows the last observation and its reward.
    /// An episode that was only cut short, as by a time limit, ends with a [`gap`](Self::gap).
    pub fn terminate(&mut self) {
        if let Ok(mut parts) = self.parts() {
            parts.terminate();
        }
    }

    /// Says that the next observation does not follow from the last, as after a reboot or lost
    /// samples. Nothing is learned across a gap, and the history starts anew.
    pub fn gap(&mut self) {
        if self.state.clock.running {
            count(&mut self.state.health.gaps);
        }
        self.state.end_run();
    }

    /// The network's prediction for `readings` that have held steady for long. Nothing is changed.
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

    /// Turns learning on or off. With it off, only the history and the counters change, and the
    /// prediction is the network's alone.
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

    /// Whether learning is on.
    pub fn is_learning(&self) -> bool {
        self.state.learning
    }

    /// Its settings.
    pub fn config(&self) -> &PredictorConfig {
        &self.state.config
    }

    /// Counters of what it has met.
    pub fn health(&self) -> Health {
        self.state.health
    }

    /// Turns scaled readings back into raw ones.
    #[doc(hidden)]
    pub fn unscale(&mut self, readings: &mut [f32]) -> Result<(), Error> {
        self.parts()?.inputs.unscale(readings);
        Ok(())
    }

    #[inline]
    fn parts(&mut self) -> Result<Parts<'_>, Error> {
        self.state.architecture.check_started()?;
        Ok(Parts::new(&mut self.state, self.storage.pool()))
    }
}

fn finite(value: f32) -> Result<f32, Error> {
    require(value.is_finite(), Error::Diverged)?;
    Ok(value)
}
