//! The papers' methods with their weights, in storage of any size that is known when compiling.

mod batch;
mod persist;
mod status;

use rand_core::Rng;

pub use batch::Batch;
pub(crate) use persist::stored_config;
use status::Monitor;
pub use status::Status;

use crate::error::{check_finite, check_length, require};
use crate::method::{Ball, LearnerConfig, Method, Origin, Parts, Reach, Step, Transition};
use crate::network::{Architecture, Network, Weights, WeightsMut, draw_positive_units};
use crate::{Error, Footprint, Setting, Shape, Storage, average};

/// The papers' methods, exactly as they give them: projected TD, Q-learning, minimax Q and GTD.
///
/// It takes features of about unit length, and needs a step size and a radius that suit the
/// problem. [`Predictor`](crate::Predictor) takes raw readings and needs neither.
///
/// ```
/// use tinytd::{Fixed, Learner, LearnerConfig, Next, Shape, Transition};
///
/// // `new` is all zeros, so in firmware this is a static. It is seeded in place.
/// let mut learner = Learner::new(Fixed::<2, 32>::new());
/// learner.start(&LearnerConfig::td(Shape::new(2, 32, 1)), &mut tinytd::rng(7))?;
///
/// // A leads to B, and B ends the episode with a reward of 1.
/// let (a, b) = ([1.0, 0.0], [0.0, 1.0]);
/// for _ in 0..500 {
///     learner.step(&Transition::new(&a, 0.0, 0.5, Next::State(&b)))?;
///     learner.step(&Transition::new(&b, 1.0, 0.5, Next::End))?;
/// }
/// assert!((learner.network()?.value(&a)? - 0.5).abs() < 1e-3);
/// # Ok::<(), tinytd::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Learner<S> {
    /// In order: the average if any, θ, the dual or batch copy if any, and θ₀ if it is kept here.
    storage: S,
    /// θ₀, if it is in flash.
    origin: Option<Weights<'static>>,
    state: State,
}

/// All of a learner but its weights.
#[derive(Clone, Debug)]
struct State {
    config: LearnerConfig,
    architecture: Architecture,
    steps: u64,
    /// Those of θ and of w.
    reaches: [Reach; 2],
    monitor: Monitor,
}

impl State {
    const ZERO: Self = Self {
        config: LearnerConfig::ZERO,
        architecture: Architecture::EMPTY,
        steps: 0,
        reaches: [Reach::ZERO; 2],
        monitor: Monitor::ZERO,
    };

    #[inline]
    fn step_size(&self) -> f32 {
        self.config.schedule.step_size(self.steps)
    }
}

impl<S: Storage> Learner<S> {
    /// A learner that must be started or loaded before use. With [`Fixed`](crate::Fixed) storage
    /// it is all zeros.
    pub const fn new(storage: S) -> Self {
        Self {
            storage,
            origin: None,
            state: State::ZERO,
        }
    }

    /// Starts afresh from random weights and output signs.
    pub fn start(&mut self, config: &LearnerConfig, rng: &mut impl Rng) -> Result<(), Error> {
        self.begin(config, None, &mut |weights| {
            weights.draw(config.shape, config.initial_variance, rng);
            if config.mirrored {
                weights.mirror(config.shape);
                return config.shape.width / 2;
            }
            draw_positive_units(config.shape.width, rng)
        })
    }

    /// Starts afresh from `weights`, in the order `[layer][unit][input]`. The output weights are
    /// +1 for the first `positive_units` units of the last layer, and −1 for the rest.
    pub fn start_from(
        &mut self,
        config: &LearnerConfig,
        weights: &[f32],
        positive_units: usize,
    ) -> Result<(), Error> {
        check_length(weights, config.shape.weights())?;
        check_finite(weights)?;
        Setting::Shape.require(positive_units <= config.shape.width)?;
        let mut values = weights.iter().copied();
        self.begin(config, None, &mut |weights| {
            weights.fill_in_order(config.shape, &mut |_| values.next().unwrap_or(0.0));
            positive_units
        })
    }

    /// Starts afresh from initial weights that stay in flash, so that the storage needs only
    /// [`Footprint::without_origin`].
    pub fn start_at<const I: usize, const M: usize, const D: usize>(
        &mut self,
        config: &LearnerConfig,
        origin: &'static Origin<I, M, D>,
    ) -> Result<(), Error> {
        let initial = origin.weights();
        require(
            config.shape == Shape::new(I, M, D + 1),
            Error::Shape {
                needed: config.shape,
            },
        )?;
        check_finite(initial.first)?;
        check_finite(initial.deeper)?;
        Setting::Shape.require(origin.positive_units <= M)?;
        self.begin(config, Some(initial), &mut |weights| {
            weights.assign(initial);
            origin.positive_units
        })
    }

