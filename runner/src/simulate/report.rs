//! The result of a simulation, as text and as JSON.

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use tinytd::Status;

use super::agent::Settings;
use super::analysis::{Analysis, Summary};
use super::args::SimulateArgs;
use super::run::Run;
use super::truth::Score;
use super::worth::Worth;
use crate::env::catalog::flag_value;
use crate::exact::bellman::Backup;
use crate::exact::monte_carlo::Estimate;
use crate::output::digits;

const BAR_WIDTH: f64 = 40.0;

/// The result of a simulation. It displays as `tinytd simulate` prints it, and serialises to the
/// JSON of `--json`.
#[derive(Debug, Serialize)]
pub struct Report {
    environment: String,
    algorithm: String,
    gamma: f64,
    seed: u64,
    steps: u64,
    off_policy: bool,
    #[serde(flatten)]
    settings: Settings,
    status: &'static str,
    nrmse: Option<f64>,
    rmse: Option<f64>,
    constant_rmse: Option<f64>,
    /// How far rollouts leave the true values uncertain.
    truth_standard_error: f64,
    mse: Option<f64>,
    msbe: Option<f64>,
    mspbe: Option<f64>,
    td_error: Option<f64>,
    #[serde(flatten)]
    worth: Option<Worth>,
    #[serde(flatten)]
    tables: Option<Tables>,
    linearised: Option<Summary>,
    curve: Vec<Score>,
    pub(super) notes: Vec<String>,
    /// The command that fits the log which this run wrote.
    pub(super) fit_command: Option<String>,
}

/// A number for each state of a finite problem.
#[derive(Debug, Serialize)]
struct Tables {
    values: Option<Vec<f64>>,
    exact: Vec<f64>,
    /// The same for each state and action, if those were learned.
    action_values: Option<Vec<Vec<f64>>>,
    exact_action_values: Option<Vec<Vec<f64>>>,
    stationary: Vec<f64>,
    /// The states that `rmse` leaves out.
    unreachable: Vec<usize>,
}

impl Tables {
    fn of(run: &mut Run) -> Option<Self> {
        let truth = run.truth;
        let exact = truth.exact.as_ref()?;
        let (bellman, learned) = (exact.bellman, truth.point_values(run.agent.as_mut()).ok());
        let by_action = |values: &Vec<f64>| {
            let rows = values.chunks(bellman.points_per_state()).map(Vec::from);
            (bellman.backup != Backup::State).then(|| rows.collect())
        };
        Some(Self {
            values: learned.as_ref().map(|values| bellman.state_values(values)),
            exact: bellman.state_values(&exact.solution),
            action_values: learned.as_ref().and_then(by_action),
            exact_action_values: by_action(&exact.solution),
            stationary: truth.visits.weights.clone(),
            unreachable: (0..truth.probes.len())
                .filter(|&state| !truth.is_scored(state))
                .collect(),
        })
    }
}

impl Report {
    pub(super) fn new(args: &SimulateArgs, run: &mut Run) -> Result<Self> {
        let (truth, status) = (run.truth, run.status());
        let last = run.curve.last().cloned().unwrap_or_default();
        Ok(Self {
            environment: truth.problem.name.clone(),
            algorithm: args
                .learner
                .algorithm
                .as_ref()
                .map_or("default".into(), flag_value),
            gamma: truth.problem.discount,
            seed: args.seed,
            steps: last.step,
            off_policy: truth.backup.is_control() || truth.is_off_policy(),
            settings: run.agent.settings(),
            status: match status {
                Status::Healthy => "healthy",
                Status::ProjectionBinding => "projection_binding",
                _ => "diverged",
            },
            nrmse: last.nrmse,
            rmse: last.rmse,
            constant_rmse: truth.spread(),
            truth_standard_error: truth.standard_error,
            mse: last.mse,
            msbe: last.msbe,
            mspbe: last.mspbe,
            td_error: last.td_error,
            worth: (status != Status::Diverged)
                .then(|| Worth::of(run, args.seed))
                .transpose()?,
            tables: Tables::of(run),
            linearised: run.analysis.as_ref().map(Analysis::summary),
            curve: run.curve.clone(),
            notes: Vec::new(),
            fit_command: None,
        })
    }

