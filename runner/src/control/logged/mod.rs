//! Learns a controller from a log.
//!
//! The log's decisions are put on a `basis` of knots. `support` finds which actions it took where, and
//! `iteration` the best of those, with rewards that `caution` has changed. `worth` judges the result.

mod basis;
mod caution;
mod iteration;
mod support;
mod worth;

use anyhow::{Result, ensure};
use itertools::Itertools;
use nalgebra::DVector;
use tinytd::pipeline::{Code, Feature, Input, Settings};

use self::basis::{Basis, Decision};
pub(crate) use self::worth::Worth;
use super::design::{check, frame, start};
use super::{grids, network};
use crate::stats;
use crate::task::Task;
use crate::train::{LearnerChoice, Limits, Model, Plan, feature};

/// Where the log took an action less than a tenth as often as its usual one there, it is not chosen.
const MARGIN: f32 = std::f32::consts::LN_10;
/// If that rules nothing out in all but this share of the rows, the log-odds are not worth their RAM.
const UNRESTRICTED: f64 = 0.002;
/// The grids leave out this share of each reading's values at either end.
const TAIL: f64 = 0.002;
/// A reading of whole numbers has a knot for each if there are no more than this: among other
/// readings, and alone.
const MOST_LEVELS: [f32; 2] = [16.0, 256.0];
/// There is at most one knot for so many decisions of each action.
const DECISIONS_PER_KNOT: usize = 20;
/// These bound the time of a fit. Of a longer log, stretches of so many rows are taken at even spaces.
const MOST_INPUTS: usize = 200;
const MOST_KNOTS: usize = 1024;
const MOST_ROWS: usize = 100_000;
const STRETCH: usize = 2000;
/// The papers' network goes over the log until it has made about so many steps, within these passes.
const NETWORK_STEPS: usize = 500_000;
const PASSES: [usize; 2] = [2, 100];

const ON_THE_HOST: Limits = Limits {
    ram: Some(usize::MAX),
    flash: None,
    instructions: None,
};

/// A log to learn from. Its last readings are flags, one for each action.
#[derive(Clone, Copy)]
pub(crate) struct Lesson {
    pub actions: usize,
    pub gamma: f64,
    pub limits: Limits,
    pub seed: u64,
    pub learner: LearnerChoice,
}

/// A controller from a log.
pub(crate) struct Learned {
    pub plan: Plan,
    pub model: Model,
    /// The share of the logged states in which it has more than one action to choose from.
    pub freedom: f64,
}

/// What a controller and the logged one are worth, by some rows.
pub(crate) struct Comparison {
    pub logged: Worth,
    pub learned: Worth,
    /// The share of the decisions that the two agree on.
    pub agreement: f64,
}

/// Decisions, and the states about them.
struct Sample {
    /// Each state's row in the log, and its features.
    rows: Vec<usize>,
    states: Vec<Vec<f32>>,
    decisions: Vec<Decision>,
}

impl Lesson {
    /// Refuses what cannot be learned from any rows of `task`.
    pub fn check(&self, task: &Task<'_>) -> Result<()> {
        let inputs = task.inputs.len() - self.actions;
        ensure!(
            inputs <= MOST_INPUTS,
            "a controller takes {MOST_INPUTS} inputs at most, not {inputs}; name some with --inputs"
        );
        check(self.actions, self.gamma, &self.learner)
    }

