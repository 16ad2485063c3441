//! Chooses the tick of a model's clock, and checks the log's clock against the questions.

use anyhow::{Context, Result, bail, ensure};

use super::args::{Length, LogArgs};
use super::columns::Columns;
use super::load::open;
use super::moment::{DAY, DateOrder, Nanos, TimeUnit, seconds};
use super::series::Series;
use super::survey::Survey;
use super::tally::Tally;
use super::{choose, clock};

/// Steps of the clock that the tick is chosen from.
const STEPS_SAMPLED: usize = 10_000;

/// A horizon of this many rows is more often a wrong unit than meant.
const LONG_HORIZON: f64 = 5000.0;

/// Finds the unit of the time column, chooses the tick, and says whether it is a calendar.
pub(super) fn set_clock(
    log: &mut Survey,
    columns: &mut Columns,
    args: &LogArgs,
    tally: &mut Tally,
) -> Result<bool> {
    let horizon = args.horizons().filter_map(Length::nanos).min();
    let longest = args
        .windows()
        .chain(args.periods())
        .filter_map(Length::nanos)
        .max();
    let is_timed = horizon.or(longest).is_some();
    if is_timed && columns.time.is_none() {
        let found = choose::evident_time(log).map(|time| time.flag());
        let example = found.map_or("COL".to_owned(), |name| format!("'{name}'"));
        bail!(match horizon {
            Some(_) => format!(
                "--horizon needs the column of times: add --time {example}, or discount by the row with --gamma"
            ),
            None => format!(
                "a duration needs the column of times: add --time {example}, or give a number of rows"
            ),
        });
    }
    let (mut table, binding, Some(mut clock)) = open(log, columns)? else {
        return Ok(false);
    };
    if !is_timed {
        clock.guess_unit();
    }
    if let Some(gather) = &mut table.gather {
        gather.keep_only(&binding.all, true);
    }
    let mut series = Series::new(binding.series);
    let mut steps = Vec::<Nanos>::new();
    while steps.len() < STEPS_SAMPLED && table.advance()? {
        if table.is_whole && series.advance(&table)? {
            steps.extend(
                clock
                    .advance(&mut table, series.present)?
                    .filter(|&step| step > 0),
            );
        }
    }
    let Some(time) = &mut columns.time else {
        return Ok(false);
    };
    let name = &time.column.name;
    let profile = &log.profiles[clock.column];
    ensure!(
        !profile.runs_backwards(),
        "--time: column `{name}` runs backwards; sort the log with its oldest row first"
    );
    match (clock.unit, clock::unit_of(&table, clock.column)) {
        (Some(unit), _) if clock.is_unix && is_timed => tally.warnings.push(format!(
            "column `{name}` is taken for Unix time in {unit}; --time-unit says otherwise"
        )),
        (Some(given), Some(stated)) if given != stated => tally.warnings.push(format!(
            "column `{name}` is read in {given}, as --time-unit says, though its name says {stated}"
        )),
        _ => {}
    }
    time.unit = clock.unit.filter(|_| !clock.is_unix && !clock.is_guess);
    let mut orders = DateOrder::ALL
        .into_iter()
        .zip(clock.orders)
        .filter(|&(_, fits)| fits);
    if let (Some((order, _)), None) = (orders.next(), orders.next()) {
        columns.format.date_order = Some(order);
    }
    let calendar = clock.is_calendar();
    if !is_timed && (!calendar || steps.is_empty() || args.time.is_none()) {
        return Ok(calendar);
    }
    let finest = finest_tick(clock.unit, &steps);
    let mean_step = steps.iter().copied().map(seconds).sum::<f64>() / steps.len() as f64;
    let typical = super::median(steps);
    // A week may not cost a fast log its resolution, nor change the tick of a lone horizon.
    let is_lone = args.signal.len() <= 1 && args.horizon.len() == 1 && longest.is_none();
    let is_slow = typical.is_some_and(|step| step >= 100 * TimeUnit::Ms.nanos());
    let week = (calendar && (!is_timed || (is_slow && !is_lone))).then_some(7 * DAY);
    let longest = longest.max(week).unwrap_or(0);
    let ticks = [TimeUnit::Ns, TimeUnit::Us, TimeUnit::Ms, TimeUnit::S];
    let fits = |tick: &TimeUnit| tick.nanos() >= finest.nanos() && longest < tick.nanos() << 31;
    let tick = ticks
        .into_iter()
        .find(fits)
        .context("--within and --period must be under 68 years")?;
    (time.tick, time.by_row) = (Some(tick), !is_timed);
    ensure!(
        typical.is_some() || table.row <= 2,
        "--time: the time in column `{name}` never goes forward"
    );
    let reach = horizon.or(args.windows().filter_map(Length::nanos).min());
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
        tally.warnings.extend(problem.map(|problem| {
            format!("rows are about {step} s apart, so a horizon of {reach} s {problem}; check --time-unit")
        }));
    }
    Ok(calendar)
}

/// The tick for a log with these forward steps: a millisecond, unless that is too coarse or fine.
fn finest_tick(unit: Option<TimeUnit>, steps: &[Nanos]) -> TimeUnit {
    let millisecond = TimeUnit::Ms.nanos();
    let Some(typical) = super::median(steps.to_vec()) else {
        return if matches!(unit, Some(TimeUnit::Us | TimeUnit::Ns)) {
            TimeUnit::Us
        } else {
            TimeUnit::Ms
        };
    };
    // Seconds with three decimals miss a whole millisecond by their rounding alone.
    let is_whole = |step: &Nanos| (step + 500) % millisecond < 1000;
    let is_fine = match unit {
        Some(TimeUnit::Us | TimeUnit::Ns) => true,
        _ => typical < 100 * millisecond && !steps.iter().all(is_whole),
    };
    if typical < TimeUnit::Us.nanos() {
        TimeUnit::Ns
    } else if is_fine && typical < TimeUnit::Us.nanos() << 29 {
        TimeUnit::Us
    } else if typical < millisecond << 29 {
        TimeUnit::Ms
    } else {
        TimeUnit::S
    }
}
