//! What an [`Evaluator`](crate::evaluation::Evaluator) has learned: as a model, and as one figure.

use anyhow::{Context, Result, ensure};
use tinytd::pipeline::Pipeline;

use super::{Model, PolicyValues};
use crate::dataset::{Dataset, Event, Link, Row};
use crate::evaluation::{Ending, Space, Task, Transition};
use crate::fit::States;
use crate::log::{self, Column, Columns, Reading};
use crate::model_file::{Labels, ModelFile};
use crate::question::Questions;
use crate::task::Step;

impl Model {
    /// The model of a design and a state that have learned `task`. It reads `state`, or `x0`, `x1`
    /// and so on.
    #[doc(hidden)]
    pub fn of_evaluation((design, state): (Vec<u32>, Vec<u32>), task: &Task) -> Result<Self> {
        let names: Vec<String> = match task.space {
            Space::Discrete(_) => vec!["state".into()],
            Space::Box(size) => (0..size).map(|index| format!("x{index}")).collect(),
        };
        let mut width = 0;
        let mut column = |name: &str| {
            width += 1;
            Column {
                name: name.into(),
                number: width,
            }
        };
        let mut columns = Columns {
            readings: names
                .iter()
                .map(|name| Reading::plain(column(name)))
                .collect(),
            reward: Some(Reading::plain(column("reward"))),
            terminal: Some(Reading::plain(column("terminated"))),
            truncated: Some(Reading::plain(column("truncated"))),
            probabilities: task.off_policy.then(|| log::Probabilities {
                target: column("target_prob"),
                behavior: column("behavior_prob"),
            }),
            ..Columns::default()
        };
        columns.width = width;
        let labels = Labels {
            columns,
            questions: Some(Questions::of_rewards(task.discount)),
            source: format!("an evaluation of {} steps", task.steps),
            ..Labels::default()
        };
        ModelFile::from_pipeline(&design, &state, labels).map(Self)
    }

    /// Its first answer for each row of `readings`, as if that row had held steady for long.
    #[doc(hidden)]
    pub fn steady_values(&self, readings: &[f32]) -> Result<Vec<f32>> {
        let (design, mut state) = self.0.pipeline().context("this model has no such values")?;
        let mut pipeline = Pipeline::new(&design, &mut state)?;
        let rows = readings.chunks(pipeline.design().inputs.len());
        rows.map(|row| {
            Ok(pipeline
                .evaluate_steady(row)
                .map(|()| pipeline.answers()[0])?)
        })
        .collect()
    }
}

/// The policy's value averaged over the states of `transitions`, with its interval, as `fit` gives
/// it for a log. The learned `value` of an observation makes the interval narrower, but need not be
/// right. There is none if nothing is discounted and no episode ends.
#[doc(hidden)]
pub fn policy_value(
    task: &Task,
    transitions: &[Transition],
    mut value: impl FnMut(&[f32]) -> Result<f32>,
) -> Result<Option<PolicyValues>> {
    ensure!(!transitions.is_empty(), "there are no transitions");
    let mut data = Dataset::new(transitions[0].observation.len());
    let (mut values, mut steps) = (Vec::new(), Vec::new());
    for (at, transition) in transitions.iter().enumerate() {
        let is_terminal = transition.ending == Ending::Terminated;
        let step = Step {
            cumulant: transition.reward,
            discount: if is_terminal {
                0.0
            } else {
                task.discount as f32
            },
            ratio: if task.off_policy {
                transition.importance_ratio
            } else {
                1.0
            },
        };
        steps.push((data.len(), step));
        // Where a run breaks off, the state that it reached needs a row of its own.
        let is_cut =
            transition.ending == Ending::Truncated || (at + 1 == transitions.len() && !is_terminal);
        for readings in [&transition.observation]
            .into_iter()
            .chain(is_cut.then_some(&transition.next))
        {
            let event = Event {
                ticks: 0,
                reward: step.cumulant,
                ratio: step.ratio,
                link: Link::Continues,
            };
            data.push_at(Row { readings, event }, 0);
            values.push(
                Some(value(readings)?)
                    .filter(|value| value.is_finite())
                    .unwrap_or(0.0),
            );
        }
    }
    let states = States {
        data: &data,
        values: &values,
    };
    Ok(PolicyValues::estimate(states, &steps, true, task.seed))
}
