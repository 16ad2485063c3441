//! Judges the answers for held actions, on the held-out stretches where they really were held.

use std::fmt;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;
use tinytd::pipeline::Pipeline;

use super::trial::Trial;
use super::words::{count, number};
use crate::stats;
use crate::task::Task;
use crate::train::Trained;

/// An action of which the readings leave less than this share unexplained tells nothing of its effect.
const LEAST_FREEDOM: f64 = 0.002;
/// An action is held while it stays within this many spreads.
const STEADY: f32 = 0.05;
/// For an average, it must be so for this many horizons.
const HORIZONS: f64 = 2.0;
/// About so many rows are scored, and effects are taken from so many.
const SCORED_ROWS: usize = 3000;
const EFFECT_ROWS: usize = 100;

/// What a log can tell of its actions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WhatIf {
    /// One for each action.
    pub actions: Vec<Effect>,
    /// One for each answer.
    pub answers: Vec<HeldError>,
}

/// What one action does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// Its name.
    pub action: String,
    /// Its least and its greatest value in the log.
    pub range: [f32; 2],
    /// The share of its variance that the readings do not explain. Only that tells of its effect.
    pub freedom: f64,
    /// The share of rows at which both those values get an answer.
    pub answered: f64,
    /// The mean of each answer under the greatest, less that under the least.
    pub effects: Vec<f64>,
}

/// How one answer fared where the actions were held.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct HeldError {
    /// The answer's name.
    pub column: String,
    /// The held-out rows that were scored.
    pub rows: usize,
    /// The error when it is told of the actions, and that of the plain answer on the same rows.
    pub rmse: f64,
    /// See `rmse`.
    pub plain_rmse: f64,
    /// The share of outcomes within its intervals, if it has them.
    pub coverage: Option<f64>,
}

impl WhatIf {
    /// None if the task has no actions. One whose effect the log cannot tell is refused.
    pub(super) fn of(task: &Task<'_>, trial: &Trial, trained: &Trained) -> Result<Option<Self>> {
        let actions = task
            .loaded
            .questions
            .actions
            .iter()
            .copied()
            .zip(&trained.freedom);
        let actions: Vec<Effect> = actions
            .map(|(action, &freedom)| effect(task, trained, action, freedom))
            .try_collect()?;
        if actions.is_empty() {
            return Ok(None);
        }
        let answers = task
            .loaded
            .questions
            .answers()
            .into_iter()
            .zip(held_errors(task, trial)?);
        let answers = answers
            .map(|(answer, error)| HeldError {
                column: answer.column,
                ..error
            })
            .collect();
        Ok(Some(Self { actions, answers }))
    }

    /// What was found, a sentence for each action and answer.
    pub(super) fn sentences(&self) -> Vec<String> {
        let of_action = |it: &Effect| {
            let (name, [low, high]) = (&it.action, it.range);
            let effects = self
                .answers
                .iter()
                .zip(&it.effects)
                .map(|(answer, &effect)| format!("{} by {}", answer.column, number(effect)));
            let free = format!(
                "The readings leave {:.1}% of its variation unexplained, and only that tells of its effect.",
                100.0 * it.freedom
            );
            match it.answered {
                0.0 => format!(
                    "The log cannot tell what holding {name} at {low} or at {high} would do. {free}"
                ),
                share => format!(
                    "Holding {name} at {high} and not at {low} changes {}, in the mean over the {:.0}% of rows that have both answers. {free}",
                    effects.format(" and "),
                    100.0 * share
                ),
            }
        };
        let of_answer = |it: &HeldError| {
            let held = it
                .coverage
                .map(|share| format!(" Its intervals held {:.0}% of the outcomes.", 100.0 * share));
            match it.rows {
                0 => format!(
                    "No action was held for long enough in the held-out rows to judge {} by.",
                    it.column
                ),
                rows => format!(
                    "On {} held-out rows after which the actions were held, {} has an RMSE of {} when told so, and {} when not.{}",
                    count(rows),
                    it.column,
                    number(it.rmse),
                    number(it.plain_rmse),
                    held.unwrap_or_default()
                ),
            }
        };
        self.actions
            .iter()
            .map(of_action)
            .chain(self.answers.iter().map(of_answer))
            .collect()
    }
}

impl fmt::Display for WhatIf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sentences()
            .iter()
            .try_for_each(|sentence| writeln!(f, "{sentence}"))
    }
}

/// The least and the greatest value that an action was logged at.
pub(super) fn range_of(task: &Task<'_>, action: usize) -> [f32; 2] {
    let values = task
        .rows()
        .filter(|&row| task.is_usable(row))
        .map(|row| task.dataset.row(row).readings[action]);
    values.fold([f32::MAX, f32::MIN], |[low, high], it| {
        [low.min(it), high.max(it)]
    })
}

/// The actions as they stand, but for one that is set to `value`. Other labels of its column give way.
pub(super) fn with_action(
    task: &Task<'_>,
    pipeline: &Pipeline<'_>,
    action: usize,
    value: f32,
) -> Vec<f32> {
    let (actions, readings) = (
        &task.loaded.questions.actions,
        &task.loaded.columns.readings,
    );
    let sibling =
        |other: usize| other != action && readings[other].column == readings[action].column;
    let first = actions.iter().copied().find(|&other| sibling(other));
    let setting = |&other: &usize| match other {
        _ if other == action => value,
        _ if sibling(other) => {
            if Some(other) == first {
                1.0 - value
            } else {
                0.0
            }
        }
        _ => pipeline.readings()[other],
    };
    actions.iter().map(setting).collect()
}