    /// The RMSE of the learned values over the standard deviation of the true ones, so that a
    /// constant scores 1. There is none if the true values are constant or unknown.
    pub fn nrmse(&self) -> Option<f64> {
        self.nrmse
    }

    /// The curve at each power of ten, by the most telling error that there is.
    fn write_curve(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match (self.nrmse, self.rmse) {
            (Some(_), _) => "nrmse",
            (None, Some(_)) => "RMSE",
            (None, None) => "TD error",
        };
        let is_shown =
            |step: u64| step == self.steps || (step >= 100 && step == 10_u64.pow(step.ilog10()));
        let rows = self.curve.iter().filter(|score| is_shown(score.step));
        let rows: Vec<(u64, f64)> = rows
            .filter_map(|s| Some((s.step, s.nrmse.or(s.rmse).or(s.td_error)?)))
            .collect();
        let longest = rows
            .iter()
            .map(|row| row.1)
            .fold(f64::MIN_POSITIVE, f64::max);
        writeln!(f, "{:>11}  {name:>9}", "steps")?;
        for (step, error) in rows {
            let bar = "#".repeat((BAR_WIDTH * error / longest).ceil() as usize);
            writeln!(f, "{step:>11}  {:>9}  {bar}", digits(error))?;
        }
        Ok(())
    }

    fn write_errors(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((rmse, constant)) = self.rmse.zip(self.constant_rmse) {
            write!(f, "Error      RMSE {}", digits(rmse))?;
            match self.nrmse {
                Some(nrmse) => writeln!(
                    f,
                    ", against {} for the best constant: nrmse {}",
                    digits(constant),
                    digits(nrmse)
                )?,
                None => writeln!(f, "; the true values are all the same")?,
            }
        }
        if self.truth_standard_error > 0.0 {
            writeln!(
                f,
                "Truth      from rollouts, with a standard error of {}",
                digits(self.truth_standard_error)
            )?;
        }
        if let Some(msbe) = self.msbe {
            let mspbe = self.mspbe.map(|mspbe| format!(", MSPBE {}", digits(mspbe)));
            writeln!(
                f,
                "Bellman    MSBE {}{}",
                digits(msbe),
                mspbe.unwrap_or_default()
            )?;
        }
        Ok(())
    }

    fn write_worth(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.worth {
            Some(Worth::Evaluation {
                learned_value,
                target_value,
                behavior_value,
            }) => {
                write!(
                    f,
                    "Mean value {} learned, {} true",
                    digits(*learned_value),
                    estimate(target_value)
                )?;
                if let Some(behavior) = behavior_value.filter(|_| self.off_policy) {
                    write!(f, " (the behaviour's is {})", estimate(&behavior))?;
                }
            }
            Some(Worth::Control {
                policy_value,
                optimal_value,
                ..
            }) => {
                match policy_value {
                    Some(value) => {
                        write!(f, "Policy     secures {} from the start", estimate(value))?
                    }
                    None => write!(f, "Policy     has episodes that never end")?,
                }
                if let Some(optimal) = optimal_value {
                    write!(f, "; the optimum is {}", digits(*optimal))?;
                }
            }
            None => write!(f, "Status     diverged")?,
        }
        writeln!(f)
    }
}

fn estimate(value: &Estimate) -> String {
    if value.standard_error > 0.0 {
        format!("{} ± {}", digits(value.mean), digits(value.standard_error))
    } else {
        digits(value.mean)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings {
            shape,
            activation,
            ram_bytes,
            ..
        } = &self.settings;
        let policy = if self.off_policy { "off" } else { "on" };
        writeln!(
            f,
            "Problem    {}, gamma {}, {policy}-policy, seed {}",
            self.environment, self.gamma, self.seed
        )?;
        writeln!(
            f,
            "Learner    {}, {shape} {activation}, {:.1} KiB of RAM on a device\n",
            self.algorithm,
            *ram_bytes as f64 / 1024.0
        )?;
        self.write_curve(f)?;
        writeln!(f)?;
        self.write_errors(f)?;
        self.write_worth(f)?;
        if let Some(command) = &self.fit_command {
            writeln!(f, "\nTo learn from the log:\n  {command}")?;
        }
        Ok(())
    }
}
