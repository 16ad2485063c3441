//! A finite problem as a table of outcomes.

use anyhow::{Context, Result, bail, ensure};
use rand::{Rng, RngExt};

pub(crate) use super::outcome::Outcome;
use super::structure::Chain;
use super::{Environment, Reading, Step};
use crate::random::pick;

/// Exact values need a dense solve, whose time grows as the cube of this.
pub(crate) const MAX_STATES: usize = 4096;
pub(crate) const MAX_PAIRS: usize = 65_536;
/// The square of a value has to fit an f32.
const MAX_REWARD: f64 = 1e15;
/// Admits probabilities that were stored as f32 or printed with six digits.
const SUM_TOLERANCE: f64 = 1e-5;

/// A finite problem as someone wrote it down, not yet checked. Policies are `[state][action]`.
#[derive(Clone, Default)]
pub(crate) struct Table {
    /// `[state][action]`. In a game an action is a pair: `own * opponent_actions + opponent's`.
    pub outcomes: Vec<Vec<Vec<Outcome>>>,
    pub start: Option<Vec<f64>>,
    pub behavior: Option<Vec<Vec<f64>>>,
    pub target: Option<Vec<Vec<f64>>>,
    /// The problem's own features, a row for each state.
    pub features: Option<Vec<Vec<f64>>>,
    /// The minimising player's actions, if the problem is a zero-sum game.
    pub opponent_actions: Option<usize>,
}

/// A checked [`Table`], with uniform distributions where it gave none.
#[derive(Clone)]
pub(crate) struct Mdp {
    pub outcomes: Vec<Vec<Vec<Outcome>>>,
    pub start: Vec<f64>,
    pub behavior: Vec<Vec<f64>>,
    pub target: Vec<Vec<f64>>,
    pub features: Option<Vec<Vec<f64>>>,
    pub opponent_actions: Option<usize>,
    /// How the behaviour moves among the states.
    pub chain: Chain,
}

/// Refuses a problem that is too large, before anything of that size is made.
pub(crate) fn check_size(states: usize, actions: usize) -> Result<()> {
    ensure!(
        states > 0 && actions > 0,
        "the problem needs at least one state and one action"
    );
    ensure!(
        states <= MAX_STATES,
        "the problem has {states} states, and the limit is {MAX_STATES}"
    );
    ensure!(
        states.saturating_mul(actions) <= MAX_PAIRS,
        "the problem has {states} states with {actions} actions each, and the limit is \
         {MAX_PAIRS} state-action pairs"
    );
    Ok(())
}

/// Checks that `probabilities` are a distribution, and gives their sum.
pub(crate) fn check_distribution(probabilities: &[f64]) -> Result<f64> {
    let valid = 0.0..=1.0 + SUM_TOLERANCE;
    if let Some(bad) = probabilities.iter().find(|p| !valid.contains(*p)) {
        bail!("{bad} is not a probability");
    }
    let sum = probabilities.iter().fold(0.0, |sum, p| sum + p);
    ensure!(
        (sum - 1.0).abs() <= SUM_TOLERANCE,
        "the probabilities sum to {}, not 1",
        sum as f32
    );
    Ok(sum)
}

/// Checks that the behaviour takes every action that the target does.
pub(crate) fn check_coverage(behavior: &[f64], target: &[f64]) -> Result<()> {
    match (0..target.len()).find(|&action| target[action] > 0.0 && behavior[action] == 0.0) {
        Some(action) => bail!(
            "the target takes action {action}, which the behaviour never takes, so no sample can \
             show its value"
        ),
        None => Ok(()),
    }
}

impl Table {
    /// Checks the table. An error names the place in the words of an `--mdp` file.
    pub fn check(mut self) -> Result<Mdp> {
        let states = self.outcomes.len();
        let actions = self.outcomes.iter().map(Vec::len).max().unwrap_or(0);
        check_size(states, actions)?;
        for (state, row) in self.outcomes.iter_mut().enumerate() {
            ensure!(
                row.len() == actions,
                "P[{state}] (state {state}) has {} actions, but another state has {actions}; \
                 every state needs the same actions",
                row.len()
            );
            for (action, outcomes) in row.iter_mut().enumerate() {
                check_outcomes(outcomes, states).with_context(|| {
                    format!("P[{state}][{action}] (state {state}, action {action})")
                })?;
            }
        }
        let start = distribution(self.start, states, "states").context("start")?;
        let behavior = policy("behavior", self.behavior, states, actions)?;
        let target = policy("target", self.target, states, actions)?;
        for state in 0..states {
            check_coverage(&behavior[state], &target[state])
                .with_context(|| format!("target[{state}] (state {state})"))?;
        }
        if let Some(features) = &self.features {
            check_features(features, states)?;
        }
        if let Some(opponent_actions) = self.opponent_actions {
            ensure!(
                opponent_actions > 0 && actions % opponent_actions == 0,
                "opponent_actions is {opponent_actions}, which does not divide the {actions} \
                 joint actions"
            );
        }
        Ok(Mdp {
            chain: Chain::new(&self.outcomes, &start, &behavior),
            outcomes: self.outcomes,
            start,
            behavior,
            target,
            features: self.features,
            opponent_actions: self.opponent_actions,
        })
    }
}