fn effect(task: &Task<'_>, trained: &Trained, action: usize, freedom: f64) -> Result<Effect> {
    let name = task.loaded.columns.readings[action].to_string();
    ensure!(
        freedom >= LEAST_FREEDOM,
        "this log cannot tell what `{name}` does: it follows the readings by a fixed rule, so its effect \
         cannot be told from theirs. Log some spells in which it departs from that rule, as by steps in \
         its set point, a dead band, or a little noise"
    );
    let (range, heads) = (range_of(task, action), task.heads.len());
    let (mut differences, mut asked) = (vec![Vec::new(); heads], 0);
    task.stream(&mut trained.model.frozen().pipeline(), |row, pipeline| {
        if row % (task.len().div_ceil(EFFECT_ROWS) | 1) != 0 {
            return;
        }
        asked += 1;
        let answers = range.map(|value| {
            let mut answers = vec![0.0; heads];
            pipeline
                .what_if(
                    &with_action(task, pipeline, action, value),
                    &mut answers,
                    &mut [],
                )
                .map(|()| answers)
        });
        if let [Ok(low), Ok(high)] = answers {
            for (all, (low, high)) in differences.iter_mut().zip(low.into_iter().zip(high)) {
                all.push(f64::from(high - low));
            }
        }
    })?;
    Ok(Effect {
        action: name,
        range,
        freedom,
        answered: differences[0].len() as f64 / f64::from(asked.max(1)),
        effects: differences.iter().map(|all| stats::mean(all)).collect(),
    })
}

fn held_errors(whole: &Task<'_>, trial: &Trial) -> Result<Vec<HeldError>> {
    let heads = whole.heads.len();
    let Some(trained) = &trial.trained else {
        return Ok(vec![HeldError::default(); heads]);
    };
    let task = &whole.within(trial.held_out.clone());
    let (actions, held) = (&task.loaded.questions.actions, times_held(task));
    let outcomes = (0..heads).map(|head| task.outcomes(head)).collect_vec();
    let is_scored = |head: usize, row: usize| {
        let outcome = f64::from(outcomes[head][row]);
        let needed = match task.heads[head].waits() {
            // A wait's outcome is known once its event has come. The chance's head is the one before.
            true => {
                let time =
                    head + usize::from(task.heads[head].kind == tinytd::pipeline::Head::CHANCE);
                f64::from(outcomes[time][row] / task.heads[time].bounds[1])
            }
            false if task.is_sampled(head) => 1.0,
            false => HORIZONS,
        };
        outcome.is_finite()
            && needed > 0.0
            && held[row] >= (needed * task.length(head) - 0.01) * task.pace.row()
    };
    let rows = task
        .rows()
        .filter(|&row| (0..heads).any(|head| is_scored(head, row)))
        .collect_vec();
    let rows = rows
        .iter()
        .copied()
        .step_by(rows.len().div_ceil(SCORED_ROWS).max(1))
        .collect_vec();

    let mut records = vec![Vec::new(); heads];
    task.stream(&mut trained.model.clone().pipeline(), |row, pipeline| {
        if rows.binary_search(&row).is_err() {
            return;
        }
        let settings = actions
            .iter()
            .map(|&it| task.dataset.row(task.acted(row)).readings[it])
            .collect_vec();
        let (mut answers, mut intervals) = (vec![f32::NAN; heads], vec![[0.0; 2]; heads]);
        pipeline
            .what_if(&settings, &mut answers, &mut intervals)
            .ok();
        for head in (0..heads).filter(|&head| is_scored(head, row) && answers[head].is_finite()) {
            let (came, [low, high]) = (outcomes[head][row], intervals[head]);
            let is_inside = (low..=high).contains(&came);
            records[head].push(
                [
                    answers[head] - came,
                    pipeline.answers()[head] - came,
                    u8::from(is_inside).into(),
                ]
                .map(f64::from),
            );
        }
    })?;
    let error = |records: Vec<[f64; 3]>| HeldError {
        column: String::new(),
        rows: records.len(),
        rmse: stats::root_mean_square(records.iter().map(|it| it[0])),
        plain_rmse: stats::root_mean_square(records.iter().map(|it| it[1])),
        coverage: task
            .loaded
            .questions
            .interval
            .map(|_| records.iter().map(|it| it[2]).sum::<f64>() / records.len() as f64),
    };
    Ok(records.into_iter().map(error).collect())
}

/// For each row, for how long the actions that followed it stayed as they were.
fn times_held(task: &Task<'_>) -> Vec<f64> {
    let (mut held, actions) = (
        vec![0.0; task.dataset.len()],
        &task.loaded.questions.actions,
    );
    let setting = |row, action: usize| task.dataset.row(task.acted(row)).readings[action];
    // The last row of the present spell, whose actions the others are compared with.
    let mut last = 0;
    for row in task.rows().rev().filter(|&row| task.continues(row)) {
        let stays = |&action: &usize| {
            (setting(row, action) - setting(last, action)).abs()
                <= STEADY * task.inputs[action].spread
        };
        if held[row + 1] > 0.0 && actions.iter().all(stays) {
            held[row] = held[row + 1] + task.time_after(row);
        } else {
            (held[row], last) = (task.time_after(row), row);
        }
    }
    held
}
