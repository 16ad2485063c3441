//! Compares a paper's method with the solution of its linearised problem.

use anyhow::{Result, ensure};
use serde::Serialize;
use tinytd::{Error, LearnerConfig, Method};

use super::agent::Agent;
use super::args::{Algorithm, SimulateArgs};
use super::truth::{Exact, Score, Truth};
use super::tuning::follows_theorem;
use crate::env::features::Features;
use crate::exact::linearised::{Linearised, Solution};
use crate::exact::tangent::{MAX_POINTS, Tangent};
use crate::heap::start_learner;
use crate::stats::mean_square_gap;

/// Up to this many points, and points times weights, the analysis costs less than a run.
const CHEAP_POINTS: usize = 128;
const CHEAP_COMPONENTS: usize = 1 << 22;

pub(super) struct Analysis<'a> {
    exact: &'a Exact<'a>,
    linearised: Linearised,
    solution: Option<Solution>,
}

/// What the linearised problem looks like.
#[derive(Debug, Serialize)]
pub(super) struct Summary {
    /// λ₀.
    smallest_eigenvalue: Option<f64>,
    /// The solution's value of each state.
    values: Option<Vec<f64>>,
    /// The radius of the smallest ball that holds the solution.
    pub radius_needed: Option<f64>,
}

impl<'a> Analysis<'a> {
    /// The analysis of the network that `config` starts with, if it is cheap or needed.
    pub fn new(
        args: &SimulateArgs,
        truth: &'a Truth<'a>,
        features: &Features,
        config: &LearnerConfig,
    ) -> Result<Option<Self>> {
        let Some(exact) = &truth.exact else {
            return Ok(None);
        };
        let points = exact.shares.len();
        let cheap = points <= CHEAP_POINTS && points * config.shape.weights() <= CHEAP_COMPONENTS;
        let needs_eigenvalue =
            follows_theorem(args) && args.learner.algorithm != Some(Algorithm::Gtd);
        if !(cheap || args.method.linearised || needs_eigenvalue) {
            return Ok(None);
        }
        ensure!(
            points <= MAX_POINTS,
            "the linearised problem has {points} values, and the limit is {MAX_POINTS}"
        );
        let inputs = features.of_every_state(exact.bellman.mdp.states());
        let tangent = Tangent::new(&mut start_learner(config, args.seed)?.network()?, &inputs)?;
        let linearised = Linearised::new(tangent, exact.shares.clone());
        let solution = match config.method {
            Method::Gtd => linearised.saddle_point(exact.bellman, config.regulariser.into()),
            _ => linearised.fixed_point(exact.bellman, &exact.solution),
        };
        Ok(Some(Self {
            exact,
            linearised,
            solution,
        }))
    }

    /// λ₀.
    pub fn smallest_eigenvalue(&self) -> Option<f64> {
        self.linearised.eigenvalues.last().copied()
    }

    /// Adds the MSPBE of `agent`, and the distance that the theorems bound, to `score`.
    pub fn score(
        &self,
        truth: &Truth,
        agent: &mut dyn Agent,
        score: &mut Score,
    ) -> Result<(), Error> {
        score.mspbe = Some(
            self.linearised
                .mspbe(self.exact.bellman, &truth.point_values(agent)?),
        );
        if let Some((solution, iterates)) = self.solution.as_ref().zip(agent.iterates()?) {
            let distance = |weights: &[f32], goal: &[f64]| {
                mean_square_gap(
                    &self.exact.shares,
                    &self.linearised.tangent.values_at(weights),
                    goal,
                )
            };
            let dual = iterates.dual.as_ref().zip(solution.dual_values.as_ref());
            let dual = dual.map_or(0.0, |(weights, goal)| distance(weights, goal));
            score.linearised_error = Some(distance(&iterates.primal, &solution.values) + dual);
        }
        Ok(())
    }

    pub fn summary(&self) -> Summary {
        let solution = self.solution.as_ref();
        Summary {
            smallest_eigenvalue: self.smallest_eigenvalue(),
            values: solution.map(|solution| self.exact.bellman.state_values(&solution.values)),
            radius_needed: solution.map(|solution| solution.radius),
        }
    }
}
