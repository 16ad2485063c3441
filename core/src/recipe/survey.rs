//! Finds what `tinytd fit` would have found in a log: each reading's scale, the usual step, and the
//! size of rewards. It writes them into the design, which then runs like any other.

use crate::config::Scaling;
use crate::error::Error;
use crate::pipeline::{Counters, Draft, Head, Input, LIMIT, Pipeline, Settings, is_fault_code};

/// Rows before the scales are good enough to guard and to learn with.
const SETTLING: u32 = 16;
/// The survey lasts for so many horizons, and at least so many rows.
const SURVEY: (f32, f32) = (100.0, 1024.0);
/// A reading's usual range is taken as this many spreads each way.
const RANGE_SPREADS: f32 = 4.0;
/// The mean absolute deviation of a normal variable is 0.8 of its standard deviation.
const SPREAD_PER_DEVIATION: f32 = 1.25;

/// Least squares remembers this many horizons of a signal. A reward says less, so it is remembered
/// for longer.
const SIGNAL_MEMORY: f32 = 200.0;
const REWARD_MEMORY: f32 = 2000.0;
/// For that, a horizon counts as this many rows at the least and at the most.
const HORIZON_ROWS: (f32, f32) = (4.0, 1e5);
/// The ridge penalty of regression, in horizons of rows.
const PENALTY: f32 = 0.1;
/// The most rows that LSTD remembers for each row of penalty, so that an `f32` can hold its inverse.
const LSTD_CONDITION: f32 = 10_000.0;
/// The rows between renewals of the penalty are at most this many.
const RAREST_RENEWAL: f32 = 16.0;
/// A reward this many times the unit of rewards becomes the unit.
const LARGEST_REWARD: f32 = 1024.0;

/// An input of which nothing is known.
pub(super) const UNSEEN: Input = Input {
    familiar: [-LIMIT, LIMIT],
    fence: [-LIMIT, LIMIT],
    ..bytemuck::zeroed()
};

/// Until an input's scale is known, all that is inside its fence counts as familiar.
fn is_surveyed(input: &Input) -> bool {
    input.familiar == input.fence
}

/// The rows that the survey has had. Those that came while learning was off do not count.
fn rows(counters: &Counters) -> u32 {
    (counters.observations).min(counters.updates.saturating_add(SETTLING + 1))
}

/// Whether the scales are still too rough to learn with.
pub(crate) fn is_settling(pipeline: &mut Pipeline<'_>) -> bool {
    rows(pipeline.counters()) < SETTLING && pipeline.design().inputs.iter().any(is_surveyed)
}

/// Takes the latest row into the design.
pub(crate) fn survey([design, state]: [&mut [u32]; 2]) -> Result<(), Error> {
    let mut pipeline = Pipeline::new(design, state)?;
    let (rows, lost) = (rows(pipeline.counters()), 1.0 - pipeline.last_discount());
    // Row k counts as k³, so that a bad one before the fence is up is soon forgotten.
    let rate = 4.0 / (rows as f32 + 3.0);

    let mut draft = Draft::open(design)?;
    let mut recency = draft.head.recency;
    if draft.settings.has(Settings::TIMED) && lost > 0.0 {
        recency += rate * (lost - recency);
        set_pace(&mut draft, recency);
    }
    let is_over = rows as f32 >= (SURVEY.0 / recency).max(SURVEY.1);
    if is_over {
        draft.settings.flags &= !Settings::SURVEYING;
    }

    for index in 0..draft.inputs.len() {
        let reading = Pipeline::new(design, state)?.readings().get(index).copied();
        let inputs = Draft::open(design)?.inputs;
        let input = inputs.get_mut(index).filter(|input| is_surveyed(input));
        let (Some(input), Some(reading)) = (input, reading) else {
            continue;
        };
        if !is_fault_code(reading) {
            take_in(input, reading, rate);
        }
        let found = known(input.centre, input.spread);
        if is_over {
            *input = found;
        } else if rows >= SETTLING {
            (input.familiar, input.fence) = (found.fence, found.fence);
        }
        Pipeline::new(design, state)?.place(index, found.centre, found.gain());
    }
    Ok(())
}

/// Moves an input's centre and spread by the share `rate` toward those of `reading`.
fn take_in(input: &mut Input, reading: f32, rate: f32) {
    if *input == UNSEEN {
        input.centre = reading;
    }
    let deviation = reading.max(input.fence[0]).min(input.fence[1]) - input.centre;
    input.centre += rate * deviation;
    input.spread += rate * (SPREAD_PER_DEVIATION * deviation.abs() - input.spread);
}

/// The record of an input of which only these two are known.
pub(super) fn known(centre: f32, spread: f32) -> Input {
    let reach = RANGE_SPREADS * spread;
    let range = Scaling::range(centre - reach, centre + reach);
    Input {
        centre,
        spread,
        ..range.input()
    }
}

/// Sets all that is counted in rows, for rows that each take the share `recency` of a horizon.
pub(super) fn set_pace(draft: &mut Draft<'_>, recency: f32) {
    let (settings, solved) = (&mut *draft.settings, draft.features.len() as f32);
    let horizon = (1.0 / recency).clamp(HORIZON_ROWS.0, HORIZON_ROWS.1);
    draft.head.recency = recency;
    if settings.adaptation > 0.0 {
        let rows = (SURVEY.0 * horizon).max(SURVEY.1);
        settings.adaptation = (draft.inputs.len() as f32 / rows).min(0.1);
    }
    let memory = match draft.head.kind {
        Head::SUM => REWARD_MEMORY * horizon,
        _ => SIGNAL_MEMORY * horizon,
    };
    settings.renewal = (memory / (4.0 * solved)).clamp(1.0, RAREST_RENEWAL) as u16;
    if settings.forgetting > 0.0 {
        settings.forgetting = 1.0 / memory;
        settings.penalty = match settings.has(Settings::LSTD) {
            true => memory / LSTD_CONDITION,
            false => PENALTY * horizon,
        };
    }
}

/// Makes a `reward` that was just taken the unit of departures, if it `is_first` or dwarfs the unit.
pub(crate) fn resize_rewards(
    [design, state]: [&mut [u32]; 2],
    reward: f32,
    is_first: bool,
) -> Result<(), Error> {
    let head = Draft::open(design)?.head;
    let size = reward.abs() * head.gain;
    if !(is_first || size > LARGEST_REWARD) || reward.abs() * LIMIT < 1.0 {
        return Ok(());
    }
    head.gain = 1.0 / reward.abs();
    if !is_first {
        // What was learned keeps its worth. The rows that wait are in the old unit, and are dropped.
        let mut pipeline = Pipeline::new(design, state)?;
        let weights = pipeline.weights();
        let units = weights.units.as_flattened_mut();
        (weights.linear.iter_mut().chain(weights.output)).for_each(|weight| *weight /= size);
        units.iter_mut().take(1).for_each(|level| *level /= size);
        pipeline.set_learning(false)?;
        pipeline.set_learning(true)?;
    }
    Ok(())
}