    /// The best controller that the rows of `task` support.
    pub fn learn(&self, task: &Task<'_>) -> Result<Learned> {
        let (bare, levels) = self.plan(task);
        let sample = self.sample(task, &bare, &levels)?;
        let (decisions, states) = (&sample.decisions, sample.states.len());
        ensure!(
            !decisions.is_empty(),
            "no row has its readings, an action, a reward and a row after it"
        );
        let lay = |flags| self.lay(&bare, (&levels, decisions.len()), flags);
        let mut plan = lay(Settings::SUPPORTED)?;
        let mut basis = sample.basis(&plan);
        let odds = support::log_odds(&basis, decisions, self.actions);
        let mut allowed = support::allowed(&basis, states, &odds, MARGIN.into());
        let share_with = |allowed: &[u32], least: usize| {
            let enough = allowed
                .iter()
                .filter(|it| it.count_ones() as usize >= least);
            enough.count() as f64 / states as f64
        };
        if share_with(&allowed, self.actions) > 1.0 - UNRESTRICTED {
            plan = lay(0)?;
            basis = sample.basis(&plan);
            allowed.fill(u32::MAX);
        }
        task.watch.advance(10)?;

        let rewards = decisions.iter().map(|it| it.reward);
        let size = Some(stats::root_mean_square(rewards) as f32).filter(|&size| size > 1e-12);
        let (size, horizon) = (size.unwrap_or(1.0), task.length(0));
        plan.heads[0].gain = (size * horizon as f32).recip();
        let mut model = start(&plan, self.seed, size)?;
        (model.pipeline()).expect_rewards(task.rewards.low, task.rewards.high);
        if plan.neural.is_empty() {
            let cautious = caution::applied(decisions, &sample.states, horizon);
            let goes_on = || task.watch.advance(0).is_ok();
            let values = iteration::values(
                &basis,
                (&cautious, &allowed),
                (self.actions, horizon),
                goes_on,
            );
            store(&values, model.pipeline().weights().values);
        } else {
            replay(task, &mut plan, &mut model)?;
        }
        let mut pipeline = model.pipeline();
        store(&odds, pipeline.weights().support);
        pipeline.begin_series();
        *pipeline.counters() = Default::default();
        task.watch.advance(30)?;
        Ok(Learned {
            freedom: share_with(&allowed, 2),
            plan,
            model,
        })
    }

    /// Values a controller, and the logged one, by the rows of `task`. There is no answer without
    /// decisions, or if no return is discounted or ended.
    pub fn compare(&self, task: &Task<'_>, learned: &Learned) -> Result<Option<Comparison>> {
        let (mut plan, levels) = self.plan(task);
        let sample = self.sample(task, &plan, &levels)?;
        let (decisions, mut chosen) = (&sample.decisions, vec![None; task.dataset.len()]);
        task.stream(&mut learned.model.frozen().pipeline(), |row, pipeline| {
            chosen[row] = pipeline.best_action(0).ok();
        })?;
        let agrees = |it: &Decision| chosen[sample.rows[it.at]] == Some(it.action);
        let agreeing = decisions.iter().filter(|it| agrees(it)).count();
        // The judge runs on the host, so only the data limits its knots.
        let knots = (decisions.len() / DECISIONS_PER_KNOT).min(MOST_KNOTS / 2);
        grids::lay(&mut plan, &levels, ON_THE_HOST, knots)?;
        let both = worth::of_both(&sample.basis(&plan), decisions, agrees);
        Ok(both.map(|[logged, learned]| Comparison {
            logged,
            learned,
            agreement: agreeing as f64 / decisions.len() as f64,
        }))
    }

    /// A controller with the inputs of `task` and no tables, and the levels of each input that has few.
    fn plan(&self, task: &Task<'_>) -> (Plan, Vec<Option<usize>>) {
        let (mut plan, inputs) = (
            frame(self.actions, self.gamma, 1.0),
            task.inputs.len() - self.actions,
        );
        let is_read = |code: &Code| code.input == Code::REWARD || (code.input as usize) < inputs;
        plan.codes = Plan::of(task).codes.into_iter().filter(is_read).collect();
        let usable = task.rows().filter(|&row| task.is_usable(row)).collect_vec();
        let mut levels = Vec::new();
        for (index, input) in task.inputs[..inputs].iter().enumerate() {
            let values = usable
                .iter()
                .map(|&row| task.dataset.row(row).readings[index]);
            let ([low, high], level) = span(values, MOST_LEVELS[usize::from(inputs == 1)]);
            plan.inputs.push(Input {
                centre: 0.5 * low + 0.5 * high,
                spread: 0.5 * high - 0.5 * low,
                ..*input
            });
            plan.features.push(feature(Feature::LEVEL, index, 0.0));
            levels.push(level);
        }
        (plan, levels)
    }

    /// The `bare` plan with its network or its table of values, and with log-odds if `flags` say so.
    fn lay(
        &self,
        bare: &Plan,
        (levels, decisions): (&[Option<usize>], usize),
        flags: u32,
    ) -> Result<Plan> {
        let (mut plan, mut limits) = (bare.clone(), self.limits);
        plan.settings.flags |= flags;
        plan.controller[0].margin = MARGIN;
        let has_odds = plan.settings.has(Settings::SUPPORTED);
        if self.learner.algorithm.is_some() {
            let share = if has_odds {
                limits.three_quarters()
            } else {
                limits
            };
            network::add(&mut plan, (&self.learner, self.seed), levels, share)?;
            limits.ram = limits.ram.or(Some(plan.ram() + grids::USUAL_RAM / 2));
        }
        if has_odds || plan.neural.is_empty() {
            let knots = decisions / (self.actions * DECISIONS_PER_KNOT);
            grids::lay(&mut plan, levels, limits, knots.min(MOST_KNOTS))?;
        }
        Ok(plan)
    }

