//! The papers' updates. `Learner` and the pipeline's stage both make them here.

use super::ball::{Ball, Reach, check_step};
use super::transition::{Next, Step, Transition};
use crate::error::require;
use crate::network::{Architecture, Network, Tape, Weights, WeightsMut, check_output};
use crate::{Error, Setting};

/// A network taken apart for one step.
pub(crate) struct Parts<'a> {
    pub architecture: &'a Architecture,
    /// θ.
    pub weights: WeightsMut<'a>,
    /// GTD's dual weights w, or the copy in which a batch is added up.
    pub second: Option<(WeightsMut<'a>, Tape<'a>)>,
    pub ball: Ball<'a>,
    /// Those of θ and of w.
    pub reaches: &'a mut [Reach; 2],
    pub tape: Tape<'a>,
    pub next_tape: Tape<'a>,
}

impl Parts<'_> {
    /// θ ← Π(θ − η Δ ∇f(x)) (Ke, Wen and Zhang, eq. 6).
    #[inline(always)]
    pub fn semi_gradient(&mut self, transition: &Transition<'_>, eta: f32) -> Result<Step, Error> {
        let (value, error) = self.td_error(transition, false)?;
        let network = self.architecture;
        let gradient = network.direction(self.weights.view(), transition.features, &mut self.tape);
        let step = -eta * error;
        let length = check_step(step.abs() * gradient.norm_bound)?;

        gradient.add_to(&mut self.weights, step);
        Ok(Step {
            value,
            error,
            projected: self.project(length),
        })
    }

    /// θ ← Π(θ − η · mean of Δ ∇f(x)), with every term taken at the weights before the step.
    /// `see` is shown each transition with its f(x).
    pub fn batch(
        &mut self,
        batch: &mut dyn Iterator<Item = Transition<'_>>,
        eta: f32,
        see: &mut dyn FnMut(&Transition<'_>, f32),
    ) -> Result<Step, Error> {
        let (mut sum, _) = self.second.take().ok_or(Error::Setting(Setting::Method))?;
        sum.clear();
        let (mut count, mut values, mut errors, mut lengths) = (0_u32, 0.0, 0.0, 0.0);
        for transition in batch {
            let (value, error) = self.td_error(&transition, false)?;
            let network = self.architecture;
            let gradient =
                network.direction(self.weights.view(), transition.features, &mut self.tape);
            lengths += check_step(error.abs() * gradient.norm_bound)?;
            gradient.add_to(&mut sum, error);
            see(&transition, value);
            (count, values, errors) = (count.saturating_add(1), values + value, errors + error);
        }
        require(count > 0, Error::Length { expected: 1 })?;
        let count = count as f32;
        let step = eta / count;
        let length = check_step(step * lengths)?;

        self.weights.add_scaled(sum.view(), -step);
        Ok(Step {
            value: values / count,
            error: errors / count,
            projected: self.project(length),
        })
    }

    /// With y = f(x; w) (Wai, Yang, Wang and Hong, eq. 13):
    ///
    /// θ ← Π(θ − β y ρ (∇f(x) − γ ∇f(x′)) − β υ f(x) ∇f(x)), and w ← Π(w + β (δ − y) ∇f(x; w)).
    #[inline(never)]
    pub fn primal_dual(
        &mut self,
        transition: &Transition<'_>,
        beta: f32,
        upsilon: f32,
    ) -> Result<Step, Error> {
        let next_features = match transition.next {
            Next::End => None,
            Next::State(features) => Some(features),
            _ => return Err(Error::Setting(Setting::Method)),
        };
        let (value, error) = self.td_error(transition, true)?;
        let (dual, dual_tape) = self.second.as_mut().ok_or(Error::NotStarted)?;
        let (network, x) = (self.architecture, transition.features);
        let y = network.forward(dual.view(), x, dual_tape);
        let dual_gradient = network.direction(dual.view(), x, dual_tape);
        let gradient = network.direction(self.weights.view(), x, &mut self.tape);
        let next_gradient = next_features
            .map(|next| network.direction(self.weights.view(), next, &mut self.next_tape));

        let rho = transition.importance_ratio;
        let step = -beta * (y * rho + upsilon * value);
        let next_step = beta * y * rho * transition.discount;
        let dual_step = beta * (error - y);
        let next_norm = next_gradient.map_or(0.0, |next| next.norm_bound);
        let length = step.abs() * gradient.norm_bound + next_step.abs() * next_norm;
        let length = check_step(length)?;
        let dual_length = check_step(dual_step.abs() * dual_gradient.norm_bound)?;

        gradient.add_to(&mut self.weights, step);
        if let Some(next_gradient) = next_gradient {
            next_gradient.add_to(&mut self.weights, next_step);
        }
        dual_gradient.add_to(dual, dual_step);
        self.reaches[1].project(dual, self.ball, dual_length);
        Ok(Step {
            value,
            error,
            projected: self.project(length),
        })
    }

    /// f(x) and ρ (f(x) − r − γ · backup), leaving x on the tape, and a next state on its own if it
    /// `keeps_next`.
    #[inline(always)]
    fn td_error(
        &mut self,
        transition: &Transition<'_>,
        keeps_next: bool,
    ) -> Result<(f32, f32), Error> {
        let (network, weights, x) = (self.architecture, self.weights.view(), transition.features);
        transition.check()?;
        network.check_input(x)?;
        let [value, backup] = if let Next::State(next) = transition.next {
            network.check_input(next)?;
            let values = network.forward_pair(
                weights,
                [x, next],
                [&mut self.tape, &mut self.next_tape],
                keeps_next,
            );
            check_output(values[1], next)?;
            values
        } else {
            let backup = match transition.next {
                Next::End => 0.0,
                Next::Value(value) => value,
                next => control_backup(network, weights, self.next_tape.reborrow(), next)?,
            };
            [network.forward(weights, x, &mut self.tape), backup]
        };
        check_output(value, x)?;
        let error = value - transition.reward - transition.discount * backup;
        Ok((value, transition.importance_ratio * error))
    }

    /// Projects θ after a move of at most `length`, and tells whether that moved it.
    #[inline(always)]
    fn project(&mut self, length: f32) -> bool {
        self.reaches[0].project(&mut self.weights, self.ball, length)
    }
}

/// The value of a next state in which there are actions to choose.
#[inline(never)]
fn control_backup(
    architecture: &Architecture,
    weights: Weights<'_>,
    tape: Tape<'_>,
    next: Next<'_>,
) -> Result<f32, Error> {
    let mut network = Network {
        architecture,
        weights,
        tape,
    };
    Ok(match next {
        Next::Max(actions) => network.greedy(actions)?.1,
        Next::Minimax { pairs, replies } => network.equilibrium(pairs, replies)?.value(),
        Next::Maximin { pairs, replies } => network.maximin(pairs, replies)?.1,
        _ => return Err(Error::Setting(Setting::Method)),
    })
}
