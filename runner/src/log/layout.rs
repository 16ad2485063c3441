//! Finds the table in the first lines of a file: its separator, its header and its width.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use super::args::{Format, Separator};
use super::moment::Moment;
use super::names::{self, Names};
use super::number::{self, Affixes};
use super::tally::excerpt;
use super::text::{Cells, Line, Splitter, trim};
use super::{MAX_COLUMNS, median};

/// Where the table is in a file, and what its rows look like.
#[derive(Clone, Debug)]
pub(super) struct Layout {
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
    /// Whether those rows have a cell for every name.
    pub is_full_width: bool,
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

/// A line of the sample, split.
struct Sampled<'a> {
    line: &'a Line,
    cells: Cells,
    looks: Vec<Look>,
    is_comment: bool,
}

impl Sampled<'_> {
    fn count(&self, look: Look) -> usize {
        self.looks.iter().filter(|&&other| other == look).count()
    }

    fn look(&self, column: usize) -> Look {
        self.looks.get(column).copied().unwrap_or(Look::Missing)
    }

    /// The characters that lie in values: the more, the better the separator fits.
    fn weight(&self) -> usize {
        let cells = self.cells.iter().zip(&self.looks);
        let values = cells.filter(|&(_, &look)| look == Look::Value && !self.is_comment);
        values
            .flat_map(|(cell, _)| cell.chars().filter(|c| c.is_alphanumeric()))
            .count()
    }
}

/// The first lines of a file under one separator.
struct Sample<'a> {
    separator: Separator,
    lines: Vec<Sampled<'a>>,
    /// The number of cells in the rows that hold the most values, and their weight.
    usual: usize,
    weight: usize,
}

impl<'a> Sample<'a> {
    fn new(lines: &[&'a Line], separator: Separator) -> Self {
        let mut splitter = Splitter::new(separator);
        let split = |&line: &&'a Line| {
            let (mut cells, comment) = (Cells::default(), comment(&line.text));
            splitter.split(comment.unwrap_or(&line.text), &mut cells);
            Sampled {
                line,
                looks: cells.iter().map(look).collect(),
                cells,
                is_comment: comment.is_some(),
            }
        };
        let lines: Vec<_> = lines
            .iter()
            .map(split)
            .filter(|l| l.cells.filled() > 0)
            .collect();
        let mut weights = BTreeMap::<usize, (usize, usize)>::new();
        for line in lines.iter().filter(|line| !line.is_comment) {
            let (weight, count) = weights.entry(line.cells.len()).or_default();
            *weight += line.weight();
            *count += 1;
        }
        let heaviest = weights.into_iter().max_by_key(|&(_, weight)| weight);
        let (usual, (weight, _)) = heaviest.unwrap_or((1, (0, 0)));
        Self {
            separator,
            lines,
            usual,
            weight,
        }
    }

    /// The sample under the separator that leaves the most of it readable.
    fn best(lines: &[&'a Line]) -> Self {
        let occurs = |separator: &&Separator| {
            let symbol = char::from(separator.byte());
            **separator == Separator::Comma || lines.iter().any(|line| line.text.contains(symbol))
        };
        let separators = Separator::value_variants().iter().filter(occurs);
        let samples = separators
            .rev()
            .map(|&separator| Self::new(lines, separator));
        let fit = |sample: &Self| match sample.usual {
            0 | 1 => (sample.weight, false, sample.separator == Separator::Comma),
            _ => (sample.weight, true, false),
        };
        samples.max_by_key(fit).expect("the comma is always tried")
    }

    /// The lines of the usual width that hold a value.
    fn rows(&self) -> impl Iterator<Item = &Sampled<'a>> + Clone {
        let is_row = |line: &&Sampled| line.cells.len() == self.usual && line.weight() > 0;
        self.lines.iter().filter(is_row)
    }

    fn valued(&self) -> Vec<bool> {
        let mut lead = vec![0; self.usual];
        for row in self.rows() {
            for (lead, look) in lead.iter_mut().zip(&row.looks) {
                *lead += i64::from(*look == Look::Value) - i64::from(*look == Look::Text);
            }
        }
        lead.into_iter().map(|lead| lead > 0).collect()
    }

    /// The columns up to the last that most rows have a value in.
    fn least(&self) -> usize {
        let rows = self.rows().count();
        let values = |column| {
            self.rows()
                .filter(|row| row.look(column) == Look::Value)
                .count()
        };
        let last = (0..self.usual).rfind(|&column| 2 * values(column) > rows);
        last.map_or(1, |last| last + 1)
    }

    /// The cells that the median row fills.
    fn most(&self) -> usize {
        median(self.rows().map(|row| row.cells.filled()).collect()).unwrap_or(0)
    }

