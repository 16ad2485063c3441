//! A model that starts with no log: the first recipe of a task, with guesses where a log would give
//! scales. The pipeline's survey finds those as it runs.

use anyhow::Result;
use tinytd::pipeline::{Head, Input, LIMIT, Settings as Flags};

use super::budget::Budget;
use super::dynamics::{self, Plant};
use super::limits::Limits;
use super::plan::{Model, Plan};
use super::recipe::{History, Workshop};
use super::targets::{time_scale, time_scales};
use crate::log::{Range, Reading};
use crate::task::Task;

/// The survey lasts so many horizons and so many of the longest period, and at least and at most so
/// many rows.
const SURVEY_HORIZONS: f64 = 100.0;
const SURVEY_PERIODS: f64 = 2.0;
const SURVEY_ROWS: (f64, f64) = (1024.0, 1e6);
/// How much less than its level a reading is guessed to move, within a horizon and in a trend.
const DEPARTURE_GAIN: f32 = 2.0;
const TREND_GAIN: f32 = 3.0;
/// The chance of an event within its window, before any is seen.
const FIRST_CHANCE: f32 = 0.25;
/// The least penalty, in horizons of rows. A log can show that a sum needs less.
const LEAST_PENALTY: f64 = 0.1;
/// A reading this share of its given range outside that is taken for a fault.
const FENCE_RANGES: f32 = 0.25;

/// Designs for the stand-in log of `task`. Some of its columns have known `ranges`.
pub(crate) fn design(task: &Task<'_>, ranges: &[Range], limits: Limits) -> Result<(Plan, Model)> {
    let (mut task, scales) = (task.clone(), time_scales(task));
    task.settings.flags |= Flags::SURVEYED;
    task.settings.adaptation = 1.0;
    // Nothing says how far apart calls may be.
    task.settings.usual_steps[1] = task.settings.usual_steps[1].max(task.settings.longest_step);
    let readings = &task.loaded.columns.readings;
    let ends = |reading: &Reading| {
        let given = ranges.iter().find(|it| it.column == reading.column.name);
        let flag = reading.test.as_ref().map(|_| [0.0, 1.0]);
        flag.or(given.map(|range| range.ends))
    };
    let heads = (0..task.heads.len()).map(|index| {
        let subject = &readings[usize::from(task.heads[index].input)];
        guessed(&task, index, ends(subject).filter(|_| subject.turn == 0.0))
    });
    dynamics::check(&task)?;
    let budget = Budget::new(&task, limits)?;
    let plant = Plant::design(&task, budget.free)?;
    let workshop = Workshop::new(&task, heads.collect(), budget.beside(&task, plant.as_ref()))?;

    let mut recipe = workshop.first_recipe();
    if !task.is_off_policy() {
        recipe.history = History::Trends;
    }
    recipe.lstd |= task.loaded.columns.truncated.is_some() && !task.samples();
    recipe.penalty = recipe.penalty.max(LEAST_PENALTY * scales.typical);
    let columns = workshop.columns(&recipe);
    let mut plan = workshop.plan(&recipe, &columns, columns.len());
    plant.iter().for_each(|plant| plant.install(&mut plan));
    plan.finish();
    limits.check(&plan, "this model needs")?;

    for (input, reading) in plan.inputs.iter_mut().zip(readings) {
        if input.turn == 0.0 {
            *input = unseen(input, ends(reading));
        }
    }
    for feature in plan.features.iter_mut().filter(|it| it.is_of_history()) {
        (feature.centre, feature.gain) = (0.0, TREND_GAIN);
    }
    let periods = workshop.cycles.iter().filter(|cycle| cycle.is_given);
    let rows = periods.fold(SURVEY_HORIZONS * scales.longest, |rows, cycle| {
        rows.max(SURVEY_PERIODS * cycle.rows)
    });
    let rows = rows.clamp(SURVEY_ROWS.0, SURVEY_ROWS.1);
    plan.settings.adaptation = (plan.inputs.len() as f64 / rows).min(0.1) as f32;

    let mut model = plan.start()?;
    // Persistence and a straight line need no log, so departures from them must earn their trust.
    for (index, head) in plan.heads.iter().enumerate() {
        if !matches!(head.kind, Head::SUM | Head::CHANCE) {
            model.pipeline().set_trust(index, 0.0);
        }
    }
    Ok((plan, model))
}

/// A head of `task`, whose subject may have known `ends`.
fn guessed(task: &Task<'_>, index: usize, ends: Option<[f32; 2]>) -> Head {
    let (head, length) = (task.heads[index], task.length(index));
    let recency = (1.0 / time_scale(task, index)) as f32;
    let (offset, gain) = match head.kind {
        // In units of one reward, a sum of unrelated ones is this large.
        Head::SUM => (0.0, recency.sqrt()),
        Head::CHANCE => (FIRST_CHANCE, DEPARTURE_GAIN),
        Head::TIME => (0.5 * FIRST_CHANCE, DEPARTURE_GAIN),
        _ => (0.0, DEPARTURE_GAIN),
    };
    let is_direction = task.inputs[usize::from(head.input)].turn > 0.0;
    Head {
        offset,
        gain,
        recency,
        bounds: match head.kind {
            Head::SUM => [-LIMIT, LIMIT],
            _ if head.waits() || is_direction => head.bounds,
            _ => ends.unwrap_or([-LIMIT, LIMIT]),
        },
        penalty: 1.0,
        quantile: match head.waits() {
            true => 2.0,
            false => 1.5 * length.sqrt() as f32,
        },
        ..head
    }
}

/// The record of an `input` of which no more is known than its `ends`, if that.
fn unseen(input: &Input, ends: Option<[f32; 2]>) -> Input {
    let [low, high] = ends.unwrap_or([-1.0, 1.0]);
    let margin = FENCE_RANGES * (high - low);
    Input {
        centre: 0.5 * (low + high),
        spread: 0.5 * (high - low),
        familiar: [low, high],
        fence: ends.map_or([-LIMIT, LIMIT], |_| [low - margin, high + margin]),
        ..*input
    }
}
