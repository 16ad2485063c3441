//! What whole policies are worth: the target and the behaviour, or the one that was learned.

use anyhow::Result;
use serde::Serialize;

use super::run::Run;
use super::truth::{Exact, Truth};
use crate::env::mdp::Mdp;
use crate::exact::bellman::{Backup, Bellman};
use crate::exact::monte_carlo::{Estimate, Policy, Rollouts, rollout};
use crate::random::Stream;
use crate::stats::expectation;

/// Episodes from which the value of a greedy policy is estimated.
const EPISODES: usize = 100;

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Worth {
    /// Values averaged over the states that the behaviour visits.
    Evaluation {
        learned_value: f64,
        target_value: Estimate,
        /// `None` if γ is 1 and some of its episodes never end.
        behavior_value: Option<Estimate>,
    },
    /// Values at the start of an episode.
    Control {
        /// The greedy or equilibrium policy of a finite problem, as `[state][action]`.
        policy: Option<Vec<Vec<f64>>>,
        /// What it earns; in a game, against the best reply. `None` if that is unbounded.
        policy_value: Option<Estimate>,
        optimal_value: Option<f64>,
    },
}

impl Worth {
    pub fn of(run: &mut Run, seed: u64) -> Result<Self> {
        let truth = run.truth;
        match (&truth.exact, truth.backup.is_control()) {
            (Some(exact), true) => Ok(exact_control(
                exact,
                &truth.point_values(run.agent.as_mut())?,
            )),
            (None, true) => sampled_control(run, seed),
            (exact, false) => {
                let learned = truth.state_values(run.agent.as_mut(), &truth.visits.states)?;
                let (target_value, behavior_value) = match exact {
                    Some(exact) => exact_evaluation(truth, exact),
                    None => sampled_evaluation(truth, seed)?,
                };
                Ok(Self::Evaluation {
                    learned_value: truth.average(&learned),
                    target_value,
                    behavior_value,
                })
            }
        }
    }
}

/// The values of the target and of the behaviour.
type Pair = (Estimate, Option<Estimate>);

fn exact_evaluation(truth: &Truth, exact: &Exact) -> Pair {
    let average = |values: Vec<f64>| Estimate::exact(truth.average(&values));
    let target = average(exact.bellman.state_values(&exact.solution));
    if !truth.is_off_policy() {
        return (target, Some(target));
    }
    let mdp = exact.bellman.mdp;
    let mdp = &Mdp {
        target: mdp.behavior.clone(),
        ..mdp.clone()
    };
    let behavior = Bellman {
        mdp,
        backup: Backup::State,
        ..exact.bellman
    }
    .solve();
    (target, behavior.ok().map(average))
}

fn sampled_evaluation(truth: &Truth, seed: u64) -> Result<Pair> {
    let (environment, discount) = (truth.problem.environment(), truth.problem.discount);
    let average = |policy: Policy| -> Result<Estimate> {
        let rollouts = Rollouts {
            environment,
            policy,
            discount,
        };
        let returns = rollouts.values(&truth.visits.states, 1, &mut Stream::Truth.of(seed))?;
        Ok(Estimate::along_path(&returns))
    };
    let target = average(&|state, out| environment.target(state, out))?;
    if !truth.is_off_policy() {
        return Ok((target, Some(target)));
    }
    Ok((
        target,
        average(&|state, out| environment.behavior(state, out)).ok(),
    ))
}

fn exact_control(exact: &Exact, learned: &[f64]) -> Worth {
    let bellman = exact.bellman;
    let at_start = |values: Vec<f64>| expectation(&bellman.mdp.start, &values);
    let policy = bellman.policy(learned);
    Worth::Control {
        policy_value: bellman
            .guarantee(&policy)
            .ok()
            .map(at_start)
            .map(Estimate::exact),
        optimal_value: Some(at_start(bellman.state_values(&exact.solution))),
        policy: Some(policy),
    }
}

fn sampled_control(run: &mut Run, seed: u64) -> Result<Worth> {
    let (truth, rng) = (run.truth, &mut Stream::Truth.of(seed));
    let environment = truth.problem.environment();
    let mut greedy = |state: &[f64], out: &mut [f64]| {
        let values = truth.outputs(run.agent.as_mut(), state)?;
        out.copy_from_slice(&Backup::Max.decide(&values, None).0);
        Ok(())
    };
    let mut state = truth.probes[0].clone();
    let episode = |_| {
        environment.start(&mut state, rng);
        rollout(
            environment,
            truth.problem.discount,
            &mut greedy,
            state.clone(),
            rng,
        )
    };
    let returns: Result<Vec<f64>> = (0..EPISODES).map(episode).collect();
    Ok(Worth::Control {
        policy: None,
        policy_value: returns.ok().map(|returns| Estimate::of(&returns)),
        optimal_value: None,
    })
}
