//! The Bellman operators of a finite problem, and their fixed points.

use anyhow::{Context, Result, bail};
use nalgebra::{DMatrix, DVector};
use tinytd::game::Payoffs;

use super::Environment;
use super::mdp::{Mdp, Outcome, certain};
use crate::stats::{expectation, largest, mean, normalised};

/// Iteration stops when a sweep changes nothing by more than this share of the largest value.
const SETTLED: f64 = 1e-13;
const MAX_SWEEPS: usize = 1_000_000;
/// Outcomes that iteration may look at in all, which takes some seconds.
const MAX_WORK: usize = 4_000_000_000;

/// Which values are learned, and so what stands for the next state in a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backup {
    /// V^π of states.
    State,
    /// Q^π of state-action pairs.
    Pair,
    /// Q*, by the best action.
    Max,
    /// A game's Q*, by the value of the payoff table under mixed strategies.
    Minimax,
    /// The same under pure strategies.
    Maximin,
}

impl Backup {
    /// Whether it looks for the best policy instead of evaluating the target.
    pub fn is_control(self) -> bool {
        !matches!(self, Self::State | Self::Pair)
    }

    /// A state's value, from the values of its points and the `target` policy there.
    pub fn state_value(
        self,
        values: &[f64],
        target: &[f64],
        opponent_actions: Option<usize>,
    ) -> f64 {
        match self {
            Self::State => values[0],
            Self::Pair => expectation(target, values),
            Self::Max => values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
            Self::Minimax | Self::Maximin => self.decide(values, opponent_actions).1,
        }
    }

    /// The best strategy for one state's action values, and what it is worth.
    pub fn decide(self, payoffs: &[f64], opponent_actions: Option<usize>) -> (Vec<f64>, f64) {
        let replies = opponent_actions.unwrap_or(1);
        if self == Self::Minimax {
            return equilibrium(payoffs, replies);
        }
        let worst = |row: &[f64]| row.iter().copied().fold(f64::INFINITY, f64::min);
        let choices = payoffs.chunks(replies).map(worst).enumerate();
        let best = choices.reduce(|best, next| if next.1 > best.1 { next } else { best });
        let (action, value) = best.expect("every state has an action");
        (certain(action, payoffs.len() / replies), value)
    }
}

/// The maximiser's mixed strategy and the game's value. The core finds both strategies in f32,
/// and their errors enter the payoff of one against the other only to second order.
fn equilibrium(payoffs: &[f64], replies: usize) -> (Vec<f64>, f64) {
    let centre = mean(payoffs);
    let size = largest(payoffs.iter().map(|payoff| payoff - centre)).max(f64::MIN_POSITIVE);
    let table: Vec<f32> = payoffs
        .iter()
        .map(|payoff| ((payoff - centre) / size) as f32)
        .collect();
    let game = Payoffs::new(&table, replies).expect("values are finite, and the size was checked");
    let solved = game.solve();
    let widen = |strategy: &[f32]| normalised(strategy.iter().map(|&p| p.into()));
    let (own, reply) = (widen(solved.maximiser()), widen(solved.minimiser()));
    let rows: Vec<f64> = payoffs
        .chunks(replies)
        .map(|row| expectation(&reply, row))
        .collect();
    let value = expectation(&own, &rows);
    (own, value)
}

/// The operator T of one backup. It acts on a value for each *point*: a state, or for the other
/// backups a state and an action, at `state * actions + action`.
#[derive(Clone, Copy)]
pub(crate) struct Bellman<'a> {
    pub mdp: &'a Mdp,
    pub discount: f64,
    pub backup: Backup,
}