fn check_outcomes(outcomes: &mut Vec<Outcome>, states: usize) -> Result<()> {
    let probabilities: Vec<f64> = outcomes.iter().map(|o| o.probability).collect();
    let sum = check_distribution(&probabilities)?;
    for outcome in outcomes.iter_mut() {
        ensure!(
            outcome.next < states,
            "unknown next state {}: the states are 0 to {}",
            outcome.next,
            states - 1
        );
        ensure!(
            outcome.reward.abs() <= MAX_REWARD,
            "the reward {:e} is past the limit of ±{MAX_REWARD:e}",
            outcome.reward
        );
        outcome.probability /= sum;
    }
    outcomes.retain(|outcome| outcome.probability > 0.0);
    Ok(())
}

fn distribution(given: Option<Vec<f64>>, length: usize, over: &str) -> Result<Vec<f64>> {
    let Some(given) = given else {
        return Ok(vec![1.0 / length as f64; length]);
    };
    ensure!(
        given.len() == length,
        "it has {} probabilities for {length} {over}",
        given.len()
    );
    let sum = check_distribution(&given)?;
    Ok(given.iter().map(|p| p / sum).collect())
}

fn policy(
    name: &str,
    given: Option<Vec<Vec<f64>>>,
    states: usize,
    actions: usize,
) -> Result<Vec<Vec<f64>>> {
    let rows = given.as_ref().map_or(states, Vec::len);
    ensure!(rows == states, "{name} has {rows} rows for {states} states");
    let row = |state: usize| {
        let given = given.as_ref().map(|rows| rows[state].clone());
        distribution(given, actions, "actions")
            .with_context(|| format!("{name}[{state}] (state {state})"))
    };
    (0..states).map(row).collect()
}

fn check_features(features: &[Vec<f64>], states: usize) -> Result<()> {
    let rows = features.len();
    ensure!(
        rows == states,
        "features has {rows} rows for {states} states"
    );
    let length = features[0].len();
    ensure!(length > 0, "features[0] is empty");
    match features.iter().position(|row| row.len() != length) {
        Some(state) => {
            bail!("features[{state}] does not have {length} numbers, as features[0] has")
        }
        None => Ok(()),
    }
}

impl Mdp {
    pub fn states(&self) -> usize {
        self.outcomes.len()
    }

    /// What can follow `state` under `policy`, with the probability of each.
    pub fn outcomes_under<'a>(
        &'a self,
        policy: &'a [Vec<f64>],
        state: usize,
    ) -> impl Iterator<Item = (f64, &'a Outcome)> {
        let actions = self.outcomes[state].iter().zip(&policy[state]);
        let taken = actions.filter(|(_, chance)| **chance > 0.0);
        taken.flat_map(|(outcomes, chance)| {
            outcomes.iter().map(move |o| (chance * o.probability, o))
        })
    }

    /// Whether nothing is paid from `state` on, as in a hole of the frozen lake.
    pub fn is_terminal(&self, state: usize) -> bool {
        let mut outcomes = self.outcomes[state].iter().flatten();
        outcomes.all(|outcome| outcome.terminated && outcome.reward == 0.0)
    }

    pub fn has_episodes(&self) -> bool {
        self.outcomes
            .iter()
            .flatten()
            .flatten()
            .any(|outcome| outcome.terminated)
    }

    pub(super) fn vary(mut self, on_policy: bool, reward_scale: f64) -> Self {
        if on_policy {
            self.target = self.behavior.clone();
        }
        for outcome in self.outcomes.iter_mut().flatten().flatten() {
            outcome.reward *= reward_scale;
        }
        self
    }
}

/// The state is one reading, its number.
impl Environment for Mdp {
    fn readings(&self) -> Vec<Reading> {
        vec![Reading::new("state", 0.0..=(self.states() - 1) as f64)]
    }

    fn actions(&self) -> usize {
        self.outcomes[0].len()
    }

    fn start(&self, state: &mut [f64], rng: &mut dyn Rng) {
        state[0] = pick(self.start.iter().copied(), rng) as f64;
    }

    fn step(&self, state: &mut [f64], action: usize, rng: &mut dyn Rng) -> Step {
        let from = state[0] as usize;
        let outcomes = &self.outcomes[from][action];
        let outcome = outcomes[pick(outcomes.iter().map(|o| o.probability), rng)];
        state[0] = outcome.next as f64;
        let restart = self.chain.restart[from];
        Step {
            reward: outcome.reward,
            terminated: outcome.terminated,
            truncated: restart > 0.0 && rng.random_bool(restart),
        }
    }

    fn behavior(&self, state: &[f64], probabilities: &mut [f64]) {
        probabilities.copy_from_slice(&self.behavior[state[0] as usize]);
    }

    fn target(&self, state: &[f64], probabilities: &mut [f64]) {
        probabilities.copy_from_slice(&self.target[state[0] as usize]);
    }
}

/// The distribution over `length` items that is certain of `index`.
pub(crate) fn certain(index: usize, length: usize) -> Vec<f64> {
    (0..length).map(|i| f64::from(i == index)).collect()
}
