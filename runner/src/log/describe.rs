//! What was understood of a log, for `tinytd inspect`.

use std::fmt;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, chain};
use serde::Serialize;

use super::args::{Format, LogArgs, Separator};
use super::columns::Form;
use super::columns::{Columns, Time};
use super::moment::{self, Nanos};
use super::number::{Mark, Numbers};
use super::profile::Profile;
use super::source::Source;
use super::split::Split;
use super::suggest::suggest;
use super::survey::Survey;
use super::tally::{Count, Kind, excerpt, plural};
use super::{defaults, imply, median};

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
        let columns = survey.profiles.iter();
        let mark = survey.numbers.as_ref().and_then(Numbers::mark);
        let mut description = Self {
            kind: "log",
            file: survey.source.name.clone(),
            rows: survey.rows,
            form: survey.layout.form,
            separator: survey.layout.separator,
            decimal: mark.unwrap_or(Mark::Point),
            header_line: survey.layout.header,
            columns: columns.map(|it| ColumnSummary::new(&survey, it)).collect(),
            time: None,
            counts: survey.counts.clone(),
            notes: Vec::new(),
            suggestion: None,
        };
        survey.given_time()?;
        // The columns are still worth showing when the rest needs a flag.
        if let Err(error) = description.look_further(&mut survey) {
            description.notes.push(format!("{error:#}"));
        }
        Ok(description)
    }

    /// Reads the log as it seems to be meant, for its clock and a command that would fit it.
    fn look_further(&mut self, survey: &mut Survey) -> Result<()> {
        let has_rewards = survey.layout.names.named("reward").is_some();
        if let Some(split) = Split::find(survey, has_rewards, |_| true)? {
            let form = match split.is_long {
                true => "a long table, with the reading named",
                false => "several series, told apart",
            };
            let note = format!("It looks like {form} by `{}`.", excerpt(&split.key));
            self.notes.push(note);
            if split.is_long {
                (survey.format.pivot, survey.format.values) = (Some(split.key), split.values);
                survey.pivot()?;
            } else {
                survey.series = Some(split.key);
                survey.scan()?;
            }
        }
        let doubt = imply::check_pivot(&LogArgs::default(), survey).err();
        self.notes.extend(doubt.map(|doubt| doubt.to_string()));
        let time = survey.likely_time()?;
        if let Some(time) = &time {
            survey.series_column()?;
            self.follow_clock(survey, time)?;
        }
        let known = self.time.as_ref().filter(|time| time.unit_known);
        self.suggestion = suggest(survey, time.as_ref(), known.map(|time| time.median_step));
        Ok(())
    }

    fn follow_clock(&mut self, survey: &Survey, time: &Time) -> Result<()> {
        let mut table = survey.open()?;
        let mut clock = survey.clock(&table, time);
        let mut steps = std::iter::from_fn(|| clock.next_step(&mut table).transpose()).fuse();
        let first: Vec<_> = steps.by_ref().take(STEPS_KEPT).try_collect()?;
        let usual = median(first.iter().copied());
        let (mut span, mut shortest, mut longest, mut gaps) = (0, Nanos::MAX, 0, 0);
        for step in chain(first.into_iter().map(Ok), steps) {
            let step = step?;
            span = step.saturating_add(span);
            (shortest, longest) = (step.min(shortest), step.max(longest));
            gaps += u64::from(usual.is_some_and(|usual| step > GAP_STEPS * usual));
        }
        let is_of_time = |count: &Count| count.kind >= Kind::MissingTime;
        self.counts
            .extend(table.counts().into_iter().filter(is_of_time));
        self.time = usual.map(|usual| TimeSummary {
            column: time.flag(),
            unit_known: !clock.is_guess,
            span: moment::seconds(span),
            shortest_step: moment::seconds(shortest),
            median_step: moment::seconds(usual),
            longest_step: moment::seconds(longest),
            gaps,
        });
        Ok(())
    }
}

