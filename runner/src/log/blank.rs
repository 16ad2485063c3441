//! The columns and the questions of a model that has no log yet.
//!
//! The flags mean what they mean to `fit`, so they are read in the same way: against a stand-in, which
//! has the columns that they name, at the usual step. Its values are noise, and no model learns them.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, chain};
use rand::RngExt;

use super::args::{Format, Length, LogArgs};
use super::frame::{Frame, Value, Values};
use super::load::{Loaded, load_from};
use super::moment::{Nanos, SECOND, TimeUnit};
use super::source::Source;
use super::tally::Tally;
use super::{ask, number};

/// The column of times, unless another is named.
const TIME: &str = "time";
/// With no step given, the shortest look ahead has this many. Quicker calls still get fresh answers.
const STEPS_AHEAD: Nanos = 16;
/// The stand-in spans this many of the longest discount, so that it is not taken to be cut short. It
/// has at least and at most so many rows.
const HORIZONS: f64 = 40.0;
const ROWS: (f64, f64) = (1000.0, 200_000.0);
/// The rows of an episode, for want of any better guess.
const EPISODE_ROWS: usize = 200;

/// The least and the greatest value that a column can have.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    /// The column's name.
    pub column: String,
    /// The two ends.
    pub ends: [f32; 2],
}

impl Range {
    /// Reads one such as `temp=-20..60`.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let read = || {
            let (column, ends) = text.rsplit_once('=')?;
            let (low, high) = ends.split_once("..")?;
            Some(Self {
                column: column.trim().into(),
                ends: [number::plain(low.trim())?, number::plain(high.trim())?],
            })
        };
        read().ok_or("give a column and its two ends, as in temp=-20..60")
    }
}

/// A column that some flag names, and what the stand-in must hold there.
struct Named {
    name: String,
    cells: Cells,
}

#[derive(Clone, PartialEq)]
enum Cells {
    /// Numbers about this centre, within this distance of it.
    Numbers(f64, f64),
    /// These texts and one other, in any order.
    Texts(Vec<String>),
    Flags,
    /// A flag that is set at the end of each episode.
    Ends,
    Constant(f64),
}

const ANY: Cells = Cells::Numbers(0.0, 1.0);

/// Reads `args` with no log. `step` is the usual time between two rows.
pub(crate) fn load_blank(args: &LogArgs, ranges: &[Range], step: Option<Length>) -> Result<Loaded> {
    ask::check(args)?;
    let times = |lengths: &[Length]| lengths.iter().filter_map(|it| it.nanos()).collect_vec();
    let looks = [&args.horizon, &args.ahead, &args.within]
        .map(|it| times(it))
        .concat();
    let is_timed = !(looks.is_empty() && times(&args.period).is_empty());
    let counts_period = args.period.iter().any(|it| it.nanos().is_none());
    let step = match step.map(Length::nanos) {
        Some(Some(nanos @ 1..)) => nanos,
        Some(_) => bail!("--step: give a positive time with its unit, such as 5min"),
        None => match looks.iter().min() {
            Some(shortest) if !counts_period => (shortest / STEPS_AHEAD).max(1),
            _ if !is_timed => SECOND,
            _ => bail!("--period: with both rows and times, say how long a row is with --step"),
        },
    };
    let time = args.time.clone().or(is_timed.then(|| TIME.into()));
    ensure!(
        time.as_ref().is_none_or(|name| !name.contains(',')),
        "--time: with no log to look at, name one column"
    );

    let named = named(args, ranges)?;
    let fading = args.gamma.iter().filter(|&&gamma| gamma < 1.0);
    let longest = chain(
        fading.map(|gamma| 1.0 / (1.0 - gamma)),
        (times(&args.horizon).into_iter()).map(|nanos| nanos as f64 / step as f64),
    );
    let rows = (HORIZONS * longest.fold(0.0, f64::max)).clamp(ROWS.0, ROWS.1) as usize;
    let stamp = |row| i64::try_from(row as Nanos * step).ok();
    let stamps = (0..rows).map(stamp).collect::<Option<Vec<_>>>();
    let stamps = stamps.context("--step: it is too long; count rows with --gamma instead")?;
    let clock = (time.clone()).map(|name| (name, Values::Durations(stamps, TimeUnit::Ns)));
    let mut rng = crate::random::Stream::Samples.of(0);
    let columns = (named.iter()).map(|it| (it.name.clone(), it.cells.fill(rows, &mut rng)));
    let frame = Frame::new(chain(clock, columns))?;

    let plain = LogArgs {
        time,
        as_is: named.into_iter().map(|it| it.name).collect(),
        format: Format {
            missing: args.format.missing.clone(),
            ..Format::default()
        },
        ..args.clone()
    };
    let mut loaded = load_from(vec![Source::frame("--inputs", Arc::new(frame))], &plain)?;
    let columns = &mut loaded.columns;
    columns.format = Format {
        missing: std::mem::take(&mut columns.format.missing),
        ..args.format.clone()
    };
    if let Some(time) = &mut columns.time {
        time.unit = args.format.time_unit;
    }
    loaded.tally = Tally::default();
    Ok(loaded)
}

