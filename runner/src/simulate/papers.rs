//! The papers' TD and GTD on transitions from outside, with the settings that `simulate` would choose.

use anyhow::{Result, anyhow, ensure};
use tinytd::{Next, Status};

use super::args::{Algorithm, SimulateArgs};
use super::encoder::encoder;
use super::tuning::{self, Survey};
use crate::env::Reading;
use crate::env::features::{Features, StateFeatures};
use crate::evaluation::{Ending, Space, Task, Transition};
use crate::exact::bellman::Backup;
use crate::heap::{Learner, start_learner};
use crate::train::carry;

/// With more readings, a grid would have more cells than samples could fill.
const MOST_GRIDDED: usize = 5;

/// A network that values states.
pub struct Papers {
    space: Space,
    discount: f32,
    off_policy: bool,
    features: Features,
    learner: Learner,
}

impl Papers {
    /// Takes the learner's `flags`, and chooses what they leave open by the `early` transitions.
    pub fn new(task: &Task, early: &[Transition], flags: &[String]) -> Result<Self> {
        task.check(early)?;
        let run = [
            format!("--steps={}", task.steps),
            format!("--seed={}", task.seed),
        ];
        let flags = run.iter().chain(flags).map(String::as_str);
        // The rest of clap's message is advice on a command line.
        let mut args = SimulateArgs::from_flags(flags).map_err(|error| {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or(&text);
            anyhow!("{}", cause.trim_start_matches("error: "))
        })?;
        let algorithm = args.learner.algorithm;
        ensure!(
            matches!(algorithm, Some(Algorithm::Td | Algorithm::Gtd)),
            "a policy is evaluated by td or gtd"
        );
        ensure!(
            algorithm == Some(Algorithm::Gtd) || args.method.upsilon.is_none(),
            "--upsilon is for --algorithm gtd"
        );
        let states = match task.space {
            Space::Discrete(states) => StateFeatures::Number(states),
            Space::Box(size) => {
                if size > MOST_GRIDDED && args.features.grid.is_none() {
                    args.features
                        .features
                        .get_or_insert(crate::env::features::Kind::Own);
                }
                args.features
                    .continuous((0..size).map(|index| range_of(early, index)).collect())?
            }
        };
        let features = Features::new(states, 1);
        let mut config = tuning::network(&args, &features)?;
        let mut survey = Survey::new(features.len(), task.discount);
        let mut learner = start_learner(&config, task.seed)?;
        for (index, transition) in early.iter().enumerate() {
            survey.see(transition.reward.into(), transition.importance_ratio.into());
            if index % early.len().div_ceil(tuning::GRADIENTS) == 0 {
                survey.see_gradient(
                    &mut learner,
                    &features.of(&widen(&transition.observation), 0),
                )?;
            }
        }
        config.schedule = tuning::schedule(&args, task.discount, &survey, None)?;
        config.radius = args.method.radius.unwrap_or(survey.radius());
        Ok(Self {
            space: task.space,
            discount: task.discount as f32,
            off_policy: task.off_policy,
            features,
            learner: start_learner(&config, task.seed)?,
        })
    }

    /// Learns from one transition.
    pub fn learn(&mut self, transition: &Transition) -> Result<()> {
        transition.check(self.space)?;
        let encode = |observation| self.features.of(&widen(observation), 0);
        let after = (transition.ending != Ending::Terminated).then(|| encode(&transition.next));
        let (before, next) = (
            encode(&transition.observation),
            after.as_deref().map_or(Next::End, Next::State),
        );
        let step = tinytd::Transition::new(&before, transition.reward, self.discount, next);
        self.learner
            .step(&step.with_ratio(transition.importance_ratio))?;
        Ok(())
    }

    /// The value of an observation.
    pub fn value(&mut self, observation: &[f32]) -> Result<f32> {
        self.space.check(observation)?;
        Ok(self
            .learner
            .network()?
            .value(&self.features.of(&widen(observation), 0))?)
    }

    /// The words of the design and of the state of a model that takes raw observations.
    pub fn words(&self) -> Result<(Vec<u32>, Vec<u32>)> {
        let encoder = encoder(&self.features, Backup::State, 1);
        let model = carry(
            &mut self.learner.clone(),
            encoder,
            self.discount,
            self.off_policy,
        )?;
        Ok((model.design, model.state))
    }

    /// Whether the values can be trusted.
    pub fn status(&self) -> Status {
        self.learner.status()
    }
}

fn widen(observation: &[f32]) -> Vec<f64> {
    observation.iter().copied().map(f64::from).collect()
}

/// The range that the reading at `index` was seen in.
fn range_of(early: &[Transition], index: usize) -> Reading {
    let values = early.iter().map(|step| f64::from(step.observation[index]));
    let (low, high) = (
        values.clone().fold(f64::MAX, f64::min),
        values.fold(f64::MIN, f64::max),
    );
    let room = if low < high { 0.0 } else { 1.0 + low.abs() };
    Reading::new("", low - room..=high + room)
}
