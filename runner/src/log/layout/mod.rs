//! Finds the table in the first lines of a file: its separator, its header and its width.

mod header;
mod sample;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use itertools::Itertools;
use regex_lite::Regex;

use self::sample::{Sample, Sampled};
use super::MAX_COLUMNS;
use super::args::{Format, Separator};
use super::cells::{Cells, Look, look, trim};
use super::columns::Form;
use super::gather::{Named, STAMP, patterns};
use super::lines::{Line, Lines, SAMPLE_LINES};
use super::names::{Names, loose};
use super::number::Affixes;
use super::source::Source;

/// The samples after the first that are searched for a console's lines, or for a header.
const LATER_SAMPLES: usize = 20;

/// Where the table is in a file, and what its rows look like.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    /// Unless this is `Table`, only the names and the affixes matter.
    pub form: Form,
    /// What a console prints around its readings.
    pub pattern: Option<Regex>,
    pub separator: Separator,
    /// Whether each line stands in quotes as a whole.
    pub is_wrapped: bool,
    /// The first columns, where they are empty in the rows and only summaries fill them.
    pub indent: usize,
    pub names: Names,
    /// The line that the names came from.
    pub header: Option<u64>,
    /// The cells of a row of units under the header, or none.
    pub units: Cells,
    /// The first line that can be a data row.
    pub start: u64,
    /// Whether each column mostly holds values: numbers, flags or times.
    pub valued: Vec<bool>,
    pub affixes: Vec<Option<Affixes>>,
    /// The fewest cells that a whole row has.
    pub least: usize,
    /// The most cells that a usual row fills, junk after the last column included.
    pub most: usize,
    /// Data rows among the lines that this was found from.
    pub rows_seen: usize,
    /// The cells in each of those rows.
    pub usual: usize,
}

impl Layout {
    /// That of rows which are gathered from named readings.
    pub fn named(form: Form, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = Names::new(names);
        Self {
            form,
            valued: vec![true; names.len()],
            affixes: vec![None; names.len()],
            least: names.len(),
            most: names.len(),
            usual: names.len(),
            names,
            ..Self::default()
        }
    }

    /// Whether it is InfluxDB's, whose exports have a block for each field, in no order of time.
    pub fn is_line_protocol(&self) -> bool {
        (self.pattern.as_ref()).is_some_and(|it| it.as_str() == patterns::LINE_PROTOCOL)
    }

    /// That of a whole file, with every name that it has.
    pub fn of_file(source: &Source, format: &Format) -> Result<Self> {
        if let Some(frame) = source.as_frame() {
            return Self::of_frame(frame, format);
        }
        let mut lines = source.lines(format)?;
        while lines.grow_sample()? {}
        let mut layout = Self::of_sample(&lines, format, Form::Table)?;
        let is_table = layout.form == Form::Table;
        let is_sure = layout.header.is_some() && 2 * layout.rows_seen > lines.ahead.len();
        if layout.pattern.is_none()
            && layout.form != Form::JsonLines
            && !is_sure
            && !is_told(format)
        {
            let expected = format.expected_name.as_deref();
            let absent = expected.filter(|name| layout.names.meant(name).is_none());
            layout.pattern = look_further(&mut lines, absent)?;
        }
        let Self { form, pattern, .. } = match layout.pattern {
            None if is_table => return Ok(layout),
            None => layout,
            Some(_) => Self {
                form: Form::NamedLines,
                ..layout
            },
        };
        let names = Named::new(source.lines(format)?, form, pattern.clone()).names()?;
        ensure!(
            !names.is_empty(),
            "--pattern: it finds a reading in no line"
        );
        Ok(Self {
            pattern,
            ..Self::named(form, names)
        })
    }

    /// That of the lines read ahead. If they name their readings, it has only the names so far.
    /// Lines that all have the same labels are a table too, unless the `usual` form is theirs.
    pub fn of_sample(lines: &Lines, format: &Format, usual: Form) -> Result<Self> {
        refuse_binary(lines)?;
        let pattern = match &format.pattern {
            Some(text) => Some(Regex::new(text).context("--pattern")?),
            None if is_told(format) => None,
            None => patterns::find(&lines.ahead),
        };
        let table = || Self::of_table(&lines.ahead.iter().collect_vec(), format);
        let named = Named::sample(&lines.ahead, pattern.as_ref());
        let Some((form, lists)) = named.filter(|_| pattern.is_some() || !is_told(format)) else {
            let is_json = |line: &Line| {
                line.text.starts_with('{') || line.text == "[" || line.text.starts_with("[{")
            };
            ensure!(
                is_told(format) || !lines.ahead.front().is_some_and(is_json),
                "it starts like JSON, but its lines are not objects; write one on each line, as `jq -c \
                 '.[]'` and Python's json.dumps do"
            );
            return table();
        };
        let most = lists.values().max().map_or(0, |&most| most.min(2));
        let recurring = lists.iter().filter(|&(_, &count)| count >= most);
        if form == Form::NamedLines
            && usual != form
            && pattern.is_none()
            && let (Ok(layout), Ok((list, _))) = (table(), recurring.exactly_one())
        {
            let is_column = |name: &String| name == STAMP || layout.names.named(name).is_some();
            let is_table = match layout.header {
                Some(_) => layout.least > 1 && layout.separator != Separator::Space,
                None => list.iter().all(is_column),
            };
            if is_table {
                return Ok(layout);
            }
        }
        Ok(Self {
            rows_seen: lists.values().sum(),
            pattern,
            ..Self::named(form, lists.keys().flatten().unique())
        })
    }

