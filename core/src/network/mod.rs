//! The papers' network: x⁰ = x, xˡ = σ(Wₗ xˡ⁻¹)/√m, and f = bᵀxᴸ with fixed b ∈ {±1}ᵐ.

mod passes;
mod seeding;
mod weights;

pub(crate) use passes::{Architecture, Tape};
pub(crate) use seeding::draw_positive_units;
pub use seeding::rng;
pub use weights::Weights;
pub(crate) use weights::WeightsMut;

use core::fmt;

use crate::error::{check_finite, check_length, require};
use crate::game::{Equilibrium, MAX_ACTIONS, Payoffs};
use crate::slices::rows;
use crate::{Error, Shape};

/// A learner's network, borrowed to be evaluated.
pub struct Network<'a> {
    pub(crate) architecture: &'a Architecture,
    pub(crate) weights: Weights<'a>,
    pub(crate) tape: Tape<'a>,
}

impl fmt::Debug for Network<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network")
            .field("shape", &self.shape())
            .finish_non_exhaustive()
    }
}

impl<'a> Network<'a> {
    /// Its size.
    pub fn shape(&self) -> Shape {
        self.architecture.shape
    }

    /// The output weights are +1 for this many units of the last layer, and −1 for the rest.
    pub fn positive_units(&self) -> usize {
        self.architecture.positive
    }

    /// Every weight, in the order `[layer][unit][input]`.
    pub fn weights(&self) -> impl Iterator<Item = f32> + use<'a> {
        self.weights.in_order(self.shape())
    }

    /// Every weight as it lies in memory and in a pipeline, `[layer][input][unit]`.
    pub fn weights_by_input(&self) -> impl Iterator<Item = f32> + use<'a> {
        let Weights { first, deeper } = self.weights;
        // Adding zero turns −0 into +0.
        first.iter().chain(deeper).map(|weight| weight + 0.0)
    }

    /// f(x).
    pub fn value(&mut self, features: &[f32]) -> Result<f32, Error> {
        self.architecture.check_input(features)?;
        let value = self
            .architecture
            .forward(self.weights, features, &mut self.tape);
        check_output(value, features)?;
        require(value.is_finite(), Error::Diverged)?;
        Ok(value)
    }

    /// Writes ∇f(x) to `gradient` in the order of [`weights`](Self::weights), and gives f(x).
    pub fn gradient(&mut self, features: &[f32], gradient: &mut [f32]) -> Result<f32, Error> {
        check_length(gradient, self.shape().weights())?;
        let value = self.value(features)?;
        let parts = self
            .architecture
            .backward(self.weights, features, &mut self.tape);
        for (out, part) in gradient.iter_mut().zip(parts.in_order()) {
            *out = part;
        }
        Ok(value)
    }

    /// The best action and its value, given the features of each action end to end.
    /// The first of equally good actions wins.
    pub fn greedy(&mut self, actions: &[f32]) -> Result<(usize, f32), Error> {
        let inputs = self.shape().inputs;
        let mut best = (0, f32::NEG_INFINITY);
        let mut seen = 0;
        for (action, features) in rows(actions, inputs).enumerate() {
            let value = self.value(features)?;
            if value > best.1 {
                best = (action, value);
            }
            seen += inputs;
        }
        require(
            seen > 0 && seen == actions.len(),
            Error::Length { expected: inputs },
        )?;
        Ok(best)
    }

    /// Both players' optimal mixed strategies and the game's value, given the features of each
    /// pair of actions end to end, as `[maximiser's action][minimiser's reply]`.
    pub fn equilibrium(&mut self, pairs: &[f32], replies: usize) -> Result<Equilibrium, Error> {
        self.with_payoffs(pairs, replies, |payoffs| payoffs.solve())
    }

    /// The pure action whose worst case is best, and that worst case. The features are laid out
    /// as for [`equilibrium`](Self::equilibrium).
    pub fn maximin(&mut self, pairs: &[f32], replies: usize) -> Result<(usize, f32), Error> {
        self.with_payoffs(pairs, replies, |payoffs| payoffs.maximin())
    }

    // Not inlined, so that only games pay for the table on the stack.
    #[inline(never)]
    fn with_payoffs<R>(
        &mut self,
        pairs: &[f32],
        replies: usize,
        solve: fn(Payoffs<'_>) -> R,
    ) -> Result<R, Error> {
        let inputs = self.shape().inputs;
        let mut table = heapless::Vec::<f32, { MAX_ACTIONS * MAX_ACTIONS }>::new();
        for features in rows(pairs, inputs) {
            table
                .push(self.value(features)?)
                .map_err(|_| Error::Actions)?;
        }
        require(
            table.len() * inputs == pairs.len(),
            Error::Length { expected: inputs },
        )?;
        Ok(solve(Payoffs::new(&table, replies)?))
    }
}

impl Architecture {
    pub fn check_started(&self) -> Result<(), Error> {
        require(!self.is_empty(), Error::NotStarted)
    }

    /// Checks all that [`check_output`] cannot. One layer of ReLU units turns any feature that is
    /// not finite into an output that is not, so its features need no look unless that happens.
    #[inline(always)]
    pub fn check_input(&self, features: &[f32]) -> Result<(), Error> {
        check_length(features, self.shape.inputs)?;
        match self.gated_signs() {
            Some(_) => Ok(()),
            None => check_finite(features),
        }
    }
}

/// Refuses the `features` that gave `value` if they are not finite.
#[inline(always)]
pub(crate) fn check_output(value: f32, features: &[f32]) -> Result<(), Error> {
    match value.is_finite() {
        true => Ok(()),
        false => check_finite(features),
    }
}
