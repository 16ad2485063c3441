//! Reads whole logs into memory, for training.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, chain};

use super::args::{Format, LogArgs};
use super::ask::{self, Subjects};
use super::bind::{Binding, Purpose};
use super::columns::{Columns, Reading};
use super::follow::follow;
use super::rows::Rows;
use super::source::Source;
use super::survey::{Survey, check_length};
use super::tally::{Tally, excerpt};
use super::tick::set_clock;
use super::{MAX_READINGS, MAX_ROWS, action, choices, choose, imply, median};
use crate::dataset::Dataset;
use crate::question::Questions;

/// A reading is taken for lost, not slow, past this many of its usual waits.
const USUAL_WAITS: usize = 16;

/// One or more logs, as the user asked for them.
pub(crate) struct Loaded {
    pub dataset: Dataset,
    pub columns: Columns,
    pub questions: Questions,
    /// Whether the times are dates or Unix times, so that ticks count from 1970.
    pub calendar: bool,
    /// For a controller, how many of the last readings are the flags of its actions. Otherwise zero.
    pub choices: usize,
    pub tally: Tally,
}

/// Reads every log. Each is read twice: to find what its columns hold, then for its rows.
pub(crate) fn load_from(sources: Vec<Source>, args: &LogArgs) -> Result<Loaded> {
    if args.choose {
        choices::check(args)?;
    }
    ask::check(args)?;
    let mut tally = Tally::default();
    let mut logs = survey(sources, args, &mut tally)?;
    // The flags are read against the first log with a header.
    let lead = logs
        .iter()
        .position(|log| !log.layout.names.is_headerless());
    let given_time = args.time.clone();
    let (lead, mut args) = (lead.unwrap_or(0), args.clone());
    let name = logs[lead].source.name.clone();
    let explain = |error: anyhow::Error| error.context(name.clone());
    let amend = |logs: &mut [Survey], args: &LogArgs| {
        logs.iter_mut()
            .try_for_each(|log| log.amend(args).context(log.source.name.clone()))
    };
    imply::rows(&mut args, &logs[lead], &mut tally).map_err(explain)?;
    amend(&mut logs, &args)?;
    let chosen = choose::columns(&args, &logs[lead], &mut Tally::default()).map_err(explain)?;
    for log in &logs {
        let cells = imply::cells(&mut args, log, &chosen, &mut tally);
        cells
            .and(imply::check_pivot(&args, log))
            .context(log.source.name.clone())?;
    }
    amend(&mut logs, &args)?;
    // A clock that was not named only shows restarts, and brings no periods.
    args.time = given_time;
    let (args, leading) = (&args, &logs[lead]);
    let mut chosen = choose::columns(args, leading, &mut tally).map_err(explain)?;
    let calendar = set_clock(leading, &mut chosen.0, args, &mut tally).map_err(explain)?;
    if args.inputs.is_empty() {
        keep_shared_inputs(&logs, &chosen.1, &mut chosen.0, &mut tally);
    }
    let named = !args.inputs.is_empty();
    action::leave_out(&logs, &chosen.1, named, &mut chosen.0, &mut tally)?;
    let questions = ask::questions(args, &chosen.1, &chosen.0);
    imply::angles(args, leading, &mut chosen, &mut tally).map_err(explain)?;
    let mut columns = chosen.0;
    for &action in &questions.actions {
        columns.readings[action].is_late = !columns.hold;
    }
    let choices = match args.choose {
        true => choices::add(args, (&logs, leading), &mut columns).map_err(explain)?,
        false => 0,
    };

    let rows: u64 = logs.iter().map(|log| log.rows).sum();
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
    for log in &logs {
        let file = || log.source.name.clone();
        let table = log.open().with_context(file)?;
        let binding =
            Binding::new(&columns, &table.layout, Purpose::Learning).with_context(file)?;
        let mut rows = Rows::new(table, &columns, binding, |table, time| {
            log.clock(table, time)
        });
        fleet.read(&mut rows, &mut dataset)?;
        rows.add_to(&mut tally);
    }
    if let (Some(column), None) = (&columns.series, &args.terminal) {
        tally.warnings.extend(fleet.shortness(&column.name));
    }
    dataset.group(&fleet.members, columns.ends);
    check(&dataset, &columns, leading, &mut tally).map_err(explain)?;
    tally.warnings.extend(lost_rows(&dataset, &columns));
    Ok(Loaded {
        questions,
        calendar,
        choices,
        dataset,
        columns,
        tally,
    })
}

