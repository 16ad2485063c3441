//! What was understood of a log, for `tinytd inspect`.

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::args::{Format, Separator};
use super::clock::Clock;
use super::columns::{Columns, Time};
use super::gather::Form;
use super::moment::{self, Nanos};
use super::number::Mark;
use super::profile::Profile;
use super::series::Series;
use super::source::Source;
use super::suggest::suggest;
use super::survey::Survey;
use super::suspect::{self, Split};
use super::table::Table;
use super::tally::{Count, Kind, excerpt, plural};
use super::{choose, defaults, median};

/// A step this many times the usual one is reported as a gap.
const GAP_STEPS: Nanos = 10;

/// The most steps that the usual one is found from.
const STEPS_KEPT: usize = 1 << 20;

/// One log, as it is read.
#[derive(Serialize)]
pub(crate) struct Description {
    /// Always `log`, to tell this from the description of a model.
    kind: &'static str,
    file: String,
    rows: u64,
    form: Form,
    separator: Separator,
    decimal: Mark,
    header_line: Option<u64>,
    columns: Vec<ColumnSummary>,
    time: Option<TimeSummary>,
    counts: Vec<Count>,
    notes: Vec<String>,
    /// A `fit` command to start from.
    suggestion: Option<String>,
}

#[derive(Serialize)]
struct ColumnSummary {
    number: usize,
    name: String,
    #[serde(rename = "type")]
    holds: &'static str,
    unit: Option<String>,
    /// Cells that are empty or say that they have no value.
    missing: u64,
    /// Cells that hold something other than the column's type.
    unreadable: u64,
    min: Option<f64>,
    max: Option<f64>,
    mean: Option<f64>,
    labels: Vec<Label>,
    /// Whether `fit` takes it for an input when it has no other role.
    default_input: bool,
    remark: Option<String>,
}

#[derive(Serialize)]
struct Label {
    text: String,
    count: u64,
}

/// The steps of the clock: in seconds, or as they are written where the unit is not known.
#[derive(Serialize)]
struct TimeSummary {
    column: String,
    unit_known: bool,
    span: f64,
    shortest_step: f64,
    median_step: f64,
    longest_step: f64,
    gaps: u64,
}

/// Reads all of a log. `time` names its clock, which is otherwise looked for.
pub(crate) fn describe(
    source: Source,
    format: &Format,
    time: Option<&str>,
    series: Option<&str>,
) -> Result<Description> {
    let name = source.name.clone();
    ensure!(!source.is_empty(), "{name} is empty");
    Survey::of(source, format, time, series)
        .and_then(Description::new)
        .context(name)
}

impl Description {
    fn new(mut survey: Survey) -> Result<Self> {
        let columns = (0..survey.profiles.len()).map(|index| ColumnSummary::new(&survey, index));
        let mut description = Self {
            kind: "log",
            file: survey.source.name.clone(),
            rows: survey.rows,
            form: survey.layout.form,
            separator: survey.layout.separator,
            decimal: survey
                .numbers
                .as_ref()
                .and_then(|it| it.mark())
                .unwrap_or(Mark::Point),
            header_line: survey.layout.header,
            columns: columns.collect(),
            time: None,
            counts: survey.counts.clone(),
            notes: Vec::new(),
            suggestion: None,
        };
        choose::given_time(&survey)?;
        // The columns are still worth showing when the rest needs a flag.
        if let Err(error) = description.look_further(&mut survey) {
            description.notes.push(format!("{error:#}"));
        }
        Ok(description)
    }

