//! Designs the one-step dynamics that say what an action would do.
//!
//! A `shape` starts from the actions, the subjects and their trends. Each further group of terms stays
//! if it lessens the error of one step as the model learns through the log. That error is the one to
//! judge by: over many steps, a controller's later actions give away the disturbances that they answer.
//! Then `errors` measures how far whole paths stray.

mod errors;
mod shape;

use anyhow::{Result, ensure};
use itertools::Itertools;
use tinytd::pipeline::{Dynamics, Horizon, Outlook, Settings};

use self::errors::WARM_UP;
use self::shape::{Factor, Shape};
use super::plan::Plan;
use super::ridge;
use super::select::screen;
use super::targets::Targets;
use crate::task::Task;

/// An average is followed for so many horizons.
const HORIZONS: f64 = 4.0;
/// A step is long enough for the furthest question to take about so many.
const STEPS: f64 = 64.0;
/// The weights remember so many steps in which the actions were in use.
const MEMORY: f32 = 8000.0;
/// The penalty is slight, so that what the log cannot tell shows as doubt, and is not guessed at.
const PENALTY: f32 = 1e-3;
/// With more terms, a what-if of twelve steps would pass 150,000 instructions of a Cortex-M0. Each
/// further action or input that responds may add this many.
const USUAL_TERMS: usize = 19;
const TERMS_PER_INPUT: usize = 4;
/// The most of the free RAM that terms beyond the fewest may take it to.
const RAM_SHARE: f64 = 0.45;
/// So many other inputs are tried.
const OTHERS: usize = 6;
/// An input responds if the actions explain this share of what else is left of its changes.
const RESPONSE: f64 = 0.03;
/// A term must lessen the error by this share, and by this much over the number of steps.
const LEAST_GAIN: (f64, f64) = (3e-4, 3.0);
/// Shapes are tried on the last so many steps.
const TUNING_STEPS: f64 = 15_000.0;

/// The tables of the dynamics, and what was found of each action.
#[derive(Clone)]
pub(super) struct Plant {
    constants: Dynamics,
    terms: Vec<tinytd::pipeline::Term>,
    outlooks: Vec<Outlook>,
    /// The share of each action's variance that the readings do not explain. Only that tells of its effect.
    pub freedom: Vec<f64>,
}

impl Plant {
    /// The dynamics of a task that has actions, in some of the `free` bytes.
    pub fn design(task: &Task<'_>, free: usize) -> Result<Option<Self>> {
        if task.loaded.questions.actions.is_empty() {
            return Ok(None);
        }
        let rows = rows_in_step(task);
        let wanted = (100.0 * TUNING_STEPS * rows / task.len() as f64).ceil() as usize;
        let task = &match wanted {
            100.. => task.clone(),
            _ => task.within(task.split(100 - wanted)[1].clone()),
        };
        let bytes = |shape: &Shape| Self::of(task, shape).bytes(task);
        let mut shapes = Shape::firsts(task)
            .into_iter()
            .filter(|shape| shape.len() <= Dynamics::MOST_TERMS)
            .peekable();
        let mut best = shapes.next();
        while let Some(leaner) = shapes.next_if(|_| {
            best.as_ref()
                .is_some_and(|it| bytes(it) as f64 > RAM_SHARE * free as f64)
        }) {
            best = Some(leaner);
        }
        let Some(mut best) = best else {
            anyhow::bail!(
                "--action: these actions and signals are too many for one model; ask about fewer"
            );
        };
        ensure!(
            bytes(&best) <= free,
            "--ram is too little: --action needs {} bytes more",
            bytes(&best) - free
        );

        let fits = |shape: &Shape| {
            let most =
                (USUAL_TERMS + TERMS_PER_INPUT * (shape.moving() - 2)).min(Dynamics::MOST_TERMS);
            shape.len() <= most && bytes(shape) as f64 <= RAM_SHARE * free as f64
        };
        if task.settings.has(Settings::SURVEYED) {
            for group in Shape::guesses(task, &others(task)) {
                best = best.with(&group).filter(fits).unwrap_or(best);
            }
            return Ok(Some(Self::of(task, &best)));
        }

        let (mut error, steps) = (Self::of(task, &best).error(task)?, task.len() as f64 / rows);
        let mut groups = other_inputs(task, rows as usize);
        groups.extend(Shape::refinements(task, &groups));
        for group in groups {
            let Some(shape) = best.with(&group).filter(fits) else {
                continue;
            };
            let tried = Self::of(task, &shape).error(task)?;
            let least = LEAST_GAIN.0.max(LEAST_GAIN.1 / steps) * (shape.len() - best.len()) as f64;
            if tried < error - least {
                (best, error) = (shape, tried);
            }
        }
        let mut plant = Self::of(task, &best);
        let mut alone = plant.alone(task);
        plant.freedom = errors::measure(task, &mut alone)?;
        plant.outlooks = alone.outlooks;
        Ok(Some(plant))
    }

