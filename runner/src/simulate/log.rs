//! Writes a run's samples as a log, and says which of its columns a model reads.

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::args::SimulateArgs;
use super::truth::Truth;
use crate::dataset::Link;
use crate::env::features::{Features, StateFeatures};
use crate::env::sampler::{Sample, Sampler};
use crate::exact::bellman::Backup;
use crate::log::{Column, Columns, Probabilities, Reading, Test};
use crate::model_file::Labels;
use crate::question::Questions;
use crate::random::Stream;

const TIME: &str = "time(s)";
const ACTION_NUMBER: &str = "action_number";
/// The columns after the readings.
const EVENT: [&str; 6] = [
    "action",
    "reward",
    "terminated",
    "truncated",
    "behavior_prob",
    "target_prob",
];

/// An action is written as text, so that `fit` does not take it for an input.
fn action_name(action: usize) -> String {
    format!("a{action}")
}

/// The columns that a learner needs beside the readings.
#[derive(Clone, Copy, PartialEq)]
enum Extra {
    None,
    /// For the values of states and actions.
    ActionNumber,
    /// For least squares on a table of features.
    Features,
}

/// The columns of a run's log.
pub(super) struct Layout<'a> {
    args: &'a SimulateArgs,
    truth: &'a Truth<'a>,
    features: &'a Features,
    extra: Extra,
}

impl<'a> Layout<'a> {
    pub fn new(args: &'a SimulateArgs, truth: &'a Truth<'a>, features: &'a Features) -> Self {
        let extra = match (features.states(), args.learner.algorithm) {
            (StateFeatures::Table(_), None) => Extra::Features,
            _ if truth.backup == Backup::Pair => Extra::ActionNumber,
            _ => Extra::None,
        };
        Self {
            args,
            truth,
            features,
            extra,
        }
    }

    fn readings(&self) -> Vec<String> {
        let readings = self.truth.problem.environment().readings();
        readings.into_iter().map(|reading| reading.name).collect()
    }

    fn extra_columns(&self) -> Vec<String> {
        match self.extra {
            Extra::None => Vec::new(),
            Extra::ActionNumber => vec![ACTION_NUMBER.into()],
            Extra::Features => (0..self.features.len())
                .map(|index| format!("x{index}"))
                .collect(),
        }
    }

    fn header(&self) -> Vec<String> {
        let time = self.truth.problem.period.map(|_| TIME.to_owned());
        let event = EVENT.map(String::from);
        time.into_iter()
            .chain(self.readings())
            .chain(self.extra_columns())
            .chain(event)
            .collect()
    }

    fn row(&self, step: u64, sample: &Sample) -> Vec<String> {
        let time = self
            .truth
            .problem
            .period
            .map(|period| (period * step).to_string());
        let number = |x: f64| (x as f32).to_string();
        let inputs = || self.features.of(&sample.state, sample.action).into_iter();
        let extra: Vec<String> = match self.extra {
            Extra::None => Vec::new(),
            Extra::ActionNumber => vec![sample.action.to_string()],
            Extra::Features => inputs().map(|x| x.to_string()).collect(),
        };
        let event = [
            action_name(sample.action),
            number(sample.reward),
            u8::from(sample.link == Link::Terminated).to_string(),
            u8::from(sample.link == Link::Cut).to_string(),
            number(sample.behavior_probability),
            number(sample.target_probability),
        ];
        let readings = sample.state.iter().map(|&x| number(x));
        time.into_iter()
            .chain(readings)
            .chain(extra)
            .chain(event)
            .collect()
    }

    /// Writes the run's path again from its seed.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let environment = self.truth.problem.environment();
        let mut sampler = Sampler::markov(environment, Stream::Samples.of(self.args.seed));
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(self.header())?;
        for step in 0..self.args.steps() {
            csv.write_record(self.row(step, sampler.sample()))?;
        }
        Ok(csv.flush()?)
    }

    /// What a model of this run needs in order to find its inputs in the log.
    pub fn labels(&self) -> Labels {
        let (problem, header) = (self.truth.problem, self.header());
        let column = |name: &str| Column {
            name: name.into(),
            number: 1 + header.iter().take_while(|other| *other != name).count(),
        };
        let plain = |names: Vec<String>| {
            names
                .iter()
                .map(|name| Reading::plain(column(name)))
                .collect()
        };
        let readings = match self.extra {
            Extra::Features => plain(self.extra_columns()),
            _ => plain([self.readings(), self.extra_columns()].concat()),
        };
        let taken = |action| Reading {
            test: Some(Test::Equals(action_name(action))),
            ..Reading::plain(column("action"))
        };
        let actions = (0..self.features.blocks()).filter(|_| self.truth.backup.is_control());
        let weighted = self.truth.backup == Backup::State && self.truth.is_off_policy();
        let episodic = |name| problem.period.is_none().then(|| column(name));
        Labels {
            factory: None,
            later_rows: None,
            actions: actions.map(taken).collect(),
            question: None,
            columns: Columns {
                readings,
                reward: Some(Reading::plain(column("reward"))),
                terminal: episodic("terminated").map(Reading::plain),
                truncated: episodic("truncated").map(Reading::plain),
                probabilities: weighted.then(|| Probabilities {
                    target: column("target_prob"),
                    behavior: column("behavior_prob"),
                }),
                width: header.len(),
                ..Columns::default()
            },
            questions: Some(Questions::of_rewards(problem.discount)),
            source: format!(
                "a simulation of {} with seed {}",
                problem.name, self.args.seed
            ),
        }
    }

    /// The `fit` command that learns the target's value from the log at `path`.
    pub fn fit_command(&self, path: &Path) -> String {
        let problem = self.truth.problem;
        let (gamma, inputs) = (problem.discount.to_string(), self.readings().join(","));
        let (log, model) = (path.to_string_lossy(), path.with_extension("tinytd"));
        let model = model.to_string_lossy();
        let mut words = vec![
            "tinytd", "fit", &log, "--reward", "reward", "--gamma", &gamma, "--inputs", &inputs,
        ];
        // A device runs on and on; the others have episodes, or restarts.
        if problem.period.is_none() {
            words.extend(["--terminal", "terminated", "--truncated", "truncated"]);
        }
        if self.truth.is_off_policy() {
            words.extend([
                "--target-prob",
                "target_prob",
                "--behavior-prob",
                "behavior_prob",
            ]);
        }
        words.extend(["-o", &model]);
        shell_words::join(words)
    }
}