    /// Reads the log as it seems to be meant, for its clock and a command that would fit it.
    fn look_further(&mut self, survey: &mut Survey) -> Result<()> {
        let has_rewards = survey.layout.names.named("reward").is_some();
        if let Some(split) = Split::find(survey, has_rewards)? {
            let name = |at| Some(survey.layout.names.get(at).to_owned());
            let (key, values) = (name(split.key), split.values.and_then(name));
            let form = if split.is_long {
                "a long table, with the reading named"
            } else {
                "several series, told apart"
            };
            self.notes.push(format!(
                "It looks like {form} by `{}`.",
                survey.name(split.key)
            ));
            if split.is_long {
                (survey.format.pivot, survey.format.values) = (key, values);
                survey.pivot()?;
            } else {
                survey.series = key;
                survey.scan()?;
            }
        }
        self.notes.extend(suspect::of_pivot(survey));
        let time = choose::given_time(survey)?.or_else(|| choose::evident_time(survey));
        if let Some(time) = &time {
            let table = survey.open()?;
            let series = survey
                .series
                .as_ref()
                .map(|text| table.layout.names.find(text, "--series"));
            let clock = survey.clock(&table, time);
            self.follow_clock(table, clock, Series::new(series.transpose()?), time)?;
        }
        let step = self
            .time
            .as_ref()
            .filter(|time| time.unit_known)
            .map(|time| time.median_step);
        self.suggestion = suggest(survey, time.as_ref(), step);
        Ok(())
    }

    fn follow_clock(
        &mut self,
        mut table: Table,
        mut clock: Clock,
        mut series: Series,
        time: &Time,
    ) -> Result<()> {
        clock.guess_unit();
        let (mut kept, mut usual, mut later_gaps) = (Vec::new(), None, 0);
        let (mut span, mut shortest, mut longest) = (0, Nanos::MAX, 0);
        while table.advance()? {
            let step = if table.is_whole && series.advance(&table)? {
                clock.advance(&mut table, series.present)?
            } else {
                None
            };
            let Some(step) = step.filter(|&step| step > 0) else {
                continue;
            };
            (span, shortest, longest) = (
                step.saturating_add(span),
                step.min(shortest),
                step.max(longest),
            );
            if kept.len() < STEPS_KEPT {
                kept.push(step);
            } else {
                let usual = *usual.get_or_insert_with(|| median(kept.clone()).unwrap_or(0));
                later_gaps += u64::from(step > GAP_STEPS * usual);
            }
        }
        let counts = table.counts().into_iter();
        self.counts
            .extend(counts.filter(|count| count.kind >= Kind::MissingTime));
        self.time = median(kept.clone()).map(|usual| TimeSummary {
            column: time.flag(),
            unit_known: !clock.is_guess,
            span: moment::seconds(span),
            shortest_step: moment::seconds(shortest),
            median_step: moment::seconds(usual),
            longest_step: moment::seconds(longest),
            gaps: later_gaps
                + kept
                    .iter()
                    .filter(|&&step| step > GAP_STEPS * usual)
                    .count() as u64,
        });
        Ok(())
    }
}

impl ColumnSummary {
    fn new(survey: &Survey, index: usize) -> Self {
        let profile = &survey.profiles[index];
        let (holds, readable) = type_of(profile);
        let known =
            |number: f64| (profile.is_numeric() && number.is_finite()).then(|| shortest(number));
        let left_out = defaults::reason_to_leave_out(survey, index, &Columns::default())
            .filter(|_| profile.is_numeric());
        let code = profile
            .suspect_codes()
            .into_iter()
            .find(|_| profile.is_numeric())
            .map(|code| format!("{} may be a code for --missing", suspect::code(code)));
        let unit = survey.layout.affixes[index]
            .as_ref()
            .map(|it| it.unit.clone());
        let constant = profile.is_constant().then(|| "constant".to_owned());
        let label = |(text, count): &(String, u64)| Label {
            text: text.clone(),
            count: *count,
        };
        Self {
            number: index + 1,
            name: survey.layout.names.get(index).to_owned(),
            holds,
            unit: unit.filter(|unit| !unit.is_empty()),
            missing: profile.missing,
            unreadable: profile.filled() - readable,
            min: known(profile.least[0]),
            max: known(profile.greatest[0]),
            mean: known(profile.sum / profile.numbers as f64),
            labels: profile.labels.iter().map(label).collect(),
            default_input: defaults::is_candidate(profile) && left_out.is_none(),
            remark: left_out
                .map(|reason| format!("no default input: {reason}"))
                .or(code)
                .or(constant),
        }
    }