    /// Finds the table in `lines`, the first of a file.
    fn of_table(lines: &[&Line], format: &Format) -> Result<Self> {
        let from = format.header.unwrap_or(0);
        let stated = lines.first().and_then(|line| stated_separator(&line.text));
        let lines = &lines[usize::from(stated.is_some())..];
        let lines = &lines[lines.partition_point(|line| line.number < from)..];
        let sample = match format.separator.or(stated) {
            Some(separator) => Sample::new(lines, separator),
            None => Sample::best(lines),
        };
        ensure!(!sample.lines.is_empty(), "it holds no rows");
        check_width(sample.usual)?;
        let least = sample.least;
        let place = match format.header {
            None => header::find(&sample, format.expected_name.as_deref()),
            Some(0) => None,
            Some(number) => {
                let place = sample.lines.iter().position(|it| it.line.number == number);
                Some(place.with_context(|| {
                    format!("--header: line {number} is empty, or not among the first 1000")
                })?)
            }
        };
        let header = place.map(|at| &sample.lines[at]);
        let under = place.map_or(&[][..], |at| header::under(&sample, at));
        let is_row = |line: &&Sampled| line.cells.len() >= least && line.weight > 0;
        let first_row = sample.lines.iter().find(is_row);
        let start = match under.last().or(header) {
            Some(heading) => heading.line.number + 1,
            None => first_row.map_or(1, |row| row.line.number),
        };
        let units = under
            .iter()
            .find(|line| header.is_some_and(|it| header::is_units(line, it)));
        let units = units.or(under.first()).map(|line| line.cells.clone());
        let (mut valued, mut affixes) = (sample.valued.clone(), sample.affixes.clone());
        let names = match header {
            _ if !format.names.is_empty() => given_names(&format.names, &sample)?,
            Some(header) => header::stack(&sample, header, header::names(&sample, header)?),
            None => affixes.iter().map(label_name).collect(),
        };
        check_width(names.len())?;
        valued.resize(names.len(), false);
        affixes.resize(names.len(), None);
        Ok(Self {
            form: Form::Table,
            pattern: None,
            separator: sample.separator,
            is_wrapped: sample.is_wrapped,
            indent: names
                .iter()
                .take(sample.indent())
                .take_while(|it| it.is_empty())
                .count(),
            usual: sample.usual,
            least: least.min(names.len()),
            most: sample.most().max(names.len()),
            names: Names::new(names),
            header: header.map(|header| header.line.number),
            units: units.unwrap_or_default(),
            start,
            valued,
            affixes,
            rows_seen: sample.rows().filter(|row| row.line.number >= start).count(),
        })
    }
}

/// Whether the user has said that the log is a table.
fn is_told(format: &Format) -> bool {
    format.separator.is_some() || format.header.is_some() || !format.names.is_empty()
}

/// A serial port may open with noise, so most of the sample must lie in lines that are not text.
fn refuse_binary(lines: &Lines) -> Result<()> {
    let is_odd = |c: char| c < ' ' && !c.is_ascii_whitespace();
    let texts = lines.ahead.iter().map(|line| trim(&line.text));
    let (all, odd) = (
        texts.clone(),
        texts.filter(|text| text.matches(is_odd).count() > 1),
    );
    ensure!(
        2 * odd.map(str::len).sum::<usize>() <= all.map(str::len).sum(),
        "it is binary, and so not a log; for UTF-16 with no byte-order mark, pass --encoding utf-16le"
    );
    Ok(())
}

/// Reads on for the pattern of a console that first prints its settings. A header with the
/// `absent` name may also lie there, past the limit.
fn look_further(lines: &mut Lines, absent: Option<&str>) -> Result<Option<Regex>> {
    for _ in 0..LATER_SAMPLES {
        lines.ahead.clear();
        while lines.grow_sample()? {}
        if let Some(pattern) = patterns::find(&lines.ahead) {
            return Ok(Some(pattern));
        }
        let is_header = |line: &&Line| {
            let mut cells = line.text.split([',', ';', '\t']).map(trim);
            absent.is_some_and(|name| {
                cells.clone().all(|cell| look(cell) != Look::Value)
                    && cells.any(|cell| loose(cell) == loose(name))
            })
        };
        if let Some(Line { number, .. }) = lines.ahead.iter().find(is_header) {
            bail!(
                "line {number} looks like the header, past the limit of {} lines above the first \
                 row; cut them off, as `tail -n +{number}` does",
                SAMPLE_LINES - 1
            );
        }
    }
    Ok(None)
}

fn check_width(columns: usize) -> Result<()> {
    ensure!(
        columns <= MAX_COLUMNS,
        "it has {columns} columns, and the limit is {MAX_COLUMNS}"
    );
    Ok(())
}

/// The separator that a first line such as `sep=;` gives to a spreadsheet.
fn stated_separator(line: &str) -> Option<Separator> {
    let symbol = line.trim_matches('"').strip_prefix("sep=")?.get(..1)?;
    Separator::from_str(symbol, false).ok()
}

/// The name that a label such as `temp:` gives to its column.
fn label_name(affixes: &Option<Affixes>) -> String {
    let label = affixes.as_ref().map_or("", |affixes| &affixes.label);
    label.strip_suffix([':', '=']).unwrap_or("").to_owned()
}

fn given_names(names: &[String], sample: &Sample) -> Result<Vec<String>> {
    ensure!(
        (sample.least..=sample.usual).contains(&names.len()),
        "--names gives {} names, but the rows have {} cells",
        names.len(),
        sample.usual
    );
    Ok(names.to_vec())
}
