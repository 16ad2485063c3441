//! Problems to learn on: the built-in ones, a user's table, and the trait for any other.

pub(crate) mod bellman;
pub(crate) mod catalog;
mod chains;
mod control;
mod environment;
pub(crate) mod features;
mod garnet;
mod grids;
#[cfg(test)]
mod gymnasium_tests;
mod heater;
pub(crate) mod mdp;
mod mdp_file;
mod outcome;
pub(crate) mod sampler;
mod structure;

use rand::Rng;

pub use environment::{Environment, Reading, Step};
use mdp::Mdp;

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