impl ColumnSummary {
    fn new(survey: &Survey, profile: &Profile) -> Self {
        let (holds, readable) = type_of(profile);
        let known = |it: f64| (profile.is_numeric() && it.is_finite()).then(|| shortest(it));
        let left_out = defaults::objection(survey, profile, &Columns::default())
            .filter(|_| profile.is_numeric())
            .map(|reason| format!("no default input: {reason}"));
        let code = profile.suspect_codes().into_iter().next();
        let code = code.map(|(code, _)| format!("{code} may be a code for --missing"));
        let constant = profile.is_constant().then(|| "constant".to_owned());
        let label = |(text, count)| Label { text, count };
        Self {
            number: profile.column.number,
            name: profile.name().to_owned(),
            holds,
            unit: profile.unit.clone(),
            missing: profile.missing,
            unreadable: profile.filled() - readable,
            min: known(profile.least[0]),
            max: known(profile.greatest[0]),
            mean: known(profile.sum / profile.numbers as f64),
            labels: profile.labels.iter().cloned().map(label).collect(),
            default_input: defaults::is_candidate(profile) && left_out.is_none(),
            remark: left_out.or(code).or(constant),
        }
    }

    /// The range or the labels, then the remark.
    fn contents(&self) -> String {
        let label = |label: &Label| format!("{} ({})", excerpt(&label.text), label.count);
        let more = (self.labels.len() > 4).then(|| "...".to_owned());
        let labels = chain(self.labels.iter().take(4).map(label), more).join(", ");
        let labels = Some(labels).filter(|labels| !labels.is_empty());
        let range = self.min.zip(self.max).filter(|_| self.holds == "number");
        let range = range.map(|(min, max)| format!("{} to {}", short(min), short(max)));
        let range = range.map(|range| chain([range], self.unit.as_deref().map(excerpt)).join(" "));
        chain!(range, labels, self.remark.clone()).join("; ")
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
        let (file, rows) = (&self.file, plural(self.rows, "row"));
        let columns = plural(self.columns.len() as u64, "column");
        let marks = format!("{:?}-separated, decimal {:?}", self.separator, self.decimal);
        let form = match (self.form, self.header_line) {
            (Form::Table, None) => &format!("{marks}, no header").to_lowercase(),
            (Form::Table, Some(line)) => &format!("{marks}, header on line {line}").to_lowercase(),
            (Form::LongTable, _) => "a long table, pivoted",
            (Form::JsonLines, _) => "JSON lines",
            (Form::NamedLines, _) => "lines of names and values",
        };
        writeln!(f, "{file}: {rows}, {columns}; {form}\n")?;

        let width = |column: &ColumnSummary| excerpt(&column.name).chars().count();
        let width = self.columns.iter().map(width).fold("name".len(), Ord::max);
        let name = format!("{:width$}", "name");
        writeln!(f, "   #  {name}  type    missing  unreadable  values")?;
        for column in &self.columns {
            let (number, name, holds) = (column.number, excerpt(&column.name), column.holds);
            let line = format!(
                "{number:4}  {name:width$}  {holds:6}  {:7}  {:10}  {}",
                column.missing,
                column.unreadable,
                column.contents()
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        writeln!(f)?;
        let time = self.time.iter().map(TimeSummary::to_string);
        let counts = self.counts.iter().map(Count::to_string);
        for line in chain!(time, counts, self.notes.clone()) {
            writeln!(f, "{line}")?;
        }
        let mut command = self.suggestion.iter();
        command.try_for_each(|command| writeln!(f, "To start from: {command}"))
    }
}

impl fmt::Display for TimeSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, advice) = match self.unit_known {
            true => (" s", ""),
            false => ("", " Its unit is not stated: pass --time-unit."),
        };
        let shown = |time: f64| format!("{}{unit}", time as f32);
        write!(
            f,
            "Time in `{}`: {} in all, in steps of {} to {} (median {}), with {} of over {GAP_STEPS} \
             times the median.{advice}",
            excerpt(&self.column),
            shown(self.span),
            shown(self.shortest_step),
            shown(self.longest_step),
            shown(self.median_step),
            plural(self.gaps, "gap")
        )
    }
}
