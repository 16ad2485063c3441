//! Designs a model for a task, and trains it.
//!
//! 1. `catalogue` lists the features that might help, and `search` finds the `recipe` of them with
//!    which least squares does best within the `budget`.
//! 2. `trunk` adds a `network` if it helps, and `baselines` takes its place where one is asked for. Or
//!    `papers` puts the papers' network in the place of both.
//! 3. `windows` solves for chances and waits, `countdown` for their last minutes, and `dynamics` for what actions do.
//! 4. `deploy` runs the finished `plan` over the log.

mod baselines;
mod blank;
mod budget;
mod catalogue;
mod clockless;
mod countdown;
mod deploy;
mod dynamics;
mod errors;
mod further;
mod knots;
mod limits;
mod logistic;
mod network;
mod papers;
mod periods;
mod plan;
mod recipe;
mod ridge;
mod sample;
mod sampled;
mod search;
mod select;
mod settings;
mod targets;
mod trunk;
mod vectors;
mod windows;

use std::ops::Range;

use anyhow::Result;
use tinytd::pipeline::{Counters, Head, Settings as Flags};

use self::baselines::Advised;
pub(crate) use self::baselines::{Advice, Baseline};
pub(crate) use self::blank::design as blank;
use self::budget::Budget;
use self::dynamics::Plant;
pub(crate) use self::limits::Limits;
pub use self::papers::{Algorithm, LearnerChoice};
pub(crate) use self::papers::{Encoder, activation, carry};
pub(crate) use self::plan::{Model, Plan, feature, unfenced};
use self::recipe::{History, Recipe, Workshop};
pub(crate) use self::sampled::Sampled;
use self::search::Search;
pub(crate) use self::settings::Settings;
use self::targets::{scaled_heads, time_scales};
use self::windows::Windows;
use crate::task::Task;

/// The design is chosen on at most this many rows, from the last, or this many horizons if more.
const TUNING_ROWS: f64 = 100_000.0;
const TUNING_HORIZONS: f64 = 100.0;

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub limits: Limits,
    pub seed: u64,
    pub learner: LearnerChoice,
}

pub(crate) struct Trained {
    /// Ready to save: learning is on, and it has no history.
    pub model: Model,
    pub plan: Plan,
    pub settings: Settings,
    /// False if too few rows could be scored, so that the settings are the defaults.
    pub tuned: bool,
    /// The network's validation error over that of least squares, after each round of training.
    pub curve: Vec<f64>,
    /// The share of each action's variance that the readings do not explain.
    pub freedom: Vec<f64>,
}

/// Designs and trains a model on the rows of `task`. A head that has `advice` gives that
/// baseline's answers, until learning finds better.
pub(crate) fn train(
    task: &Task<'_>,
    options: Options,
    advice: &[Option<Advice>],
) -> Result<Trained> {
    if options.learner.algorithm.is_some() {
        return train_papers(task, options, advice.iter().any(Option::is_some));
    }
    let (budget, heads) = (Budget::new(task, options.limits)?, scaled_heads(task));
    let plant = Plant::design(task, budget.free)?;
    let budget = budget.beside(task, plant.as_ref());
    let advised = Advised::fit(task, &heads, advice, &budget)?;
    let remaining = budget.leaving_room_for(advised.iter().flat_map(Advised::features));
    let needs_network = advised.len() < heads.len();

    let recent = task.within(last_parts(task));
    let workshop = Workshop::new(&recent, heads, remaining)?;
    let search = Search::new(&workshop);
    let linear = search.run()?;
    let returns = workshop.returns(&linear.answers, linear.recipe.whole_ratios);
    let windows = Windows::solve(&workshop, &linear.columns, &returns);
    let trunk = match needs_network {
        true => trunk::choose(&workshop, (&linear, &windows, &returns), options.seed)?,
        false => None,
    };

    let columns = trunk
        .as_ref()
        .map_or(&linear.columns, |trunk| &trunk.columns);
    let mut plan = workshop.plan(&linear.recipe, columns, linear.columns.len());
    trunk.iter().for_each(|trunk| trunk.install(&mut plan));
    advised.iter().for_each(|one| one.install(&mut plan));
    let mut weights = Vec::new();
    if let Some(merged) = merge(&workshop, linear.recipe, &advised)
        && budget.holds(&merged.0)
    {
        (plan, weights) = merged;
    }
    windows.set_penalty(&mut plan, task.len());
    plant.iter().for_each(|plant| plant.install(&mut plan));
    plan.finish();
    if !(advised.is_empty() || options.limits.hold(&plan)) {
        // There is no room for the baselines' stages.
        return train(task, options, &[]);
    }
    options.limits.check(&plan, "this model needs")?;
    let longest = time_scales(&recent).longest;
    let mut model = deploy::learn(task, &mut plan, longest, &advised)?;

    let mut pipeline = model.pipeline();
    let mut used = vec![None; plan.heads.len()];
    for one in &advised {
        pipeline.set_trust(one.head, 1.0);
        used[one.head] = Some(one.advice.baseline);
    }
    pipeline.weights().linear[..weights.len()].copy_from_slice(&weights);
    windows.install(&mut pipeline);
    windows.vouch(&workshop, &linear.columns, task.len(), &mut pipeline);
    // Their trust was earned by weights that were still learning.
    for head in (0..plan.heads.len()).filter(|&head| plan.heads[head].kind != Head::AVERAGE) {
        pipeline.set_trust(head, 1.0);
    }
    *pipeline.counters() = Counters::default();
    pipeline.begin_series();
    if weights.is_empty() && plan.settings.has(Flags::CLOCKLESS) {
        let mut sample = workshop.sample.of_columns(columns);
        sample.add_reboots(
            &recent,
            &workshop.catalogue.plan_of(columns),
            clockless::UPTIME * longest,
        )?;
        clockless::fit(&mut plan, &mut model, (&sample, &returns), |head| {
            used[head].is_some()
        });
    } else {
        let clockless = pipeline.weights().clockless.iter_mut();
        clockless.zip(&weights).for_each(|(to, from)| *to = *from);
    }
    countdown::fit(task, &mut plan, &mut model)?;
    deploy::measure_windows(&recent, &plan, &mut model)?;
    task.watch.advance(10)?;
    Ok(Trained {
        model,
        settings: Settings::of(&plan, used),
        plan,
        tuned: search.is_possible(),
        curve: trunk.map(|trunk| trunk.curve).unwrap_or_default(),
        freedom: plant.map(|plant| plant.freedom).unwrap_or_default(),
    })
}

