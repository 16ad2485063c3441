//! Transitions under the behaviour policy, along one path or drawn independently.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::Environment;
use crate::dataset::Link;
use crate::random::{Generator, pick};

/// States, and the share of its time that the behaviour spends in each.
pub(crate) struct Visits {
    pub states: Vec<Vec<f64>>,
    pub weights: Vec<f64>,
}

/// One transition.
#[derive(Clone)]
pub(crate) struct Sample {
    pub state: Vec<f64>,
    pub action: usize,
    pub behavior_probability: f64,
    pub target_probability: f64,
    pub reward: f64,
    pub next: Vec<f64>,
    /// An action of the target at `next`. On-policy, it is the one that the path goes on with.
    pub next_action: usize,
    /// How the next sample is joined to this one.
    pub link: Link,
}

impl Sample {
    /// ρ.
    pub fn importance_ratio(&self) -> f64 {
        self.target_probability / self.behavior_probability
    }
}

/// An endless source of samples.
pub(crate) struct Sampler<'a> {
    environment: &'a dyn Environment,
    /// Where independent samples start.
    pool: Option<(&'a [Vec<f64>], WeightedIndex<f64>)>,
    rng: Generator,
    sample: Sample,
    /// Both policies at `sample.next`.
    behavior: Vec<f64>,
    target: Vec<f64>,
    episode_steps: u64,
}

impl<'a> Sampler<'a> {
    /// Follows one path, which starts again when an episode ends.
    pub fn markov(environment: &'a dyn Environment, rng: Generator) -> Self {
        let state = vec![0.0; environment.readings().len()];
        Self {
            environment,
            pool: None,
            rng,
            sample: Sample {
                next: state.clone(),
                state,
                action: 0,
                behavior_probability: 1.0,
                target_probability: 1.0,
                reward: 0.0,
                next_action: 0,
                link: Link::Cut,
            },
            behavior: vec![0.0; environment.actions()],
            target: vec![0.0; environment.actions()],
            episode_steps: 0,
        }
    }

    /// Draws the state of every sample afresh from `visits`.
    pub fn independent(
        environment: &'a dyn Environment,
        visits: &'a Visits,
        rng: Generator,
    ) -> Self {
        let weights = WeightedIndex::new(&visits.weights).expect("visits are a distribution");
        Self {
            pool: Some((&visits.states, weights)),
            ..Self::markov(environment, rng)
        }
    }

    pub fn sample(&mut self) -> &Sample {
        if self.sample.link != Link::Continues {
            self.restart();
        }
        let sample = &mut self.sample;
        sample.state.copy_from_slice(&sample.next);
        sample.action = if self.behavior == self.target {
            sample.next_action
        } else {
            pick(self.behavior.iter().copied(), &mut self.rng)
        };
        sample.behavior_probability = self.behavior[sample.action];
        sample.target_probability = self.target[sample.action];

        let environment = self.environment;
        let step = environment.step(&mut sample.next, sample.action, &mut self.rng);
        self.episode_steps += 1;
        let out_of_time = environment.time_limit() == Some(self.episode_steps);
        sample.reward = step.reward;
        sample.link = if step.terminated {
            Link::Terminated
        } else if step.truncated || out_of_time || self.pool.is_some() {
            Link::Cut
        } else {
            Link::Continues
        };
        if !step.terminated {
            self.consult_policies();
        }
        &self.sample
    }

    fn restart(&mut self) {
        let state = &mut self.sample.next;
        match &self.pool {
            Some((states, weights)) => {
                state.copy_from_slice(&states[weights.sample(&mut self.rng)]);
            }
            None => self.environment.start(state, &mut self.rng),
        }
        self.episode_steps = 0;
        self.consult_policies();
    }

    fn consult_policies(&mut self) {
        let state = &self.sample.next;
        self.environment.behavior(state, &mut self.behavior);
        self.environment.target(state, &mut self.target);
        self.sample.next_action = pick(self.target.iter().copied(), &mut self.rng);
    }
}