/// The columns that `args` name, but for the time.
fn named(args: &LogArgs, ranges: &[Range]) -> Result<Vec<Named>> {
    let inputs = args.inputs.iter().flat_map(|list| list.split(','));
    let is_column = |text: &&String| *text != "end";
    let with = |cells: Cells| move |text: &String| (text.clone(), cells.clone());
    let items = chain!(
        inputs.map(|text| (text.to_owned(), ANY)),
        chain(&args.signal, &args.reward).map(with(ANY)),
        chain(args.until.iter().filter(is_column), &args.action).map(with(Cells::Flags)),
        args.terminal
            .iter()
            .filter(is_column)
            .map(with(Cells::Ends)),
        chain(&args.truncated, &args.series).map(with(Cells::Constant(0.0))),
        chain(&args.target_prob, &args.behavior_prob).map(with(Cells::Constant(0.5))),
    );
    let mut all: Vec<Named> = Vec::new();
    for (name, cells) in items.flat_map(|(text, plain)| columns_of(&text, plain)) {
        ensure!(
            args.time.as_ref() != Some(&name),
            "--time: `{name}` holds times, not readings"
        );
        match (all.iter_mut().find(|known| known.name == name), cells) {
            (None, cells) => all.push(Named { name, cells }),
            (Some(known), Cells::Texts(more)) => match &mut known.cells {
                Cells::Texts(texts) => texts.extend(more),
                other => *other = Cells::Texts(more),
            },
            (Some(known), cells) if known.cells == ANY => known.cells = cells,
            _ => {}
        }
    }
    for Range { column, ends } in ranges {
        let [low, high] = *ends;
        ensure!(
            low < high && low.abs().max(high.abs()) < 1e18,
            "--range: `{column}` needs a low end and a higher one"
        );
        ensure!(
            all.iter().any(|known| known.name == *column),
            "--range: `{column}` is none of the model's columns"
        );
    }
    // A direction's values tell its unit, which is the degree unless its range says otherwise.
    for known in all.iter_mut().filter(|it| args.angle.contains(&it.name)) {
        let range = ranges.iter().find(|range| range.column == known.name);
        let [low, high] = range.map_or([0.0, 360.0], |range| range.ends.map(f64::from));
        known.cells = Cells::Numbers(0.5 * (low + high), 0.5 * (high - low));
    }
    Ok(all)
}

/// The columns in `text`, which is a name or a test. A name alone holds the `plain` cells.
fn columns_of(text: &str, plain: Cells) -> Vec<(String, Cells)> {
    let (name, test) = text.split_at(text.find(['=', '<', '>']).unwrap_or(text.len()));
    let operand = test.trim_start_matches(['=', '<', '>']).trim();
    let (cells, other) = match (test.chars().next(), number::plain::<f64>(operand)) {
        (None, _) => (plain, None),
        (Some('='), _) => (Cells::Texts(vec![operand.into()]), None),
        // Where a limit lies among the real values is unknown, so it must not shape the design.
        (Some(sign), Some(limit)) => {
            let size = limit.abs().max(1.0);
            let away = if sign == '<' { 10.0 } else { -10.0 };
            (Cells::Numbers(limit + away * size, size), None)
        }
        (Some(_), None) => (ANY, Some((operand.to_owned(), ANY))),
    };
    let all = chain([(name.trim().to_owned(), cells)], other);
    all.filter(|(name, _)| !name.is_empty()).collect()
}

impl Cells {
    fn fill(&self, rows: usize, rng: &mut impl RngExt) -> Values {
        let mut cell = |row: usize| match self {
            // The sum of two draws spans five spreads, as a surveyed reading does.
            Self::Numbers(centre, reach) => {
                Value::Double(centre + reach * (rng.random::<f64>() - rng.random::<f64>()))
            }
            Self::Texts(texts) => match texts.get(rng.random_range(0..=texts.len())) {
                Some(text) => Value::Text(text.clone()),
                None if number::is_number(&texts[0]) => Value::Double(0.123),
                None => Value::Text(format!("not {}", texts[0])),
            },
            Self::Flags => Value::Integer(rng.random_range(0..2)),
            Self::Ends => Value::Integer((row + 1).is_multiple_of(EPISODE_ROWS).into()),
            Self::Constant(value) => Value::Double(*value),
        };
        Values::Mixed((0..rows).map(&mut cell).collect())
    }
}