    fn of(task: &Task<'_>, shape: &Shape) -> Self {
        let (rows, (mut constants, terms)) = (rows_in_step(task), shape.tables());
        (constants.step, constants.row) = ((rows * task.pace.row()) as f32, task.pace.row() as f32);
        (constants.forgetting, constants.penalty) = (MEMORY.recip(), PENALTY);
        let outlook = |head: usize| {
            // A mean step is never quite the one that a question was meant to be a multiple of.
            let steps = (32.0 * reach(task, head) / rows).round().max(1.0) / 32.0;
            let mut outlook = Outlook {
                response: task
                    .subjects()
                    .iter()
                    .position(|&it| Some(it) == task.subject(head))
                    .unwrap_or(0) as u32,
                steps: steps as f32,
                first: 1.0,
                keep: 1.0,
                errors: [1.0, 0.5],
            };
            if task.horizon(head).kind == Horizon::DISCOUNT {
                // Each row's change counts for γ times as much as the one before.
                let discount = 1.0 - task.length(head).recip();
                let keep = libm::pow(discount, rows);
                let late = if task.settings.has(Settings::HOLD) {
                    discount
                } else {
                    1.0
                };
                outlook.steps = outlook.steps.ceil();
                (outlook.first, outlook.keep) = (
                    (late * (1.0 - keep) * task.length(head) / rows).min(1.0) as f32,
                    keep as f32,
                );
            }
            outlook
        };
        Self {
            constants,
            terms,
            outlooks: (0..task.heads.len()).map(outlook).collect(),
            freedom: Vec::new(),
        }
    }

    pub fn install(&self, plan: &mut Plan) {
        plan.settings.flags |= Settings::DYNAMICS;
        plan.dynamics = vec![self.constants];
        (plan.terms, plan.outlooks) = (self.terms.clone(), self.outlooks.clone());
    }

    /// The RAM that it adds to a model.
    pub fn bytes(&self, task: &Task<'_>) -> usize {
        self.alone(task).ram() - Plan::bare(task).ram()
    }

    /// A plan in which nothing else learns.
    fn alone(&self, task: &Task<'_>) -> Plan {
        let mut plan = Plan::bare(task);
        self.install(&mut plan);
        plan
    }

    /// The logarithm of the subjects' mean error of one step, as it learns through the rows.
    fn error(&self, task: &Task<'_>) -> Result<f64> {
        let (mut sums, mut seen) = (vec![1e-9; task.subjects().len()], 0);
        task.stream(&mut self.alone(task).start()?.pipeline(), |_, pipeline| {
            seen += 1;
            if f64::from(seen) > WARM_UP * task.len() as f64 {
                sums.iter_mut()
                    .zip(pipeline.step_errors())
                    .for_each(|(sum, &error)| *sum += f64::from(error));
            }
        })?;
        Ok(sums.iter().map(|&sum| libm::log(sum)).sum::<f64>() / sums.len() as f64)
    }
}

