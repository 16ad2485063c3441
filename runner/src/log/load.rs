//! Reads whole logs into memory, for training.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::args::{Format, Length, LogArgs};
use super::ask::{self, Subjects};
use super::bind::{Binding, Purpose};
use super::clock::{self, Clock};
use super::columns::{Columns, Test};
use super::moment::{DAY, DateOrder, Nanos, TimeUnit};
use super::rows::Rows;
use super::series::Series;
use super::source::Source;
use super::survey::Survey;
use super::table::Table;
use super::tally::Tally;
use super::{MAX_READINGS, MAX_ROWS, choose};
use crate::dataset::Dataset;
use crate::question::Questions;

/// Steps of the clock that the tick is chosen from.
const STEPS_SAMPLED: usize = 10_000;

/// One or more logs, as the user asked for them.
pub(crate) struct Loaded {
    pub dataset: Dataset,
    pub columns: Columns,
    pub questions: Questions,
    /// Whether the times are dates or Unix times, so that ticks count from 1970.
    pub calendar: bool,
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

/// The same for logs that are open already. `args.logs` is not used.
pub(crate) fn load_from(sources: Vec<Source>, args: &LogArgs) -> Result<Loaded> {
    ask::check(args)?;
    let mut tally = Tally::default();
    let mut logs = survey(sources, args, &mut tally)?;
    let leading = leading(&logs);
    let Log { source, survey } = &mut logs[leading];
    let name = source.name.clone();
    let (mut columns, subjects) =
        choose::columns(args, survey, &mut tally).context(name.clone())?;
    let calendar =
        set_clock(&mut logs[leading], &mut columns, args, &mut tally).context(name.clone())?;
    if args.inputs.is_empty() {
        keep_shared_inputs(&logs, &subjects, &mut columns, &mut tally);
    }
    let questions = ask::questions(args, &subjects, &columns);
    choose::set_angles(args, &logs[leading].survey, &mut columns).context(name.clone())?;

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
    let mut fleet = Fleet::default();
    for log in &mut logs {
        let mut rows = log
            .rows(&columns, args)
            .with_context(|| log.source.name.clone())?;
        fleet.read(&mut rows, &mut dataset)?;
        rows.add_to(&mut tally);
    }
    dataset.group(&fleet.members, columns.ends);
    check(&dataset, &columns, &logs[leading].survey, &mut tally).context(name)?;
    Ok(Loaded {
        questions,
        calendar,
        dataset,
        columns,
        tally,
    })
}

/// The series of all the logs.
#[derive(Default)]
struct Fleet {
    /// The series of each row, numbered by its first row.
    members: Vec<u32>,
    /// The last row so far of each series that has a name.
    named: HashMap<String, usize>,
}

impl Fleet {
    /// Adds a file's rows. A series goes on from an earlier file if its name and its time do.
    fn read(&mut self, rows: &mut Rows, dataset: &mut Dataset) -> Result<()> {
        let (start, mut spans) = (dataset.len(), Vec::new());
        while let Some(entry) = rows.next()? {
            let row = dataset.len();
            if entry.is_new {
                spans.push((row, row));
            } else if entry.after_gap {
                dataset.cut_after(spans[entry.series].1);
            }
            spans[entry.series].1 = row;
            self.members.push(entry.series as u32);
            dataset.push_at(entry.row, entry.time);
        }
        let mut numbers: Vec<_> = spans.iter().map(|&(first, _)| first as u32).collect();
        for (name, &series) in rows.series() {
            let (first, last) = spans[series];
            let before = self.named.insert(name.clone(), last);
            if let Some(before) = before.filter(|&row| dataset.time(row) < dataset.time(first)) {
                numbers[series] = self.members[before];
            }
        }
        spans.iter().for_each(|&(_, last)| dataset.cut_after(last));
        for member in &mut self.members[start..] {
            *member = numbers[*member as usize];
        }
        Ok(())
    }
}

/// Surveys the logs, and leaves out those with no rows as long as one has some.
fn survey(sources: Vec<Source>, args: &LogArgs, tally: &mut Tally) -> Result<Vec<Log>> {
    let outcome = args
        .signal
        .iter()
        .chain(&args.reward)
        .chain(&args.until)
        .find(|text| *text != "end");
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
fn keep_shared_inputs(logs: &[Log], subjects: &Subjects, columns: &mut Columns, tally: &mut Tally) {
    for log in logs {
        let names = &log.survey.layout.names;
        if names.is_headerless() {
            continue;
        }
        columns.readings.retain(|reading| {
            let is_kept = names.named(&reading.column.name).is_some()
                || subjects.readings().any(|subject| subject == reading);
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

/// Finds the unit of the time column, chooses the tick, and says whether it is a calendar.
fn set_clock(
    log: &mut Log,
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
        let found = choose::evident_time(&log.survey).map(|time| time.column.name);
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
    let (mut table, binding, Some(mut clock)) = log.open(columns, args)? else {
        return Ok(false);
    };
    clock.last_resort = (!is_timed).then_some(TimeUnit::S);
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
    let profile = &log.survey.profiles[clock.column];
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
    if !is_timed && (!calendar || steps.is_empty()) {
        return Ok(calendar);
    }
    let finest = clock::choose_tick(clock.unit, &steps);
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
    match typical
        .map(super::moment::seconds)
        .zip(horizon.map(super::moment::seconds))
    {
        Some((step, horizon)) if step > 3.0 * horizon => tally.warnings.push(format!(
            "rows are about {step} s apart, so a horizon of {horizon} s hardly reaches the next; \
             check --time-unit"
        )),
        _ if typical.is_none() && table.row > 2 => {
            bail!("--time: the time in column `{name}` never goes forward")
        }
        _ => {}
    }
    Ok(calendar)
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
