//! Reads whole logs into memory, for training.

use anyhow::{Context, Result, bail, ensure};

use super::args::{Format, LogArgs};
use super::bind::{Binding, Purpose};
use super::clock::{self, Clock};
use super::columns::{Columns, Discount, Outcome, Question, Test};
use super::moment::{DateOrder, Nanos, TimeUnit};
use super::rows::Rows;
use super::source::Source;
use super::survey::Survey;
use super::table::Table;
use super::tally::Tally;
use super::{MAX_READINGS, MAX_ROWS, choose};
use crate::dataset::Dataset;

/// Steps of the clock that the tick is chosen from.
const STEPS_SAMPLED: usize = 10_000;

/// One or more logs, as the user asked for them.
pub(crate) struct Loaded {
    pub dataset: Dataset,
    pub columns: Columns,
    pub question: Question,
    pub tally: Tally,
}

struct Log {
    source: Source,
    survey: Survey,
}

/// Reads every log of `args`. Each is read twice: to find what its columns hold, then for its rows.
pub(crate) fn load(args: &LogArgs) -> Result<Loaded> {
    let sources = args.logs.iter().map(|path| Source::open(path));
    load_from(sources.collect::<Result<_>>()?, args)
}

pub(super) fn load_from(sources: Vec<Source>, args: &LogArgs) -> Result<Loaded> {
    ensure!(
        args.gamma != Some(1.0) || (args.reward.is_some() && args.terminal.is_some()),
        "--gamma 1 gives a finite answer only for a --reward whose episodes end at a --terminal \
         flag; use a discount below 1"
    );
    let mut tally = Tally::default();
    let mut logs = survey(sources, args, &mut tally)?;
    let leading = leading(&logs);
    let Log { source, survey } = &mut logs[leading];
    let name = source.name.clone();
    let mut columns = choose::columns(args, survey, &mut tally).context(name.clone())?;
    set_clock(&mut logs[leading], &mut columns, args, &mut tally).context(name.clone())?;
    if args.inputs.is_empty() {
        keep_shared_inputs(&logs, &mut columns, &mut tally);
    }

    let rows: u64 = logs.iter().map(|log| log.survey.rows).sum();
    let width = columns.readings.len();
    ensure!(
        width > 0,
        "{name}: there is no column to predict from; name some with --inputs"
    );
    ensure!(
        rows <= MAX_ROWS && rows * width as u64 <= MAX_READINGS,
        "{rows} rows of {width} inputs are over the limit of {MAX_ROWS} rows or {MAX_READINGS} \
         readings; use fewer rows, or fewer --inputs"
    );
    let mut dataset = Dataset::new(width);
    dataset.reserve(rows as usize);
    for log in &mut logs {
        let mut rows = log
            .rows(&columns, args)
            .with_context(|| log.source.name.clone())?;
        while let Some(entry) = rows.next()? {
            if entry.after_gap {
                dataset.cut();
            }
            dataset.push(entry.row);
        }
        dataset.cut();
        rows.add_to(&mut tally);
    }
    check(&dataset, &columns, &logs[leading].survey, &mut tally).context(name)?;
    Ok(Loaded {
        question: question(args, &columns),
        dataset,
        columns,
        tally,
    })
}

/// Surveys the logs, and leaves out those with no rows as long as one has some.
fn survey(sources: Vec<Source>, args: &LogArgs, tally: &mut Tally) -> Result<Vec<Log>> {
    let outcome = args.signal.as_deref().or(args.reward.as_deref());
    let format = Format {
        expected_name: outcome
            .and_then(|text| text.split(['=', '<', '>']).next())
            .map(str::to_owned),
        ..args.format.clone()
    };
    let (mut logs, mut empty) = (Vec::new(), Vec::new());
    for mut source in sources {
        let name = source.name.clone();
        if source.is_empty() {
            empty.push(format!("{name} is empty"));
            continue;
        }
        let survey = Survey::of(&mut source, &format).context(name.clone())?;
        if survey.rows == 0 {
            empty.push(format!("{name} has no data rows"));
        } else {
            logs.push(Log { source, survey });
        }
    }
    ensure!(!logs.is_empty(), empty.join("; "));
    tally.warnings.extend(empty);
    Ok(logs)
}

/// The log that the flags are read against: the first with a header, or else the first.
fn leading(logs: &[Log]) -> usize {
    let has_header = |log: &Log| !log.survey.layout.names.is_headerless();
    logs.iter().position(has_header).unwrap_or(0)
}

/// Drops the default inputs that another of the logs lacks.
fn keep_shared_inputs(logs: &[Log], columns: &mut Columns, tally: &mut Tally) {
    let signal = columns.signal().cloned();
    for log in logs {
        let names = &log.survey.layout.names;
        if names.is_headerless() {
            continue;
        }
        columns.readings.retain(|reading| {
            let is_kept =
                names.named(&reading.column.name).is_some() || Some(reading) == signal.as_ref();
            if !is_kept {
                let name = &log.source.name;
                tally.warnings.push(format!(
                    "`{reading}` is not an input, since {name} has no such column"
                ));
            }
            is_kept
        });
    }
}