    /// `seed` fills in the initial weights and gives the number of positive units.
    fn begin(
        &mut self,
        config: &LearnerConfig,
        origin: Option<Weights<'static>>,
        seed: &mut dyn FnMut(&mut WeightsMut<'_>) -> usize,
    ) -> Result<(), Error> {
        config.check()?;
        let footprint = footprint(config, origin);
        self.storage.arrange(footprint)?;
        let mut pool = self.storage.pool();
        let mut first = pool.weights();
        let architecture = config.architecture(seed(&mut first));
        for _ in 1..footprint.copies {
            pool.weights().assign(first.view());
        }
        self.origin = origin;
        self.state = State {
            config: *config,
            architecture,
            ..State::ZERO
        };
        Ok(())
    }

    /// Learns from one transition.
    pub fn step(&mut self, transition: &Transition<'_>) -> Result<Step, Error> {
        let (size, config) = (self.state.step_size(), &self.state.config);
        let upsilon = config.regulariser;
        let step = match config.method {
            Method::SemiGradient => self.parts()?.semi_gradient(transition, size)?,
            Method::Gtd => self.parts()?.primal_dual(transition, size, upsilon)?,
        };
        self.state.monitor.see_value(transition, step.value);
        Ok(self.count(step))
    }

    /// Takes one step along the mean of the transitions' semi-gradients. For their sum, multiply
    /// the step size by their number. It needs [`LearnerConfig::batches`].
    pub fn step_batch<'a>(
        &mut self,
        batch: impl IntoIterator<Item = Transition<'a>>,
    ) -> Result<Step, Error> {
        self.state.architecture.check_started()?;
        Setting::Method.require(self.state.config.batches)?;
        let (size, mut monitor) = (self.state.step_size(), self.state.monitor);
        let see = &mut |transition: &Transition<'_>, value| monitor.see_value(transition, value);
        let step = self.parts()?.batch(&mut batch.into_iter(), size, see)?;
        self.state.monitor = monitor;
        Ok(self.count(step))
    }

    #[inline(always)]
    fn parts(&mut self) -> Result<Parts<'_>, Error> {
        let (state, mut pool) = (&mut self.state, self.storage.pool());
        state.architecture.check_started()?;
        pool.weights_if(state.config.averaged);
        Ok(Parts {
            architecture: &state.architecture,
            weights: pool.weights(),
            tape: pool.tape(),
            second: (state.config.has_second()).then(|| (pool.weights(), pool.tape())),
            ball: Ball {
                centre: self.origin.unwrap_or_else(|| pool.weights().into()),
                radius: state.config.radius,
            },
            reaches: &mut state.reaches,
            next_tape: pool.next_tape,
        })
    }

    /// Notes a step that was made, and takes its iterate into the average.
    #[inline(always)]
    fn count(&mut self, step: Step) -> Step {
        let state = &mut self.state;
        state.monitor.see_projection(step.projected);
        state.steps = state.steps.saturating_add(1);
        if state.config.averaged
            && let Some(rate) = average::rate(state.steps)
        {
            let mut pool = self.storage.pool();
            pool.weights().approach(pool.weights().view(), rate);
        }
        step
    }

    /// The network that holds what was learned: the last iterate, or the average if that is on.
    pub fn network(&mut self) -> Result<Network<'_>, Error> {
        self.network_of(0)
    }

    /// GTD's dual network, which estimates the expected TD error.
    pub fn dual_network(&mut self) -> Result<Network<'_>, Error> {
        Setting::Method.require(self.state.config.method == Method::Gtd)?;
        self.network_of(1 + usize::from(self.state.config.averaged))
    }

    /// The network at its initial weights, which are kept if the radius is finite.
    pub fn initial_network(&mut self) -> Result<Network<'_>, Error> {
        Setting::Radius.require(self.state.config.has_ball())?;
        self.network_of(self.state.config.footprint().copies - 1)
    }

    fn network_of(&mut self, copy: usize) -> Result<Network<'_>, Error> {
        self.state.architecture.check_started()?;
        let in_flash = self.in_flash(copy);
        let mut pool = self.storage.pool();
        for _ in 0..copy {
            pool.weights();
        }
        let weights = in_flash.unwrap_or_else(|| pool.weights().into());
        Ok(Network {
            architecture: &self.state.architecture,
            weights,
            tape: pool.tape(),
        })
    }

    /// The `copy`th set of weights, if it is θ₀ and that is in flash.
    fn in_flash(&self, copy: usize) -> Option<Weights<'static>> {
        self.origin
            .filter(|_| copy == footprint(&self.state.config, self.origin).copies)
    }

    /// Its settings.
    pub fn config(&self) -> &LearnerConfig {
        &self.state.config
    }

    /// Steps taken since the start. A batch counts as one.
    pub fn steps(&self) -> u64 {
        self.state.steps
    }

    /// The largest size of a reward that it has learned from.
    pub fn largest_reward(&self) -> f32 {
        self.state.monitor.largest_reward
    }

    /// The largest discount that it has learned with.
    pub fn largest_discount(&self) -> f32 {
        self.state.monitor.largest_discount
    }

    /// Whether the projection keeps binding, or the values have diverged.
    pub fn status(&self) -> Status {
        self.state.monitor.status()
    }
}

/// What `config` needs in RAM when the initial weights may be in flash.
fn footprint(config: &LearnerConfig, origin: Option<Weights<'_>>) -> Footprint {
    if origin.is_some() && config.has_ball() {
        config.footprint().without_origin()
    } else {
        config.footprint()
    }
}
