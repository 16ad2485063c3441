//! The default learner, fed with samples.

use anyhow::Result;
use tinytd::{Error, Status};

use super::agent::{Agent, Settings};
use super::args::SimulateArgs;
use crate::dataset::Link;
use crate::env::Problem;
use crate::env::features::{Features, StateFeatures};
use crate::env::sampler::Sample;
use crate::evaluation::{Choice, Ending, Evaluator, Space, Task, Transition};
use crate::model_file::{Labels, ModelFile};
use crate::ram;

/// It is shown the readings and makes its own features, unless the problem has a table of them.
pub(super) struct Untuned<'a> {
    evaluator: Evaluator,
    table: Table<'a>,
    /// The last transition, kept for its memory.
    transition: Transition,
}

type Table<'a> = Option<&'a [Vec<f32>]>;

fn observe(table: Table, state: &[f64], observation: &mut Vec<f32>) {
    observation.clear();
    match table {
        Some(rows) => observation.extend(&rows[state[0] as usize]),
        None => observation.extend(state.iter().map(|&x| x as f32)),
    }
}

fn translate(table: Table, sample: &Sample, transition: &mut Transition) {
    observe(table, &sample.state, &mut transition.observation);
    observe(table, &sample.next, &mut transition.next);
    transition.reward = sample.reward as f32;
    transition.importance_ratio = sample.importance_ratio() as f32;
    transition.choice = Some(Choice {
        action: sample.action,
        probability: sample.target_probability.min(1.0),
    });
    transition.ending = match sample.link {
        Link::Continues => Ending::Continues,
        Link::Terminated => Ending::Terminated,
        Link::Cut => Ending::Truncated,
    };
}

impl<'a> Untuned<'a> {
    pub fn new(
        args: &SimulateArgs,
        problem: &Problem,
        features: &'a Features,
        off_policy: bool,
        early: &[Sample],
    ) -> Result<Self> {
        let (space, table) = match features.states() {
            StateFeatures::Number(states) => (Space::Discrete(*states), None),
            StateFeatures::Table(rows) => (Space::Box(rows[0].len()), Some(&rows[..])),
            StateFeatures::Grid(readings, _) | StateFeatures::Scaled(readings) => {
                (Space::Box(readings.len()), None)
            }
        };
        let task = Task {
            off_policy,
            seed: args.seed,
            ..Task::new(space, problem.discount, args.steps())
        };
        let transition = Transition::new(Vec::new(), 0.0, Vec::new(), Ending::Continues);
        let mut transitions = vec![transition.clone(); early.len()];
        for (sample, transition) in early.iter().zip(&mut transitions) {
            translate(table, sample, transition);
        }
        Ok(Self {
            evaluator: Evaluator::new(&task, &transitions)?,
            table,
            transition,
        })
    }
}

/// A sample has the right shape, so only a number out of range is refused.
fn refusal(_: anyhow::Error) -> Error {
    Error::NonFinite
}

impl Agent for Untuned<'_> {
    fn learn(&mut self, sample: &Sample) -> Result<(), Error> {
        translate(self.table, sample, &mut self.transition);
        self.evaluator.learn(&self.transition).map_err(refusal)
    }

    fn value(&mut self, state: &[f64], _: usize) -> Result<f32, Error> {
        let observation = &mut self.transition.observation;
        observe(self.table, state, observation);
        self.evaluator.value(observation).map_err(refusal)
    }

    fn status(&self) -> Status {
        match self.evaluator.counters().divergences {
            0 => Status::Healthy,
            _ => Status::Diverged,
        }
    }

    fn settings(&self) -> Settings {
        let design = self.evaluator.design();
        let (features, settings) = (design.features.len(), design.settings);
        let (shape, activation) = match settings.units {
            0 => (format!("{features}-1"), "linear"),
            units => (format!("{features}-{units}-1"), "relu"),
        };
        Settings {
            shape,
            activation,
            // Each step of least squares goes the whole way to the solution.
            step_size: if settings.solved > 0 {
                1.0
            } else {
                settings.step_size
            },
            radius: None,
            ram_bytes: ram::learning(&design),
        }
    }

    fn model(&mut self, labels: Labels) -> Result<ModelFile> {
        let (design, state) = self.evaluator.words();
        ModelFile::from_pipeline(&design, &state, labels)
    }
}