/// Reads every log as a model with these `columns` and `questions` reads it. `format` has what was
/// said of these logs.
pub(crate) fn load_for(
    sources: Vec<Source>,
    (columns, questions): (&Columns, Questions),
    format: &Format,
) -> Result<Loaded> {
    let (mut tally, mut fleet) = (Tally::default(), Fleet::default());
    let mut dataset = Dataset::new(columns.readings.len());
    for source in sources {
        let mut rows = follow(source, columns, format, Purpose::Learning)?;
        fleet.read(&mut rows, &mut dataset)?;
        rows.add_to(&mut tally);
    }
    ensure!(dataset.len() > 0, "the logs have no data rows");
    dataset.group(&fleet.members, columns.ends);
    tally.warnings.extend(lost_rows(&dataset, columns));
    Ok(Loaded {
        questions,
        calendar: false,
        choices: 0,
        dataset,
        columns: columns.clone(),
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
            ensure!(
                (row as u64) < MAX_ROWS && ((row * dataset.columns()) as u64) < MAX_READINGS,
                "the logs are over the limit of {MAX_ROWS} rows or {MAX_READINGS} readings"
            );
            if entry.place == 0 {
                spans.push((row, row));
            } else if entry.after_gap {
                dataset.cut_after(spans[entry.series].1);
            }
            spans[entry.series].1 = row;
            self.members.push(entry.series as u32);
            dataset.push_at(entry.row, entry.time);
        }
        let mut numbers: Vec<_> = spans.iter().map(|&(first, _)| first as u32).collect();
        for (series, (name, &(first, last))) in rows.series().zip(&spans).enumerate() {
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

    /// The warning that the series of `column` are too short to have a future.
    fn shortness(&self, column: &str) -> Option<String> {
        let (series, rows) = (self.named.len(), self.members.len());
        (series > 1 && rows < 3 * series).then(|| {
            format!(
                "--series: column `{column}` cuts {rows} rows into {series} series, and nothing is \
                 learned from one into the next; it should name a device or an episode"
            )
        })
    }
}

/// Surveys the logs, and leaves out those with no rows as long as one has some.
fn survey(mut sources: Vec<Source>, args: &LogArgs, tally: &mut Tally) -> Result<Vec<Survey>> {
    let outcome = chain!(&args.signal, &args.reward, &args.until).find(|text| *text != "end");
    let outcome = outcome.and_then(|text| text.split(['=', '<', '>']).next());
    let mut format = args.format.clone();
    format.expected_name = outcome.map(str::to_owned);
    let (time, series) = (args.time.as_deref(), args.series.as_deref());
    let (mut logs, mut empty) = (Vec::new(), Vec::new());
    let mut lines = 0;
    for source in &mut sources {
        source.spool(&format).context(source.name.clone())?;
        lines += source.count_lines()?;
    }
    check_length(lines)?;
    for source in sources {
        let name = source.name.clone();
        if source.is_empty() {
            empty.push(format!("{name} is empty"));
            continue;
        }
        let survey = Survey::of(source, &format, time, series).context(name.clone())?;
        if survey.rows == 0 {
            empty.push(format!("{name} has no data rows"));
        } else {
            logs.push(survey);
        }
    }
    ensure!(!logs.is_empty(), empty.join("; "));
    tally.warnings.extend(empty);
    Ok(logs)
}

/// Drops the default inputs that another of the logs lacks.
fn keep_shared_inputs(
    logs: &[Survey],
    subjects: &Subjects,
    columns: &mut Columns,
    tally: &mut Tally,
) {
    for log in logs.iter().filter(|log| !log.layout.names.is_headerless()) {
        let (file, names) = (&log.source.name, &log.layout.names);
        columns.readings.retain(|reading| {
            let is_kept = names.named(&reading.column.name).is_some()
                || subjects.readings().any(|subject| subject == reading);
            if !is_kept {
                let warning =
                    format!("`{reading}` is not an input, since {file} has no such column");
                tally.warnings.push(warning);
            }
            is_kept
        });
    }
}

/// Refuses a question that the rows cannot answer for a reason that the user can mend.
fn check(dataset: &Dataset, columns: &Columns, survey: &Survey, tally: &mut Tally) -> Result<()> {
    for (at, reading) in columns.readings.iter().enumerate() {
        let holds = |row| dataset.row(row).readings[at] == 1.0;
        if reading.test.is_none() || (0..dataset.len()).any(holds) {
            continue;
        }
        let complaint = choose::never_reads(survey, reading);
        if reading.text().is_some() && !survey.profile(&reading.column).is_numeric() {
            bail!(complaint);
        }
        tally.warnings.push(complaint);
    }
    Ok(())
}

/// The warning about inputs that are missing for too long to be stood in for, if they cost over a
/// tenth of the rows.
fn lost_rows(dataset: &Dataset, columns: &Columns) -> Option<String> {
    let mut outages = vec![Vec::new(); dataset.columns()];
    let mut waits = vec![0; dataset.columns()];
    for row in 0..=dataset.len() {
        let readings = (row < dataset.len()).then(|| dataset.row(row).readings);
        for (at, wait) in waits.iter_mut().enumerate() {
            if readings.is_some_and(|readings| readings[at].is_nan()) {
                *wait += 1;
            } else if *wait > 0 {
                outages[at].push(std::mem::take(wait));
            }
        }
    }
    let lost = |(reading, outages): (&Reading, Vec<usize>)| {
        let usual = median(&outages).filter(|_| outages.len() >= 10);
        let limit = USUAL_WAITS * usual.unwrap_or(&1);
        let lost: usize = outages.iter().map(|rows| rows.saturating_sub(limit)).sum();
        let name = excerpt(&reading.to_string());
        (10 * lost > dataset.len()).then(|| format!("`{name}` on {lost}"))
    };
    let inputs = columns.readings.iter().zip(outages);
    let lost = inputs.filter_map(lost).take(8).join(", ");
    (!lost.is_empty()).then(|| {
        format!(
            "of {} rows, many cannot be learned from, since a reading is long missing: {lost}. --inputs \
             can leave a column out, --hold says that its last value stands, and --word COL:empty=0 that \
             an empty cell is 0",
            dataset.len()
        )
    })
}
