//! The trait for any problem.

use std::ops::RangeInclusive;

use rand::Rng;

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
