//! A controller that has learned nothing yet.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use tinytd::pipeline::{Feature, LIMIT};

use super::design::{SETTLED_STEP, check, frame, start};
use super::{grids, network};
use crate::log::{Column, Columns, Reading, Test};
use crate::model_file::{Labels, ModelFile};
use crate::question::Questions;
use crate::train::{LearnerChoice, Limits, Model, Plan, feature, unfenced};

// These were chosen together, on classic control tasks with several sets of physics.
const FIRST_STEP: f32 = 0.5;
const EXPLORATION: [f32; 2] = [0.01, 0.3];
const GAP: f32 = 0.8;
/// Numbered states do not blur their values, so they need no wider gaps and little of a trace. Both
/// would be slow to forgive a state for one early disaster.
const TABLE_TRACE_DECAY: f32 = 0.5;
/// Nothing is known of the rewards' size. This leaves room for values from 10⁻⁶ to 10⁹.
const UNKNOWN_GAIN: f32 = 1.0 / 1024.0;
const MOST_STATES: u32 = u16::MAX as u32;
/// With more, no pairs of them would have a grid.
const MOST_READINGS: usize = 1024;

/// What one reading of a new controller is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    /// A number, whose range the controller finds for itself.
    Number,
    /// The number of one of so many states, from 0.
    State(u32),
}

/// What a controller that learns by trying is to be.
#[derive(Clone, Debug)]
pub struct Blank {
    /// The name and the kind of each reading.
    pub readings: Vec<(String, Sense)>,
    /// What a log calls its column of actions, and each of those.
    pub actions: (String, Vec<String>),
    /// What a log calls its rewards.
    pub reward: String,
    /// What it calls the flags of episodes that end and that are cut short, if it has them.
    pub flags: [Option<String>; 2],
    /// The discount for each step.
    pub gamma: f64,
    /// The steps over which its learning and its exploring die down.
    pub steps: u64,
    /// The most bytes of RAM that it may take on a device. By default 8 KiB.
    pub ram: Option<usize>,
    /// The seed of its random numbers.
    pub seed: u64,
    /// The papers' Q-learning, in the place of the default.
    pub learner: LearnerChoice,
}

impl Blank {
    /// The usual `steps`.
    pub const STEPS: u64 = 200_000;

    /// The usual controller of these `readings`, for episodes with these `actions`.
    pub fn new(readings: Vec<(String, Sense)>, actions: Vec<String>, gamma: f64) -> Self {
        Self {
            readings,
            actions: ("action".into(), actions),
            reward: "reward".into(),
            flags: ["terminated", "truncated"].map(|name| Some(name.into())),
            gamma,
            steps: Self::STEPS,
            ram: None,
            seed: 0,
            learner: LearnerChoice::default(),
        }
    }

    /// Its design, and its state at the start.
    pub(crate) fn start(&self, limits: Limits) -> Result<(Plan, Model)> {
        let plan = self.plan(limits.with_ram(self.ram))?;
        let model = start(&plan, self.seed, 1.0)?;
        Ok((plan, model))
    }

    fn plan(&self, limits: Limits) -> Result<Plan> {
        let (readings, actions) = (self.readings.len(), self.actions.1.len());
        check(actions, self.gamma, &self.learner)?;
        ensure!(
            (1..=MOST_READINGS).contains(&readings),
            "a controller takes 1 to {MOST_READINGS} readings, not {readings}"
        );
        let mut plan = frame(actions, self.gamma, UNKNOWN_GAIN);
        let mut levels = Vec::new();
        for (index, (_, sense)) in self.readings.iter().enumerate() {
            let (input, level) = match *sense {
                Sense::Number => (unfenced(0.0, 0.0, [-LIMIT, LIMIT]), None),
                Sense::State(states @ 1..=MOST_STATES) => {
                    let last = (states - 1) as f32;
                    let input = unfenced(0.5 * last, (0.5 * last).max(0.5), [0.0, last]);
                    (input, Some(states as usize))
                }
                Sense::State(states) => bail!("the limit is {MOST_STATES} states, not {states}"),
            };
            plan.inputs.push(input);
            plan.features.push(feature(Feature::LEVEL, index, 0.0));
            levels.push(level);
        }
        let controller = &mut plan.controller[0];
        if self.learner.algorithm.is_some() {
            controller.exploration = [network::EXPLORATION, 0.0];
            network::add(&mut plan, (&self.learner, self.seed), &levels, limits)?;
        } else {
            controller.step_size = [SETTLED_STEP, FIRST_STEP];
            controller.exploration = EXPLORATION;
            match levels.iter().all(Option::is_some) {
                true => plan.settings.trace_decay = TABLE_TRACE_DECAY,
                false => controller.gap = GAP,
            }
            controller.settling = self.steps.try_into().unwrap_or(u32::MAX);
            grids::lay(&mut plan, &levels, limits, usize::MAX)?;
        }
        Ok(plan)
    }

    /// The file of a `model` that was made for this, as its `source` says.
    pub(crate) fn file(&self, model: &Model, source: String) -> Result<ModelFile> {
        let readings = self.readings.iter().map(|(name, _)| name);
        let others = [&self.actions.0, &self.reward].into_iter();
        let names = (readings
            .clone()
            .chain(others)
            .chain(self.flags.iter().flatten()))
        .collect_vec();
        if let Some(twice) = names.iter().duplicates().next() {
            bail!("`{twice}` names two columns; the action and the reward are no inputs");
        }
        let column = |name: &String| Column {
            name: name.clone(),
            number: 1 + names.iter().take_while(|other| **other != name).count(),
        };
        let plain = |name: &String| Reading::plain(column(name));
        let taken = |action: &String| Reading {
            test: Some(Test::Equals(action.clone())),
            ..plain(&self.actions.0)
        };
        let labels = Labels {
            columns: Columns {
                readings: readings.map(plain).collect(),
                reward: Some(plain(&self.reward)),
                terminal: self.flags[0].as_ref().map(plain),
                truncated: self.flags[1].as_ref().map(plain),
                width: names.len(),
                ..Columns::default()
            },
            actions: self.actions.1.iter().map(taken).collect(),
            questions: Some(Questions::of_sum(&self.reward, self.gamma)),
            source,
            ..Labels::default()
        };
        ModelFile::from_pipeline(&model.design, &model.state, labels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_controller_keeps_to_its_budget_and_reads_every_input() {
        for (readings, actions, ram) in itertools::iproduct!([1, 2, 5, 9, 30], [2, 7], [4500, 8192])
        {
            let senses = vec![(String::new(), Sense::Number); readings];
            let mut request = Blank::new(senses, vec![String::new(); actions], 0.9);
            request.readings[0].1 = [Sense::Number, Sense::State(5)][actions % 2];
            request.ram = Some(ram);
            let (plan, _) = request.start(Limits::default()).unwrap();
            assert!(plan.ram() <= ram);
            let read = plan.grids.iter().flat_map(|grid| grid.features).unique();
            assert_eq!(read.count(), readings);
        }
    }
}
