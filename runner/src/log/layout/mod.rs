//! Finds the table in the first lines of a file: its separator, its header and its width.

mod header;
mod sample;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use itertools::Itertools;

use self::sample::{Sample, Sampled};
use super::MAX_COLUMNS;
use super::args::{Format, Separator};
use super::cells::{Cells, trim};
use super::gather::{Form, Named, STAMP};
use super::lines::{Line, Lines};
use super::moment::Moment;
use super::names::Names;
use super::number::{self, Affixes};
use super::source::Source;

/// Where the table is in a file, and what its rows look like.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    /// Unless this is `Table`, only the names and the affixes matter.
    pub form: Form,
    pub separator: Separator,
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

/// What a cell looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Look {
    Missing,
    Value,
    Text,
}

pub(super) fn look(cell: &str) -> Look {
    if number::is_missing(cell) {
        Look::Missing
    } else if number::is_number(cell)
        || number::flag(cell).is_some()
        || Moment::parse(cell).is_some()
        || Affixes::of(cell).is_some()
    {
        Look::Value
    } else {
        Look::Text
    }
}

/// What follows the sign of a comment, if `line` is one. `#N/A` opens a row.
pub(super) fn comment(line: &str) -> Option<&str> {
    let line = trim(line);
    let first = line.split([',', ';', '\t', '|', ' ']).next()?;
    let signs = ["#", "//", "%", "```"];
    let rest = signs.iter().find_map(|sign| line.strip_prefix(sign))?;
    (!number::is_missing(first)).then_some(rest)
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

    /// That of a whole file, with every name that it has.
    pub fn of_file(source: &Source, format: &Format) -> Result<Self> {
        let mut lines = source.lines(format)?;
        while lines.grow_sample()? {}
        match Self::of_sample(&lines, format, Form::Table)? {
            layout if layout.form == Form::Table => Ok(layout),
            Self { form, .. } => Ok(Self::named(form, Named::new(lines, form).names()?)),
        }
    }

    /// That of the lines read ahead. If they name their readings, it has only the names so far.
    /// Lines that all have the same labels are a table too, unless the `usual` form is theirs.
    pub fn of_sample(lines: &Lines, format: &Format, usual: Form) -> Result<Self> {
        let table = Self::of_table(&lines.ahead.iter().collect_vec(), format);
        let is_told =
            format.separator.is_some() || format.header.is_some() || !format.names.is_empty();
        let Some((form, lists)) = Named::sample(&lines.ahead).filter(|_| !is_told) else {
            return table;
        };
        let most = lists.values().max().map_or(0, |&most| most.min(2));
        let recurring = lists.iter().filter(|&(_, &count)| count >= most);
        if form == Form::NamedLines
            && usual != form
            && let (Ok(layout), Ok((list, _))) = (table, recurring.exactly_one())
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
        let units = under.first().map(|line| line.cells.clone());
        let (mut valued, mut affixes) = (sample.valued.clone(), sample.affixes.clone());
        let names = match header {
            _ if !format.names.is_empty() => given_names(&format.names, &sample)?,
            Some(header) => header::names(&sample, header)?,
            None => affixes.iter().map(label_name).collect(),
        };
        check_width(names.len())?;
        valued.resize(names.len(), false);
        affixes.resize(names.len(), None);
        Ok(Self {
            form: Form::Table,
            separator: sample.separator,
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
