//! The true values of a problem, and a learner's errors against them.

use anyhow::Result;
use serde::Serialize;
use tinytd::Error;

use super::agent::Agent;
use crate::dataset::Link;
use crate::env::Problem;
use crate::env::sampler::{Sample, Visits};
use crate::exact::bellman::{Backup, Bellman};
use crate::exact::chain::stationary;
use crate::exact::monte_carlo::{self, Rollouts};
use crate::random::Stream;
use crate::stats::{deviation, expectation, largest, mean_square_gap, root_mean_square};

/// States of a continuous problem at which values are compared, and the rollouts from each.
const PROBES: usize = 400;
const ROLLOUTS: usize = 200;
/// True values that spread less than this share of their size differ only by rounding.
const CONSTANT: f64 = 1e-9;

/// A learner's errors after some steps. An error that does not apply is `None`.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Score {
    pub step: u64,
    /// Over the states, unweighted.
    pub rmse: Option<f64>,
    /// `rmse` over the standard deviation of the true values.
    pub nrmse: Option<f64>,
    /// Over what the network is given, weighted as the behaviour samples it.
    pub mse: Option<f64>,
    pub msbe: Option<f64>,
    pub mspbe: Option<f64>,
    /// The mean squared distance of the linearised networks from their solution.
    pub linearised_error: Option<f64>,
    /// The mean squared TD error on a fixed set of transitions.
    pub td_error: Option<f64>,
}

/// The exact answer to a finite problem.
pub(super) struct Exact<'a> {
    pub bellman: Bellman<'a>,
    /// The true value of each point, and how often the behaviour samples it.
    pub solution: Vec<f64>,
    pub shares: Vec<f64>,
}

pub(super) struct Truth<'a> {
    pub problem: &'a Problem,
    pub backup: Backup,
    pub visits: Visits,
    pub exact: Option<Exact<'a>>,
    /// The states at which values are compared: for a finite problem, all of them.
    pub probes: Vec<Vec<f64>>,
    /// Their true values. Nobody knows the optimal values of a continuous problem.
    pub values: Option<Vec<f64>>,
    /// The root mean square of the standard errors of `values`.
    pub standard_error: f64,
}

impl<'a> Truth<'a> {
    pub fn new(problem: &'a Problem, backup: Backup, seed: u64) -> Result<Self> {
        let Some(mdp) = problem.table() else {
            return Self::from_rollouts(problem, backup, seed);
        };
        let bellman = Bellman {
            mdp,
            discount: problem.discount,
            backup,
        };
        let solution = bellman.solve()?;
        let weights = stationary(mdp)?;
        let probes: Vec<_> = (0..mdp.states()).map(|state| vec![state as f64]).collect();
        Ok(Self {
            problem,
            backup,
            values: Some(bellman.state_values(&solution)),
            exact: Some(Exact {
                bellman,
                solution,
                shares: bellman.weights(&weights),
            }),
            visits: Visits {
                states: probes.clone(),
                weights,
            },
            probes,
            standard_error: 0.0,
        })
    }

    fn from_rollouts(problem: &'a Problem, backup: Backup, seed: u64) -> Result<Self> {
        let environment = problem.environment();
        let visits = monte_carlo::visits(environment, Stream::Visits.of(seed))?;
        let probes: Vec<_> = visits
            .states
            .iter()
            .step_by(visits.states.len() / PROBES)
            .cloned()
            .collect();
        let mut truth = Self {
            problem,
            backup,
            visits,
            exact: None,
            probes,
            values: None,
            standard_error: 0.0,
        };
        if !backup.is_control() {
            let policy = &|state: &[f64], out: &mut [f64]| environment.target(state, out);
            let rollouts = Rollouts {
                environment,
                policy,
                discount: problem.discount,
            };
            let estimates =
                rollouts.values(&truth.probes, ROLLOUTS, &mut Stream::Truth.of(seed))?;
            truth.values = Some(estimates.iter().map(|estimate| estimate.mean).collect());
            truth.standard_error = root_mean_square(estimates.iter().map(|e| e.standard_error));
        }
        Ok(truth)
    }

    /// Whether the target differs from the behaviour anywhere that the behaviour goes.
    pub fn is_off_policy(&self) -> bool {
        let environment = self.problem.environment();
        let mut behavior = vec![0.0; environment.actions()];
        let mut target = behavior.clone();
        self.visits.states.iter().any(|state| {
            environment.behavior(state, &mut behavior);
            environment.target(state, &mut target);
            behavior != target
        })
    }