/// Refuses actions and questions that dynamics cannot be made of.
pub(super) fn check(task: &Task<'_>) -> Result<()> {
    let (actions, readings) = (
        &task.loaded.questions.actions,
        &task.loaded.columns.readings,
    );
    if actions.is_empty() {
        return Ok(());
    }
    for &action in actions {
        let name = &readings[action];
        ensure!(
            task.inputs[action].spread > 0.0,
            "--action: `{name}` never varies in this log, so nothing can be told of its effect; log some spells at other values"
        );
        ensure!(
            !task.subjects().contains(&action),
            "--action: `{name}` is also what is to be predicted"
        );
    }
    let most = Dynamics::MOST_RESPONSES;
    ensure!(
        actions.len().max(task.subjects().len()) <= most,
        "--action: a model takes {most} actions and {most} signals at most, and each label of a column counts as one"
    );
    for input in actions.iter().copied().chain(task.subjects()) {
        ensure!(
            readings[input].turn == 0.0,
            "--action does not work with a direction, which `{}` is; give its sine and cosine as columns",
            readings[input]
        );
    }
    for head in (0..task.heads.len()).filter(|&head| task.heads[head].waits()) {
        let reading = &readings[usize::from(task.heads[head].input)];
        ensure!(
            reading.test.is_none(),
            "--action follows numbers toward a threshold, and `{reading}` has none; give --until a test such as 'temp>21'"
        );
    }
    Ok(())
}

/// The rows that a head looks ahead.
fn reach(task: &Task<'_>, head: usize) -> f64 {
    task.length(head) * if task.is_sampled(head) { 1.0 } else { HORIZONS }
}

fn rows_in_step(task: &Task<'_>) -> f64 {
    let heads = 0..task.heads.len();
    let furthest = heads
        .clone()
        .map(|head| reach(task, head))
        .fold(1.0, f64::max);
    let nearest = heads.map(|head| task.length(head)).fold(furthest, f64::min);
    let least = (furthest / f64::from(Outlook::MOST_STEPS - 1.0)).ceil();
    (furthest / STEPS).round().min(nearest.floor()).max(least)
}

/// The inputs that may be terms, beside the actions and the subjects.
fn others(task: &Task<'_>) -> Vec<usize> {
    let (actions, subjects) = (&task.loaded.questions.actions, task.subjects());
    let is_other = |input: &usize| {
        let record = &task.inputs[*input];
        !actions.contains(input)
            && !subjects.contains(input)
            && record.turn == 0.0
            && record.spread > 0.0
    };
    (0..task.inputs.len()).filter(is_other).collect()
}

/// A group of terms for each of the other inputs that are likeliest to matter. One that an action
/// moves must move in a what-if too, or it would hide the action's effect.
fn other_inputs(task: &Task<'_>, rows: usize) -> Vec<Vec<Factor>> {
    let (actions, subjects) = (&task.loaded.questions.actions, task.subjects());
    let mut others = others(task);
    screen(task, &Targets::known(task, &task.heads), &mut others);
    let level = |row, input: usize| {
        (task.dataset.row(row).readings[input] - task.inputs[input].centre)
            / task.inputs[input].spread.max(1e-20)
    };
    let responds = |input: usize| {
        let is_whole =
            |&row: &usize| row >= rows && (row - rows..row + rows).all(|row| task.continues(row));
        let example = |row: usize| {
            let own = [input].into_iter().chain(subjects.iter().copied());
            let mut x = vec![1.0];
            x.extend(own.flat_map(|input| [level(row - rows, input), level(row, input)]));
            x.extend(
                actions
                    .iter()
                    .flat_map(|&action| [level(row, action), level(task.acted(row), action)]),
            );
            (x, level(row + rows, input))
        };
        let examples = task.rows().step_by(rows).filter(is_whole).map(example);
        let examples = examples
            .filter(|(x, y)| x.iter().sum::<f32>().is_finite() && y.is_finite())
            .collect_vec();
        let left = |dropped: usize| {
            ridge::unexplained(
                &examples
                    .iter()
                    .map(|(x, y)| (&x[..x.len() - dropped], *y))
                    .collect_vec(),
            )
        };
        left(0)
            .zip(left(2 * actions.len()))
            .is_some_and(|(with, without)| with < (1.0 - RESPONSE) * without)
    };
    let group = |input| {
        if responds(input) {
            Shape::response(input)
        } else {
            vec![Factor::Level(input)]
        }
    };
    others.into_iter().take(OTHERS).map(group).collect()
}
