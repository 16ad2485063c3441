//! One step of experience.

use crate::Error;
use crate::error::{check_discount, check_ratio, require};

/// What followed a transition. It also picks the backup, and so the algorithm.
///
/// Several feature vectors are laid end to end in one slice.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Next<'a> {
    /// The episode ended, so nothing is backed up.
    End,
    /// TD and GTD: the next state's features or, to learn Q^π, those of the next state and action.
    State(&'a [f32]),
    /// TD or Q-learning from a value of the next state that the caller has worked out.
    Value(f32),
    /// Q-learning: the features of each action in the next state.
    Max(&'a [f32]),
    /// Minimax Q, backing up the value of the next state's game in mixed strategies.
    Minimax {
        /// The features of each pair of actions, as `[maximiser's action][minimiser's reply]`.
        pairs: &'a [f32],
        /// How many actions the minimiser has.
        replies: usize,
    },
    /// Minimax Q as Ke, Wen and Zhang write it, backing up the max-min over pure actions.
    Maximin {
        /// The features of each pair of actions, as `[maximiser's action][minimiser's reply]`.
        pairs: &'a [f32],
        /// How many actions the minimiser has.
        replies: usize,
    },
}

/// One step of experience.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Transition<'a> {
    /// The features of the state, or of the state and action (x).
    pub features: &'a [f32],
    /// The reward that followed (r).
    pub reward: f32,
    /// The weight of what comes next (γ), from 0 to 1.
    pub discount: f32,
    /// What came next.
    pub next: Next<'a>,
    /// The action's probability under the target policy over that under the behaviour (ρ).
    pub importance_ratio: f32,
}

impl<'a> Transition<'a> {
    /// An on-policy transition.
    pub const fn new(features: &'a [f32], reward: f32, discount: f32, next: Next<'a>) -> Self {
        Self {
            features,
            reward,
            discount,
            next,
            importance_ratio: 1.0,
        }
    }

    /// The same transition, off-policy.
    pub const fn with_ratio(self, importance_ratio: f32) -> Self {
        Self {
            importance_ratio,
            ..self
        }
    }

    /// Checks all but the features, whose length only the network knows.
    #[inline]
    pub(crate) fn check(&self) -> Result<(), Error> {
        require(self.reward.is_finite(), Error::NonFinite)?;
        if let Next::Value(value) = self.next {
            require(value.is_finite(), Error::NonFinite)?;
        }
        check_discount(self.discount)?;
        check_ratio(self.importance_ratio)
    }
}

/// What one step did.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Step {
    /// f(x) before the step. For a batch, the mean.
    pub value: f32,
    /// The TD error ρ (f(x) − r − γ · backup) before the step. For a batch, the mean.
    pub error: f32,
    /// Whether the projection moved the weights.
    pub projected: bool,
}
