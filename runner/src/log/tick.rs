//! Chooses the tick of a model's clock, and checks the log's clock against the questions.

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, chain};

use super::args::{Length, LogArgs};
use super::bind::{Binding, Purpose};
use super::columns::Columns;
use super::median;
use super::moment::{DateOrder, Nanos, SECOND, TimeUnit, seconds};
use super::survey::Survey;
use super::tally::Tally;

/// Steps of the clock that the tick is chosen from.
const STEPS_SAMPLED: usize = 10_000;

/// A horizon of this many rows is more often a wrong unit than meant.
const LONG_HORIZON: f64 = 5000.0;

/// Finds the unit of the time column, chooses the tick, and says whether it is a calendar.
pub(super) fn set_clock(
    log: &Survey,
    columns: &mut Columns,
    args: &LogArgs,
    tally: &mut Tally,
) -> Result<bool> {
    let horizon = times(&args.horizon).min();
    let spans = || chain(times(&args.within), times(&args.ahead));
    let longest = spans().chain(times(&args.period)).max();
    let is_timed = horizon.or(longest).is_some();
    let used = Binding::new(columns, &log.layout, Purpose::Learning)?.all;
    let Some(time) = &mut columns.time else {
        let found = log.evident_time().map(|time| format!("'{}'", time.flag()));
        let (what, other) = match horizon {
            _ if !is_timed => return Ok(false),
            Some(_) => ("--horizon", "discount by the row with --gamma"),
            None => ("a duration", "give a number of rows"),
        };
        let example = found.as_deref().unwrap_or("COL");
        bail!("{what} needs the column of times: add --time {example}, or {other}");
    };
    let mut table = log.open()?;
    let mut clock = log.clock(&table, time);
    clock.needs_unit = is_timed;
    if let Some(gather) = &mut table.gather {
        gather.keep_only(&used, true);
    }
    let steps = std::iter::from_fn(|| clock.next_step(&mut table).transpose());
    let steps: Vec<_> = steps.take(STEPS_SAMPLED).try_collect()?;
    let name = &time.column.name;
    ensure!(
        !log.profile(&time.column).runs_backwards(),
        "--time: column `{name}` runs backwards; sort the log with its oldest row first"
    );
    match (clock.unit, clock.stated) {
        (Some(unit), _) if clock.is_unix && is_timed => tally.notes.push(format!(
            "column `{name}` is taken for Unix time in {unit}; --time-unit says otherwise"
        )),
        (Some(given), Some(stated)) if given != stated => tally.warnings.push(format!(
            "column `{name}` is read in {given}, as --time-unit says, though its name says {stated}"
        )),
        _ => {}
    }
    time.unit = clock.unit.filter(|_| !clock.is_unix && !clock.is_guess);
    if let Ok(order) = clock.orders.iter().positions(|&fits| fits).exactly_one() {
        columns.format.date_order = Some(DateOrder::ALL[order]);
    }
    let calendar = clock.is_calendar();
    if !is_timed && (!calendar || steps.is_empty() || args.time.is_none()) {
        return Ok(calendar);
    }
    let mean_step = steps.iter().copied().map(seconds).sum::<f64>() / steps.len() as f64;
    let typical = median(&steps).copied();
    let finest = finest_tick(typical.filter(|&step| is_timed || step >= SECOND));
    let longest = longest.unwrap_or(0);
    let ticks = [TimeUnit::Ns, TimeUnit::Us, TimeUnit::Ms, TimeUnit::S];
    let fits = |tick: &TimeUnit| tick.nanos() >= finest.nanos() && longest < tick.nanos() << 31;
    let tick = ticks.into_iter().find(fits);
    let tick = tick.context("--ahead, --within and --period must be under 68 years")?;
    (time.tick, time.by_row) = (Some(tick), !is_timed);
    ensure!(
        typical.is_some() || table.row <= 2,
        "--time: the time in column `{name}` never goes forward"
    );
    let reach = horizon.or(spans().min());
    if let Some((step, reach)) = typical.map(seconds).zip(reach.map(seconds)) {
        time.step = step;
        let is_told = log.format.time_unit.is_some();
        let problem = match reach / step {
            rows if 3.0 * rows < 1.0 => Some("hardly reaches the next"),
            _ if table.row > 20 && reach > mean_step * log.rows as f64 => {
                Some("is longer than the whole log")
            }
            rows if rows >= LONG_HORIZON && is_told => Some("spans thousands of them"),
            _ => None,
        };
        let what = horizon.map_or("window", |_| "horizon");
        tally.warnings.extend(problem.map(|problem| {
            format!("rows are about {step} s apart, so a {what} of {reach} s {problem}; check --time-unit")
        }));
    }
    Ok(calendar)
}

/// The tick for a log with this usual step. Firmware counts milliseconds, so that is the tick
/// unless rows would share one, or one lost row would make a step too long for 31 bits.
fn finest_tick(typical: Option<Nanos>) -> TimeUnit {
    // A log of 1 kHz may run a little fast.
    let resolves = |tick: TimeUnit, step: Nanos| 10 * step >= 9 * tick.nanos();
    match typical {
        Some(step) if !resolves(TimeUnit::Us, step) => TimeUnit::Ns,
        Some(step) if !resolves(TimeUnit::Ms, step) => TimeUnit::Us,
        Some(step) if step >= TimeUnit::Ms.nanos() << 30 => TimeUnit::S,
        _ => TimeUnit::Ms,
    }
}

/// Those of `lengths` that are durations.
fn times(lengths: &[Length]) -> impl Iterator<Item = Nanos> {
    lengths.iter().copied().filter_map(Length::nanos)
}
