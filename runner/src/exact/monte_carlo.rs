//! True values of a continuous problem, from rollouts.

use anyhow::{Context, Result, bail, ensure};
use rand::SeedableRng;
use rayon::prelude::*;
use serde::Serialize;

use crate::env::Environment;
use crate::env::mdp::{check_coverage, check_distribution};
use crate::env::sampler::{Sampler, Visits};
use crate::random::{Generator, pick};
use crate::stats::{mean, standard_error};

/// States kept from the behaviour's path, and the steps between them.
const VISITS: usize = 20_000;
const SPACING: usize = 23;
/// A rollout stops once the rest of its return has no more than this weight.
const NEGLIGIBLE: f64 = 1e-4;
const MAX_ROLLOUT_STEPS: usize = 20_000;
/// Neighbours on a path are alike, so an error is taken from the means of this many stretches.
const BATCHES: usize = 100;

/// Writes the probability of each action in a state.
pub(crate) type Policy<'a> = &'a (dyn Fn(&[f64], &mut [f64]) + Sync);

/// A mean and its standard error, which is 0 for an exact answer.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Estimate {
    pub mean: f64,
    pub standard_error: f64,
}

impl Estimate {
    pub fn exact(mean: f64) -> Self {
        Self {
            mean,
            standard_error: 0.0,
        }
    }

    /// The mean of independent `values`.
    pub fn of(values: &[f64]) -> Self {
        Self {
            mean: mean(values),
            standard_error: standard_error(values),
        }
    }

    /// The mean of `values` that were taken along one path.
    pub fn along_path(values: &[Self]) -> Self {
        let means: Vec<f64> = values.iter().map(|value| value.mean).collect();
        let batches = means.chunks(means.len().div_ceil(BATCHES));
        Self::of(&batches.map(mean).collect::<Vec<_>>())
    }
}

/// States spread along a long path of the behaviour. This is also where a user's environment is
/// checked, since its policies can be asked only at states that occur.
pub(crate) fn visits(environment: &dyn Environment, rng: Generator) -> Result<Visits> {
    let readings = environment.readings();
    ensure!(
        !readings.is_empty() && environment.actions() > 0,
        "the environment needs at least one reading and one action"
    );
    for reading in &readings {
        let width = reading.high - reading.low;
        ensure!(
            width > 0.0 && width.is_finite(),
            "the range of the reading {:?} is empty or endless",
            reading.name
        );
    }
    let mut sampler = Sampler::markov(environment, rng);
    let mut states = Vec::with_capacity(VISITS);
    for _ in 0..VISITS {
        for _ in 1..SPACING {
            sampler.sample();
        }
        let state = &sampler.sample().state;
        check_state(environment, state).with_context(|| format!("in the state {state:?}"))?;
        states.push(state.clone());
    }
    Ok(Visits {
        states,
        weights: vec![1.0 / VISITS as f64; VISITS],
    })
}

fn check_state(environment: &dyn Environment, state: &[f64]) -> Result<()> {
    ensure!(
        state.iter().all(|x| x.is_finite()),
        "a reading is not finite"
    );
    let mut behavior = vec![0.0; environment.actions()];
    let mut target = behavior.clone();
    environment.behavior(state, &mut behavior);
    environment.target(state, &mut target);
    check_distribution(&behavior).context("behavior")?;
    check_distribution(&target).context("target")?;
    check_coverage(&behavior, &target)
}

/// Discounted returns of one policy. Time limits do not cut them short.
pub(crate) struct Rollouts<'a> {
    pub environment: &'a dyn Environment,
    pub policy: Policy<'a>,
    pub discount: f64,
}

impl Rollouts<'_> {
    /// The value of each of `states`, from `repeats` rollouts.
    pub fn values(
        &self,
        states: &[Vec<f64>],
        repeats: usize,
        rng: &mut Generator,
    ) -> Result<Vec<Estimate>> {
        // A generator for each state keeps the result the same on any number of threads.
        let jobs: Vec<_> = states
            .iter()
            .map(|s| (s, Generator::from_rng(rng)))
            .collect();
        let policy = |state: &[f64], out: &mut [f64]| {
            (self.policy)(state, out);
            Ok(())
        };
        let value = |(state, mut rng): (&Vec<f64>, Generator)| {
            let returns = (0..repeats).map(|_| {
                rollout(
                    self.environment,
                    self.discount,
                    policy,
                    state.clone(),
                    &mut rng,
                )
            });
            Ok(Estimate::of(&returns.collect::<Result<Vec<_>>>()?))
        };
        jobs.into_par_iter().map(value).collect()
    }
}

/// One discounted return from `state`, with the action probabilities that `policy` writes.
pub(crate) fn rollout(
    environment: &dyn Environment,
    discount: f64,
    mut policy: impl FnMut(&[f64], &mut [f64]) -> Result<()>,
    mut state: Vec<f64>,
    rng: &mut Generator,
) -> Result<f64> {
    let mut probabilities = vec![0.0; environment.actions()];
    let (mut total, mut weight) = (0.0, 1.0);
    for _ in 0..MAX_ROLLOUT_STEPS {
        policy(&state, &mut probabilities)?;
        let action = pick(probabilities.iter().copied(), rng);
        let step = environment.step(&mut state, action, rng);
        ensure!(step.reward.is_finite(), "a reward is {}", step.reward);
        total += weight * step.reward;
        weight *= discount;
        if step.terminated || weight < NEGLIGIBLE {
            return Ok(total);
        }
    }
    bail!("a return had not settled after {MAX_ROLLOUT_STEPS} steps; use a smaller --gamma")
}
