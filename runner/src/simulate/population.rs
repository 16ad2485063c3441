//! GTD's population form, with exact expected gradients (Wai, Yang, Wang and Hong, eq. 19).

use anyhow::{Result, bail};
use tinytd::{Error, Status};

use super::agent::{Agent, Iterates, Settings, weights};
use super::method::settings;
use super::truth::Exact;
use crate::env::features::Features;
use crate::env::sampler::Sample;
use crate::exact::tangent::Tangent;
use crate::heap::Learner;
use crate::model_file::{Labels, ModelFile};
use crate::stats::root_mean_square;

/// One of the two networks. The core evaluates it, and its weights move here.
struct Player {
    learner: Learner,
    /// Kept apart from the initial weights and in f64, so that the smallest steps add up.
    displacement: Vec<f64>,
    tangent: Tangent,
}

impl Player {
    fn new(mut learner: Learner, inputs: &[Vec<f32>]) -> Result<Self> {
        let tangent = Tangent::new(&mut learner.network()?, inputs)?;
        let displacement = vec![0.0; tangent.weights.len()];
        Ok(Self {
            learner,
            displacement,
            tangent,
        })
    }

    /// Adds Σₛ `factors`ₛ ∇f(s) to the weights, and tells whether the projection moved them.
    fn step(&mut self, factors: &[f64], origin: &[f32], inputs: &[Vec<f32>]) -> Result<bool> {
        for (state, &factor) in factors.iter().enumerate() {
            self.tangent
                .add_gradient(state, factor, &mut self.displacement);
        }
        let config = *self.learner.config();
        let distance =
            root_mean_square(self.displacement.iter().copied()) * (origin.len() as f64).sqrt();
        let keep = (f64::from(config.radius) / distance).min(1.0);
        self.displacement
            .iter_mut()
            .for_each(|change| *change *= keep);

        let moved = origin.iter().zip(&self.displacement);
        let weights: Vec<f32> = moved
            .map(|(&start, change)| start + *change as f32)
            .collect();
        let positive_units = self.learner.network()?.positive_units();
        self.learner.start_from(&config, &weights, positive_units)?;
        self.tangent = Tangent::new(&mut self.learner.network()?, inputs)?;
        Ok(keep < 1.0)
    }
}

pub(super) struct Population<'a> {
    exact: &'a Exact<'a>,
    inputs: Vec<Vec<f32>>,
    origin: Vec<f32>,
    primal: Player,
    dual: Player,
    steps: u64,
    projected: bool,
}

impl<'a> Population<'a> {
    pub fn new(mut learner: Learner, exact: &'a Exact<'a>, features: &Features) -> Result<Self> {
        let inputs = features.of_every_state(exact.bellman.mdp.states());
        Ok(Self {
            origin: weights(learner.network())?,
            primal: Player::new(learner.clone(), &inputs)?,
            dual: Player::new(learner, &inputs)?,
            exact,
            inputs,
            steps: 0,
            projected: false,
        })
    }

    /// θ ← Π(θ − β E[y ∇δ̄ + υ f ∇f]), and w ← Π(w + β E[(δ̄ − y) ∇y]).
    fn step(&mut self) -> Result<()> {
        let (bellman, config) = (self.exact.bellman, self.primal.learner.config());
        let (mdp, beta) = (
            bellman.mdp,
            f64::from(config.schedule.step_size(self.steps)),
        );
        let (f, y) = (&self.primal.tangent.values, &self.dual.tangent.values);
        let errors = bellman.errors(f);
        let mut primal = vec![0.0; mdp.states()];
        let mut dual = vec![0.0; mdp.states()];
        for (state, share) in self.exact.shares.iter().enumerate() {
            let size = beta * share;
            dual[state] = size * (errors[state] - y[state]);
            primal[state] -= size * (y[state] + f64::from(config.regulariser) * f[state]);
            for (probability, outcome) in mdp.outcomes_under(&mdp.target, state) {
                if !outcome.terminated {
                    primal[outcome.next] += size * y[state] * bellman.discount * probability;
                }
            }
        }
        self.projected = self.primal.step(&primal, &self.origin, &self.inputs)?;
        self.dual.step(&dual, &self.origin, &self.inputs)?;
        self.steps += 1;
        Ok(())
    }
}

impl Agent for Population<'_> {
    /// Takes one step, whatever the sample. It fails only once a weight or value has overflowed.
    fn learn(&mut self, _: &Sample) -> Result<(), Error> {
        self.step().map_err(|_| Error::Diverged)
    }

    fn value(&mut self, state: &[f64], _: usize) -> Result<f32, Error> {
        Ok(self.primal.tangent.values[state[0] as usize] as f32)
    }

    fn status(&self) -> Status {
        if self.projected {
            Status::ProjectionBinding
        } else {
            Status::Healthy
        }
    }

    fn settings(&self) -> Settings {
        settings(self.primal.learner.config())
    }

    fn iterates(&mut self) -> Result<Option<Iterates>, Error> {
        Ok(Some(Iterates {
            primal: self.primal.tangent.weights.clone(),
            dual: Some(self.dual.tangent.weights.clone()),
        }))
    }

    fn model(&mut self, _: Labels) -> Result<ModelFile> {
        bail!("the population form has no model")
    }
}