    /// The range or the labels, then the remark.
    fn contents(&self) -> String {
        let labels = self
            .labels
            .iter()
            .take(4)
            .map(|label| format!("{} ({})", excerpt(&label.text), label.count));
        let more = (self.labels.len() > 4).then(|| "...".to_owned());
        let labels = labels.chain(more).collect::<Vec<_>>().join(", ");
        let range = self.min.zip(self.max).filter(|_| self.holds == "number");
        let unit = self
            .unit
            .as_deref()
            .map_or(String::new(), |unit| format!(" {}", excerpt(unit)));
        let range = range.map(|(min, max)| format!("{} to {}{unit}", short(min), short(max)));
        let parts = [
            range,
            Some(labels).filter(|labels| !labels.is_empty()),
            self.remark.clone(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

/// A column's type, and how many of its cells are of it.
fn type_of(profile: &Profile) -> (&'static str, u64) {
    match profile.filled() {
        0 => ("empty", 0),
        _ if profile.is_time() => ("time", profile.times),
        filled if !profile.is_numeric() => ("text", filled),
        _ if 2 * profile.flags > profile.numbers => ("flag", profile.numbers),
        _ => ("number", profile.numbers),
    }
}

/// A reading without the digits that widening it to `f64` adds.
fn shortest(number: f64) -> f64 {
    if number.abs() > 1e5 {
        number
    } else {
        (number as f32).to_string().parse().unwrap_or(number)
    }
}

fn short(number: f64) -> String {
    if number == 0.0 || (1e-4..1e16).contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{:e}", number as f32)
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = self.header_line.map_or("no header".to_owned(), |line| {
            format!("header on line {line}")
        });
        let form =
            format!("{:?}-separated, decimal {:?}", self.separator, self.decimal).to_lowercase();
        let form = match self.form {
            Form::Table => format!("{form}, {header}"),
            Form::LongTable => "a long table, pivoted".to_owned(),
            Form::JsonLines => "JSON lines".to_owned(),
            Form::NamedLines => "lines of names and values".to_owned(),
        };
        let columns = plural(self.columns.len() as u64, "column");
        writeln!(
            f,
            "{}: {}, {columns}; {form}\n",
            self.file,
            plural(self.rows, "row")
        )?;

        let widths = self
            .columns
            .iter()
            .map(|column| excerpt(&column.name).chars().count());
        let width = widths.max().unwrap_or(0).max("name".len());
        writeln!(
            f,
            "   #  {:width$}  type    missing  unreadable  values",
            "name"
        )?;
        for column in &self.columns {
            let ColumnSummary {
                number,
                holds,
                missing,
                unreadable,
                ..
            } = column;
            let line = format!(
                "{number:4}  {:width$}  {holds:6}  {missing:7}  {unreadable:10}  {}",
                excerpt(&column.name),
                column.contents()
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        writeln!(f)?;
        if let Some(time) = &self.time {
            writeln!(f, "{time}")?;
        }
        self.counts
            .iter()
            .try_for_each(|count| writeln!(f, "{count}"))?;
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "{note}"))?;
        self.suggestion
            .iter()
            .try_for_each(|command| writeln!(f, "To start from: {command}"))
    }
}

impl fmt::Display for TimeSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.unit_known { " s" } else { "" };
        let [span, shortest, median, longest] = [
            self.span,
            self.shortest_step,
            self.median_step,
            self.longest_step,
        ]
        .map(|time| format!("{}{unit}", time as f32));
        write!(
            f,
            "Time in `{}`: {span} in all, in steps of {shortest} to {longest} (median {median}), with {} of over {GAP_STEPS} times the median.",
            excerpt(&self.column),
            plural(self.gaps, "gap")
        )?;
        if !self.unit_known {
            f.write_str(" Its unit is not stated: pass --time-unit.")?;
        }
        Ok(())
    }
}