/// The same for a `model` that exists, whose design stays.
pub(crate) fn train_further(task: &Task<'_>, model: &Model) -> Result<Trained> {
    let model = further::train(task, model)?;
    let plan = further::plan_of(&model)?;
    Ok(Trained {
        settings: match plan.settings.has(Flags::PAPERS) {
            true => Settings::of_papers(&plan, false),
            false => Settings::of(&plan, vec![None; plan.heads.len()]),
        },
        model,
        plan,
        tuned: true,
        curve: Vec::new(),
        freedom: Vec::new(),
    })
}

/// Refuses `options` that do not suit the questions of `task`, or the design that is `kept`.
pub(crate) fn check(task: &Task<'_>, options: Options, kept: Option<&Model>) -> Result<()> {
    if let Some(model) = kept {
        let what = "--from keeps the design, which needs";
        options.limits.check(&further::plan_of(model)?, what)?;
    }
    papers::check(task, options.learner)?;
    dynamics::check(task)
}

/// The same with the papers' network, which is saved even if the verdict `prefers_baseline`.
fn train_papers(task: &Task<'_>, options: Options, prefers_baseline: bool) -> Result<Trained> {
    let recent = task.within(last_parts(task));
    let workshop = Workshop::new(
        &recent,
        scaled_heads(task),
        Budget::new(task, options.limits)?,
    )?;
    let search = Search::new(&workshop);
    let mut plan = papers::fit(&workshop, &search.run()?, options.learner, options.seed)?;
    let mut model = deploy::learn(task, &mut plan, time_scales(&recent).longest, &[])?;
    let mut pipeline = model.pipeline();
    *pipeline.counters() = Counters::default();
    pipeline.begin_series();
    Ok(Trained {
        model,
        settings: Settings::of_papers(&plan, prefers_baseline),
        plan,
        tuned: search.is_possible(),
        curve: Vec::new(),
        freedom: Vec::new(),
    })
}

/// A plan of least squares alone on the baselines' features and few others, and the baselines as its
/// weights. It needs no network stage, and so 2 kB less code, which counts on a small part. But it
/// cannot hold a baseline firm, and windows need their own features.
fn merge(
    workshop: &Workshop<'_>,
    mut recipe: Recipe,
    advised: &[Advised],
) -> Option<(Plan, Vec<f32>)> {
    let heads = &workshop.task.heads;
    let is_plain = |one: &Advised| !one.advice.is_firm && !heads[one.head].waits();
    if !(workshop.budget.is_small() && advised.len() == heads.len() && advised.iter().all(is_plain))
    {
        return None;
    }
    recipe.history = recipe.history.min(History::Lean);
    let columns = workshop.columns(&recipe);
    let mut plan = workshop.plan(&recipe, &columns, columns.len());
    let flags = plan.settings.flags;
    advised.iter().for_each(|one| one.install(&mut plan));
    (plan.settings.flags, plan.settings.solved) = (flags, plan.features.len() as u16);
    let weights = std::mem::take(&mut plan.output);
    Some((plan, weights))
}

/// The rows that the design is chosen on: the last of many series, or the end of each of a few.
fn last_parts(task: &Task<'_>) -> Vec<Range<usize>> {
    let longest = (0..task.heads.len())
        .map(|head| task.length(head))
        .fold(1.0, f64::max);
    let wanted = TUNING_ROWS.max(TUNING_HORIZONS * longest) as usize;
    if wanted >= task.len() {
        return task.parts.clone();
    }
    let [_, late] = task.split(100 - (100 * wanted).div_ceil(task.len()));
    late
}