    /// Whether a learner can know the value of a probe: it acts there, or episodes end there.
    pub fn is_scored(&self, probe: usize) -> bool {
        let table = self.problem.table();
        table.is_none_or(|mdp| mdp.chain.visited[probe] || mdp.is_terminal(probe))
    }

    fn scored(&self, values: &[f64]) -> Vec<f64> {
        let probes = (0..values.len()).filter(|&probe| self.is_scored(probe));
        probes.map(|probe| values[probe]).collect()
    }

    /// The RMSE of the best constant.
    pub fn spread(&self) -> Option<f64> {
        let values = self.scored(self.values.as_ref()?);
        let spread = deviation(&values);
        Some(if spread > CONSTANT * largest(values) {
            spread
        } else {
            0.0
        })
    }

    /// What `agent` says of `state`: one value, or one for each action.
    pub fn outputs(&self, agent: &mut dyn Agent, state: &[f64]) -> Result<Vec<f64>, Error> {
        let outputs = match self.backup {
            Backup::State => 1,
            _ => self.problem.environment().actions(),
        };
        // No transition starts where episodes end. By convention such a state is worth 0.
        let number = state[0] as usize;
        if self
            .problem
            .table()
            .is_some_and(|mdp| !mdp.chain.visited[number] && mdp.is_terminal(number))
        {
            return Ok(vec![0.0; outputs]);
        }
        (0..outputs)
            .map(|action| Ok(agent.value(state, action)?.into()))
            .collect()
    }

    /// What `agent` says of every point of a finite problem.
    pub fn point_values(&self, agent: &mut dyn Agent) -> Result<Vec<f64>, Error> {
        let rows = self.probes.iter().map(|state| self.outputs(agent, state));
        Ok(rows.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// The value that `agent` gives `state`, by its backup.
    pub fn state_value(&self, agent: &mut dyn Agent, state: &[f64]) -> Result<f64, Error> {
        let outputs = self.outputs(agent, state)?;
        let mut target = vec![0.0; self.problem.environment().actions()];
        self.problem.environment().target(state, &mut target);
        let replies = self.problem.table().and_then(|mdp| mdp.opponent_actions);
        Ok(self.backup.state_value(&outputs, &target, replies))
    }

    pub fn state_values(
        &self,
        agent: &mut dyn Agent,
        states: &[Vec<f64>],
    ) -> Result<Vec<f64>, Error> {
        states
            .iter()
            .map(|state| self.state_value(agent, state))
            .collect()
    }

    /// The errors of `agent` against the true values.
    pub fn score(&self, agent: &mut dyn Agent) -> Result<Score, Error> {
        let mut score = Score::default();
        let Some(truth) = &self.values else {
            return Ok(score);
        };
        let learned = self.state_values(agent, &self.probes)?;
        let errors: Vec<f64> = learned.iter().zip(truth).map(|(a, b)| a - b).collect();
        let rmse = root_mean_square(self.scored(&errors).into_iter());
        score.rmse = Some(rmse);
        score.nrmse = self
            .spread()
            .filter(|&spread| spread > 0.0)
            .map(|spread| rmse / spread);
        if let Some(exact) = &self.exact {
            let values = self.point_values(agent)?;
            score.mse = Some(mean_square_gap(&exact.shares, &values, &exact.solution));
            score.msbe = Some(mean_square_gap(
                &exact.shares,
                &values,
                &exact.bellman.apply(&values),
            ));
        }
        Ok(score)
    }

    /// The mean of Δ² over `samples`, weighted by their ratios where a step is.
    pub fn td_error(&self, agent: &mut dyn Agent, samples: &[Sample]) -> Result<f64, Error> {
        let mut total = 0.0;
        for sample in samples {
            let next = match self.backup {
                _ if sample.link == Link::Terminated => 0.0,
                Backup::Pair => agent.value(&sample.next, sample.next_action)?.into(),
                _ => self.state_value(agent, &sample.next)?,
            };
            let value = f64::from(agent.value(&sample.state, sample.action)?);
            let error = value - sample.reward - self.problem.discount * next;
            let weight = if self.backup == Backup::State {
                sample.importance_ratio()
            } else {
                1.0
            };
            total += weight * error * error;
        }
        Ok(total / samples.len() as f64)
    }

    /// The mean of a value for each visited state, as the behaviour visits them.
    pub fn average(&self, values: &[f64]) -> f64 {
        expectation(&self.visits.weights, values)
    }
}