impl Log {
    fn rows(&mut self, columns: &Columns, args: &LogArgs) -> Result<Rows> {
        let (table, binding, clock) = self.open(columns, args)?;
        let note = (binding.by_place && !columns.headerless).then(|| {
            format!(
                "{} has no header, so its columns are taken in the order of the log that has one",
                table.file
            )
        });
        let mut rows = Rows::new(table, columns, binding, clock);
        rows.notes.extend(note);
        Ok(rows)
    }

    fn open(
        &mut self,
        columns: &Columns,
        args: &LogArgs,
    ) -> Result<(Table, Binding, Option<Clock>)> {
        let table = self.survey.reopen(&mut self.source, &args.format)?;
        let binding = Binding::new(columns, &table.layout, Purpose::Learning)?;
        let clock = binding.time.map(|column| {
            let mut clock = self
                .survey
                .clock(&table, column, binding.date, &args.format);
            clock.assume(columns);
            clock
        });
        Ok((table, binding, clock))
    }
}

/// Finds the unit of the time column, and chooses the tick.
fn set_clock(
    log: &mut Log,
    columns: &mut Columns,
    args: &LogArgs,
    tally: &mut Tally,
) -> Result<()> {
    if args.horizon.is_some() && columns.time.is_none() {
        let found = choose::evident_time(&log.survey).map(|time| time.column.name);
        let example = found.map_or("COL".to_owned(), |name| format!("'{name}'"));
        bail!(
            "--horizon needs the column of times: add --time {example}, or discount by the row with --gamma"
        );
    }
    let (mut table, _, Some(mut clock)) = log.open(columns, args)? else {
        return Ok(());
    };
    clock.last_resort = args.gamma.map(|_| TimeUnit::S);
    let mut steps = Vec::<Nanos>::new();
    while steps.len() < STEPS_SAMPLED && table.advance()? {
        if table.is_whole {
            steps.extend(clock.advance(&mut table)?.filter(|&step| step > 0));
        }
    }
    let Some(time) = &mut columns.time else {
        return Ok(());
    };
    let name = &time.column.name;
    let profile = &log.survey.profiles[clock.column];
    ensure!(
        !profile.runs_backwards(),
        "--time: column `{name}` runs backwards; sort the log with its oldest row first"
    );
    match (clock.unit, clock::unit_of(&table, clock.column)) {
        (Some(unit), _) if clock.is_unix && args.horizon.is_some() => tally.warnings.push(format!(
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
    let Some(horizon) = args.horizon else {
        return Ok(());
    };
    time.tick = Some(clock::choose_tick(clock.unit, &steps));
    let typical = super::median(steps).map(super::moment::seconds);
    match typical {
        Some(step) if step > 3.0 * horizon => tally.warnings.push(format!(
            "rows are about {step} s apart, so a horizon of {horizon} s hardly reaches the next; \
             check --time-unit"
        )),
        None if table.row > 2 => bail!("--time: the time in column `{name}` never goes forward"),
        _ => {}
    }
    Ok(())
}

/// Refuses a question that the rows cannot answer for a reason that the user can mend.
fn check(dataset: &Dataset, columns: &Columns, survey: &Survey, tally: &mut Tally) -> Result<()> {
    for (at, reading) in columns.readings.iter().enumerate() {
        let holds = |row| dataset.row(row).readings[at] == 1.0;
        if reading.test.is_none() || (0..dataset.len()).any(holds) {
            continue;
        }
        let complaint = choose::never_reads(survey, reading);
        let is_text = matches!(reading.test, Some(Test::Equals(_) | Test::Marks(_)));
        if is_text && !survey.profiles[reading.column.number - 1].is_numeric() {
            bail!(complaint);
        }
        tally.warnings.push(complaint);
    }
    if 2 * tally.incomplete_rows > tally.rows {
        tally.warnings.push(format!(
            "{} of {} rows lack a reading and cannot be learned from; --inputs can leave out the \
             columns with gaps",
            tally.incomplete_rows, tally.rows
        ));
    }
    Ok(())
}

fn question(args: &LogArgs, columns: &Columns) -> Question {
    let outcome = match &columns.reward {
        Some(reward) => Outcome::Reward(reward.name.clone()),
        None => Outcome::Signal(columns.names().pop().unwrap_or_default()),
    };
    let tick = columns.time.as_ref().and_then(|time| time.tick);
    let discount = match args.horizon.zip(tick) {
        Some((seconds, tick)) => Discount::Horizon {
            ticks: (seconds * 1e9).round() / tick.nanos() as f64,
            seconds,
        },
        None => Discount::Gamma(args.gamma.unwrap_or_default()),
    };
    Question { outcome, discount }
}
