//! Problems to learn on: the built-in ones, a user's table, and the trait for any other.

pub(crate) mod catalog;
mod chains;
mod control;
pub(crate) mod features;
mod garnet;
mod grids;
#[cfg(test)]
mod gymnasium_tests;
mod heater;
pub(crate) mod mdp;
mod mdp_file;
pub(crate) mod sampler;

use std::ops::RangeInclusive;

use rand::Rng;

use mdp::Mdp;

/// A problem whose state is a few numbers, with finitely many actions and two policies: the
/// behaviour, which acts, and the target, whose value is wanted.
///
/// The caller keeps the state, one number for each of [`readings`](Self::readings), so that it can
/// start many rollouts from one state to find that state's true value.
pub trait Environment: Sync {
    /// The name and usual range of each number in the state.
    fn readings(&self) -> Vec<Reading>;

    /// How many actions there are. They are numbered from 0.
    fn actions(&self) -> usize;

    /// Sets `state` to the first state of an episode.
    fn start(&self, state: &mut [f64], rng: &mut dyn Rng);

    /// Takes `action` and moves `state` on.
    fn step(&self, state: &mut [f64], action: usize, rng: &mut dyn Rng) -> Step;

    /// Gives the probability with which the behaviour takes each action. Uniform by default.
    fn behavior(&self, _state: &[f64], probabilities: &mut [f64]) {
        probabilities.fill(1.0 / probabilities.len() as f64);
    }

    /// Gives the probability with which the target takes each action. The behaviour's by default.
    fn target(&self, state: &[f64], probabilities: &mut [f64]) {
        self.behavior(state, probabilities);
    }

    /// The number of steps after which an episode is truncated, which does not end its return.
    fn time_limit(&self) -> Option<u64> {
        None
    }
}

/// One number of an [`Environment`]'s state.
#[derive(Clone, Debug)]
pub struct Reading {
    pub(crate) name: String,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Reading {
    /// A reading that usually lies in `range`, over which features spread their grid or knots.
    pub fn new(name: impl Into<String>, range: RangeInclusive<f64>) -> Self {
        Self {
            name: name.into(),
            low: *range.start(),
            high: *range.end(),
        }
    }
}

/// What came of an action.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub(crate) reward: f64,
    pub(crate) terminated: bool,
    /// Sampling starts again after this step, though the return goes on.
    pub(crate) truncated: bool,
}

impl Step {
    /// A step that paid `reward`, and ended the episode if `terminated`.
    pub fn new(reward: f64, terminated: bool) -> Self {
        Self {
            reward,
            terminated,
            truncated: false,
        }
    }
}

/// An environment, with its table where it has one.
pub(crate) enum World {
    Finite(Mdp),
    Continuous(Box<dyn Environment>),
}

/// A world and the question asked of it.
pub(crate) struct Problem {
    pub name: String,
    pub world: World,
    /// γ.
    pub discount: f64,
    /// Seconds between steps, where the problem models a device.
    pub period: Option<u64>,
    /// What the user should know about how the problem was read.
    pub notes: Vec<String>,
}

impl Problem {
    pub fn new(name: impl Into<String>, world: World, discount: f64) -> Self {
        Self {
            name: name.into(),
            world,
            discount,
            period: None,
            notes: Vec::new(),
        }
    }

    pub fn environment(&self) -> &dyn Environment {
        match &self.world {
            World::Finite(mdp) => mdp,
            World::Continuous(environment) => environment.as_ref(),
        }
    }

    pub fn table(&self) -> Option<&Mdp> {
        match &self.world {
            World::Finite(mdp) => Some(mdp),
            World::Continuous(_) => None,
        }
    }

    /// Multiplies every reward by `reward_scale`, and makes the behaviour the target if `on_policy`.
    pub fn vary(mut self, on_policy: bool, reward_scale: f64) -> Self {
        self.world = match self.world {
            World::Finite(mdp) => World::Finite(mdp.vary(on_policy, reward_scale)),
            World::Continuous(inner) => World::Continuous(Box::new(Varied {
                inner,
                on_policy,
                reward_scale,
            })),
        };
        self
    }
}

struct Varied {
    inner: Box<dyn Environment>,
    on_policy: bool,
    reward_scale: f64,
}

impl Environment for Varied {
    fn readings(&self) -> Vec<Reading> {
        self.inner.readings()
    }

    fn actions(&self) -> usize {
        self.inner.actions()
    }

    fn start(&self, state: &mut [f64], rng: &mut dyn Rng) {
        self.inner.start(state, rng);
    }

    fn step(&self, state: &mut [f64], action: usize, rng: &mut dyn Rng) -> Step {
        let mut step = self.inner.step(state, action, rng);
        step.reward *= self.reward_scale;
        step
    }

    fn behavior(&self, state: &[f64], probabilities: &mut [f64]) {
        self.inner.behavior(state, probabilities);
    }

    fn target(&self, state: &[f64], probabilities: &mut [f64]) {
        if self.on_policy {
            self.inner.behavior(state, probabilities);
        } else {
            self.inner.target(state, probabilities);
        }
    }

    fn time_limit(&self) -> Option<u64> {
        self.inner.time_limit()
    }
}