    /// The place in `lines` of the first that is plainly data.
    fn first_row(&self, valued: &[bool], least: usize) -> Option<usize> {
        let median = median(self.rows().map(|row| row.count(Look::Value)).collect())?;
        self.lines.iter().position(|line| {
            !line.is_comment
                && line.cells.len() >= least
                && 2 * line.count(Look::Value) > median
                && (0..valued.len())
                    .all(|column| !valued[column] || line.look(column) != Look::Text)
        })
    }

    /// The place in `lines` of the header.
    fn header(&self, first_row: Option<usize>, least: usize) -> Option<usize> {
        let above = first_row.unwrap_or(self.lines.len());
        let different = |line: &Sampled| {
            let names = line.cells.iter().filter(|cell| !cell.is_empty());
            names.collect::<BTreeSet<_>>().len().min(self.usual)
        };
        let is_candidate = |line: &Sampled| {
            let (names, values) = (line.count(Look::Text), line.count(Look::Value));
            // A header may lack a name for R's row names, and may name channels by number.
            let wide_enough = line.cells.len() >= least || names > 1 || self.usual == 2;
            let is_prose = line.cells.len() != self.usual
                && (line.is_comment || values > 0 || self.separator == Separator::Space);
            let names_enough = 2 * different(line) >= least && (names > values || least > 2);
            names > 0
                && wide_enough
                && names_enough
                && (!is_prose || line.line.text.starts_with('"'))
        };
        let merit = |&at: &usize| {
            let line = &self.lines[at];
            let is_units = at > 0 && is_candidate(&self.lines[at - 1]) && is_units(&line.cells);
            let misfit = line.cells.len().abs_diff(self.usual).min(2);
            (
                !is_units,
                line.count(Look::Value) == 0,
                different(line).min(least),
                2 - misfit,
                different(line),
            )
        };
        let candidates = (0..above).filter(|&at| is_candidate(&self.lines[at]));
        // Of equals, the one nearest to the data is the header; in a table of text alone, the first.
        let best = match first_row {
            Some(_) => candidates.max_by_key(merit),
            None => candidates.rev().max_by_key(merit),
        };
        // A few lines such as `Rate,100` can pass for data above the real header.
        let names_all = |line: &Sampled| {
            !line.is_comment
                && self.usual > 1
                && line.cells.len() == self.usual
                && line.count(Look::Text) == self.usual
                && different(line) == self.usual
        };
        best.or_else(|| self.lines.iter().take(20).position(names_all))
            .or_else(|| first_row.filter(|&at| self.numbers_the_columns(at)))
    }

    /// Whether a line is the `0,1,2` that pandas writes for columns with no names.
    fn numbers_the_columns(&self, at: usize) -> bool {
        let cells = &self.lines[at].cells;
        let names: Vec<_> = cells.iter().skip_while(|cell| cell.is_empty()).collect();
        let counts_up = names
            .iter()
            .enumerate()
            .all(|(n, name)| *name == n.to_string());
        let is_decimal = |row: &Sampled| row.cells.iter().all(|c| c.contains('.'));
        let next = self.lines.get(at + 1);
        counts_up && (names.len() > 3 || names.len() < cells.len() || next.is_some_and(is_decimal))
    }

    /// What most cells of a column have around their number.
    fn affixes(&self, column: usize) -> Option<Affixes> {
        let mut counts = BTreeMap::<_, usize>::new();
        for row in self.rows().filter(|row| row.look(column) == Look::Value) {
            *counts
                .entry(Affixes::of(row.cells.get(column)))
                .or_default() += 1;
        }
        counts.into_iter().max_by_key(|&(_, count)| count)?.0
    }

    /// Whether rows that are one cell longer than `header` open with a row name, as R writes them.
    fn has_row_names(&self, header: &Sampled) -> bool {
        let rows = || {
            self.rows()
                .filter(|row| row.line.number > header.line.number)
        };
        let last = self.usual - 1;
        if header.cells.len() != last || rows().all(|row| row.cells.filled() <= last) {
            return false;
        }
        let column = |index| rows().map(move |row| row.cells.get(index));
        let all_differ = column(0).collect::<BTreeSet<_>>().len() == rows().count();
        let alone_quoted = rows().all(|row| row.line.text.starts_with('"'))
            && rows().all(|row| row.line.text.matches('"').count() < 2 * self.usual)
            && column(0).all(|cell| cell.parse::<u64>().is_ok() || look(cell) == Look::Text);
        let counts_rows = column(0).zip(1..).all(|(cell, n)| cell.parse() == Ok(n));
        let name = header.cells.get(0);
        // Under a first name such as `time`, 1, 2, 3 may be that very column.
        let expects_count = names::suggests_time(name) || names::suggests_index(name);
        let second: Vec<_> = column(1)
            .map(|cell| cell.replace(',', ".").parse::<f64>().ok())
            .collect();
        let second_rises =
            second.len() > 2 && second.is_sorted() && second[0] < second[second.len() - 1];
        all_differ && (alone_quoted || counts_rows && (!expects_count || second_rises))
    }
}