impl Bellman<'_> {
    pub fn points_per_state(&self) -> usize {
        match self.backup {
            Backup::State => 1,
            _ => self.mdp.actions(),
        }
    }

    /// How often the behaviour samples each point, given its `stationary` distribution over states.
    pub fn weights(&self, stationary: &[f64]) -> Vec<f64> {
        if self.backup == Backup::State {
            return stationary.to_vec();
        }
        let states = stationary.iter().zip(&self.mdp.behavior);
        states
            .flat_map(|(share, actions)| actions.iter().map(move |p| share * p))
            .collect()
    }

    /// One value a state, from one a point.
    pub fn state_values(&self, values: &[f64]) -> Vec<f64> {
        let rows = values.chunks(self.points_per_state()).zip(&self.mdp.target);
        rows.map(|(row, target)| {
            self.backup
                .state_value(row, target, self.mdp.opponent_actions)
        })
        .collect()
    }

    /// The (first) player's greedy or equilibrium policy under `values`.
    pub fn policy(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let rows = values.chunks(self.mdp.actions());
        rows.map(|row| self.backup.decide(row, self.mdp.opponent_actions).0)
            .collect()
    }

    /// T applied to `values`.
    pub fn apply(&self, values: &[f64]) -> Vec<f64> {
        let pairs = self.look_ahead(&self.state_values(values));
        if self.backup != Backup::State {
            return pairs;
        }
        let rows = pairs.chunks(self.mdp.actions()).zip(&self.mdp.target);
        rows.map(|(row, target)| expectation(target, row)).collect()
    }

    /// δ̄: the expected TD error at each point, as value minus backup.
    pub fn errors(&self, values: &[f64]) -> Vec<f64> {
        let backups = self.apply(values);
        values.iter().zip(backups).map(|(v, b)| v - b).collect()
    }

    /// The value of each state-action pair, given those of the next states.
    fn look_ahead(&self, state_values: &[f64]) -> Vec<f64> {
        let worth = |outcome: &Outcome| {
            let later = if outcome.terminated {
                0.0
            } else {
                state_values[outcome.next]
            };
            outcome.probability * (outcome.reward + self.discount * later)
        };
        let pairs = self.mdp.outcomes.iter().flatten();
        pairs
            .map(|outcomes| outcomes.iter().map(worth).sum())
            .collect()
    }

    /// The fixed point of T: V^π, Q^π, Q* or a game's values.
    pub fn solve(&self) -> Result<Vec<f64>> {
        if self.discount == 1.0 {
            self.check_episodes_end()?;
        }
        match self.backup {
            Backup::State => self.evaluate_target(),
            Backup::Pair => Ok(self.look_ahead(&self.evaluate_target()?)),
            _ => Ok(self.look_ahead(&self.iterate(|pairs| self.state_values(pairs))?)),
        }
    }

    /// What `policy` is worth in each state; in a game, against the best reply to it.
    pub fn guarantee(&self, policy: &[Vec<f64>]) -> Result<Vec<f64>> {
        let replies = self.mdp.opponent_actions.unwrap_or(1);
        let worst = |(payoffs, strategy): (&[f64], &Vec<f64>)| {
            let against = |reply: usize| -> f64 {
                let rows = payoffs.chunks(replies).zip(strategy);
                rows.map(|(row, chance)| chance * row[reply]).sum()
            };
            (0..replies).map(against).fold(f64::INFINITY, f64::min)
        };
        self.iterate(|pairs| {
            pairs
                .chunks(self.mdp.actions())
                .zip(policy)
                .map(worst)
                .collect()
        })
    }

    /// Solves (I − γ P^π) V = r^π.
    fn evaluate_target(&self) -> Result<Vec<f64>> {
        let states = self.mdp.states();
        let mut system = DMatrix::identity(states, states);
        let mut rewards = DVector::zeros(states);
        for state in 0..states {
            for (probability, outcome) in self.mdp.outcomes_under(&self.mdp.target, state) {
                rewards[state] += probability * outcome.reward;
                if !outcome.terminated {
                    system[(state, outcome.next)] -= self.discount * probability;
                }
            }
        }
        let values = system.lu().solve(&rewards);
        let values = values.context("the target's values are unbounded; use a smaller --gamma")?;
        Ok(values.as_slice().to_vec())
    }

    /// Value iteration, where `choose` takes values of pairs to values of states.
    fn iterate(&self, choose: impl Fn(&[f64]) -> Vec<f64>) -> Result<Vec<f64>> {
        let outcomes: usize = self.mdp.outcomes.iter().flatten().map(Vec::len).sum();
        let sweeps = MAX_SWEEPS.min(MAX_WORK / outcomes);
        let mut values = vec![0.0; self.mdp.states()];
        // γ to the number of sweeps bounds the share of the values that is still missing.
        let mut missing = 1.0;
        for _ in 0..sweeps {
            let next = choose(&self.look_ahead(&values));
            let change = largest(next.iter().zip(&values).map(|(new, old)| new - old));
            values = next;
            missing *= self.discount;
            if missing < SETTLED || change <= SETTLED * largest(values.iter().copied()) {
                return Ok(values);
            }
        }
        bail!("the values had not settled after {sweeps} sweeps; use a smaller --gamma")
    }

    /// Undiscounted values exist only where an episode can end.
    fn check_episodes_end(&self) -> Result<()> {
        let (states, actions) = (self.mdp.states(), self.mdp.actions());
        let any_action = vec![vec![1.0; actions]; states];
        let policy = if self.backup.is_control() {
            &any_action
        } else {
            &self.mdp.target
        };
        let mut ends = vec![false; states];
        loop {
            let known = ends.clone();
            for state in (0..states).filter(|&state| !known[state]) {
                let mut outcomes = self.mdp.outcomes_under(policy, state);
                ends[state] = outcomes.any(|(_, o)| o.terminated || ends[o.next]);
            }
            match ends.iter().position(|ends| !ends) {
                None => return Ok(()),
                Some(state) if ends == known => bail!(
                    "no episode ends from state {state}, so its value needs a --gamma below 1"
                ),
                Some(_) => {}
            }
        }
    }
}