    /// The decisions in `task`, with the features that a `bare` plan gives them.
    fn sample(&self, task: &Task<'_>, bare: &Plan, levels: &[Option<usize>]) -> Result<Sample> {
        let (stride, mut rows) = (task.len().div_ceil(MOST_ROWS), Vec::new());
        let mut decisions = Vec::new();
        let stretches = task
            .steps(0)
            .enumerate()
            .filter(|(at, _)| (at / STRETCH).is_multiple_of(stride));
        for (_, (row, step)) in stretches {
            let flags = &task.dataset.row(row).readings[bare.inputs.len()..];
            let Some(action) = flags.iter().position(|&flag| flag == 1.0) else {
                continue;
            };
            rows.extend((rows.last() != Some(&row)).then_some(row));
            decisions.push(Decision {
                at: rows.len() - 1,
                action,
                reward: step.cumulant.into(),
                discount: step.discount.into(),
            });
            rows.extend((step.discount > 0.0).then_some(row + 1));
        }
        let mut plan = bare.clone();
        grids::lay(&mut plan, levels, ON_THE_HOST, 0)?;
        let mut states = vec![vec![0.0; levels.len()]; rows.len()];
        task.stream(&mut plan.start()?.frozen().pipeline(), |row, pipeline| {
            if let Ok(at) = rows.binary_search(&row) {
                states[at].copy_from_slice(&pipeline.features()[..levels.len()]);
            }
        })?;
        Ok(Sample {
            rows,
            states,
            decisions,
        })
    }
}

impl Learned {
    /// Makes it take the log's likeliest action everywhere, if the log had one.
    pub fn imitate(&mut self) -> bool {
        let has_odds = self.plan.settings.has(Settings::SUPPORTED);
        if has_odds {
            self.plan.controller[0].margin = 0.0;
            self.model.design = self.plan.design().words().collect();
        }
        has_odds
    }
}

impl Sample {
    fn basis(&self, plan: &Plan) -> Basis {
        Basis::new(&plan.grids, self.states.iter().map(Vec::as_slice))
    }
}

/// The range for a reading's knots, and the number of its levels if they are whole and at `most` so many.
fn span(values: impl Iterator<Item = f32>, most: f32) -> ([f32; 2], Option<usize>) {
    let sorted = values
        .filter(|it| it.is_finite())
        .sorted_by(f32::total_cmp)
        .collect_vec();
    let (Some(&low), Some(&high)) = (sorted.first(), sorted.last()) else {
        return ([0.0; 2], Some(1));
    };
    if low == high || (high - low < most && sorted.iter().all(|it| it.fract() == 0.0)) {
        return ([low, high], Some((high - low) as usize + 1));
    }
    let tail = (TAIL * sorted.len() as f64) as usize;
    let trimmed = [sorted[tail], sorted[sorted.len() - 1 - tail]];
    (
        if trimmed[0] < trimmed[1] {
            trimmed
        } else {
            [low, high]
        },
        None,
    )
}

/// Writes each action's `weights` into a `table` of `[knot][action]`, if there is one.
fn store(weights: &[DVector<f64>], table: &mut [f32]) {
    for (at, number) in table.iter_mut().enumerate() {
        let weight = weights[at % weights.len()][at / weights.len()] as f32;
        *number = if weight.abs() > 1e-16 { weight } else { 0.0 };
    }
}

/// Lets the papers' network learn from the rows of `task`, as a device would, again and again.
fn replay(task: &Task<'_>, plan: &mut Plan, model: &mut Model) -> Result<()> {
    let passes = (NETWORK_STEPS / task.len()).clamp(PASSES[0], PASSES[1]);
    for pass in 0..=passes {
        plan.neural[0].step_size = network::step_size(pass as f32 / passes as f32);
        model.design = plan.design().words().collect();
        task.stream(&mut model.pipeline(), |_, _| {})?;
    }
    Ok(())
}