/// Whether most of a row's cells are units, as in `s,V,-,[rpm]`.
fn is_units(cells: &Cells) -> bool {
    let filled = || cells.iter().filter(|cell| !cell.is_empty());
    let is_unit =
        |cell: &&str| *cell == "-" || cell.starts_with(['(', '[']) || number::is_unit(cell);
    2 * filled().filter(is_unit).count() >= filled().count().max(1)
}

impl Layout {
    /// Finds the table in `lines`, the first of a file.
    pub fn find(lines: &[&Line], format: &Format) -> Result<Self> {
        let from = format.header.unwrap_or(0);
        let stated = lines.first().and_then(|line| stated_separator(&line.text));
        let lines = &lines[usize::from(stated.is_some())..];
        let lines = &lines[lines.partition_point(|line| line.number < from)..];
        let sample = match format.separator.or(stated) {
            Some(separator) => Sample::new(lines, separator),
            None => Sample::best(lines),
        };
        ensure!(!sample.lines.is_empty(), "it holds no rows");
        ensure!(
            sample.usual <= MAX_COLUMNS,
            "it has {} columns, and the limit is {MAX_COLUMNS}",
            sample.usual
        );
        let (mut valued, least) = (sample.valued(), sample.least());
        let first_row = sample.first_row(&valued, least);
        let header = match format.header {
            None => sample.header(first_row, least),
            Some(0) => None,
            Some(number) => Some(
                (sample
                    .lines
                    .iter()
                    .position(|line| line.line.number == number))
                .with_context(|| format!("--header: line {number} is empty"))?,
            ),
        };
        let under = header.and_then(|at| sample.lines.get(at + 1));
        let units = under.filter(|line| {
            line.count(Look::Value) == 0 && line.count(Look::Text) > 0 && is_units(&line.cells)
        });
        let header = header.map(|at| &sample.lines[at]);
        let start = match units.or(header) {
            Some(line) => line.line.number + 1,
            None => {
                let is_row = |line: &&Sampled| line.cells.len() >= least && line.weight() > 0;
                sample
                    .lines
                    .iter()
                    .find(is_row)
                    .map_or(1, |line| line.line.number)
            }
        };
        let mut affixes: Vec<_> = (0..sample.usual)
            .map(|column| sample.affixes(column))
            .collect();
        let names = match header {
            _ if !format.names.is_empty() => given_names(&format.names, &sample, least)?,
            Some(header) => header_names(header, &sample, least)?,
            None => affixes.iter().map(label_name).collect(),
        };
        ensure!(
            names.len() <= MAX_COLUMNS,
            "it has {} columns, and the limit is {MAX_COLUMNS}",
            names.len()
        );
        valued.resize(names.len(), false);
        affixes.resize(names.len(), None);
        Ok(Self {
            separator: sample.separator,
            is_full_width: sample.usual >= names.len(),
            least: least.min(names.len()),
            most: sample.most().max(names.len()),
            names: Names::new(names),
            header: header.map(|header| header.line.number),
            units: units.map(|line| line.cells.clone()).unwrap_or_default(),
            start,
            valued,
            affixes,
            rows_seen: sample.rows().filter(|row| row.line.number >= start).count(),
        })
    }
}

/// The separator that a first line such as `sep=;` gives to a spreadsheet.
fn stated_separator(line: &str) -> Option<Separator> {
    let symbol = line.trim_matches('"').strip_prefix("sep=")?.get(..1)?;
    Separator::from_str(symbol, false).ok()
}

/// The name that a label such as `temp:` gives to its column.
fn label_name(affixes: &Option<Affixes>) -> String {
    let label = affixes
        .as_ref()
        .and_then(|affixes| affixes.label.strip_suffix([':', '=']));
    label.unwrap_or_default().to_owned()
}

fn given_names(names: &[String], sample: &Sample, least: usize) -> Result<Vec<String>> {
    ensure!(
        (least..=sample.usual).contains(&names.len()),
        "--names gives {} names, but the rows have {} cells",
        names.len(),
        sample.usual
    );
    Ok(names.to_vec())
}

fn header_names(header: &Sampled, sample: &Sample, least: usize) -> Result<Vec<String>> {
    let mut names: Vec<_> = header.cells.iter().map(str::to_owned).collect();
    if sample.has_row_names(header) {
        names.insert(0, String::new());
    } else if names.len() < least {
        bail!(
            "line {} (`{}`) looks like a header of {} names, but the rows have values in {least} \
             cells. Name every cell with --names A,B,..., or pass --header 0 if there is no header. \
             If a comma is both the decimal mark and the separator, save the file with semicolons",
            header.line.number,
            excerpt(&header.line.text),
            names.len(),
        );
    }
    // A separator at the end of each line opens no column.
    let is_unused = |column| sample.rows().all(|row| row.cells.get(column).is_empty());
    while names.len() > 1 && names[names.len() - 1].is_empty() && is_unused(names.len() - 1) {
        names.pop();
    }
    Ok(names)
}
