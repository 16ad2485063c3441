//! Which of a file's first lines is the header, and what it calls each cell.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::sample::{Sample, Sampled};
use super::{Look, look};
use crate::log::args::Separator;
use crate::log::moment::Moment;
use crate::log::names::{loose, suggests_index, suggests_time};
use crate::log::number;
use crate::log::tally::{excerpt, plural};

/// Lines such as `Rate,100` can pass for data. A header is looked for among this many of them.
const FALSE_ROWS: usize = 20;

/// The place of the header among the sample's lines. It should hold the name `expected`.
pub(super) fn find(sample: &Sample, expected: Option<&str>) -> Option<usize> {
    let lines = &sample.lines;
    let first_row = sample.first_row();
    let merit = |&at: &usize| {
        let line = &lines[at];
        let above = at.checked_sub(1).map(|above| &lines[above]);
        let names = different_names(line).min(sample.usual);
        let is_expected = |cell: &str| expected.is_some_and(|name| loose(name) == loose(cell));
        (
            names >= sample.least && numbers(line) == 0 && line.cells.iter().any(is_expected),
            !above.is_some_and(|above| is_candidate(sample, above) && is_units(line, above)),
            numbers(line) == 0,
            names.min(sample.least),
            line.cells.len() == sample.usual,
            !line.is_comment,
            names,
        )
    };
    let above = 0..first_row.unwrap_or(lines.len());
    let candidates = above.filter(|&at| is_candidate(sample, &lines[at]));
    // Of equals, the one nearest to the data is the header; in a table of text alone, the first.
    let best = match first_row {
        Some(_) => candidates.max_by_key(merit),
        None => candidates.rev().max_by_key(merit),
    };
    let names_all = |line: &Sampled| {
        let counts = [
            line.cells.len(),
            line.count(Look::Text),
            different_names(line),
        ];
        !line.is_comment && sample.usual > 1 && counts == [sample.usual; 3]
    };
    best.or_else(|| lines.iter().take(FALSE_ROWS).position(names_all))
        .or_else(|| first_row.filter(|&at| numbers_the_columns(sample, at)))
}

fn different_names(line: &Sampled) -> usize {
    let names = line.cells.iter().filter(|cell| !cell.is_empty());
    names.collect::<BTreeSet<_>>().len()
}

/// The values in a line, but for `No`, `On` and the like, which are names too.
fn numbers(line: &Sampled) -> usize {
    let flags = line.cells.iter().filter_map(number::flag).count();
    line.count(Look::Value) - flags
}

fn is_candidate(sample: &Sample, line: &Sampled) -> bool {
    let (names, numbers) = (line.count(Look::Text), numbers(line));
    let has_repeats = different_names(line) < line.cells.filled();
    let names_enough =
        numbers == 0 || (names > numbers && !has_repeats) || numbers_the_channels(line);
    let may_be_prose = line.is_comment || numbers > 0 || sample.separator == Separator::Space;
    // A header that is too short is kept, to be mended or refused: R writes one.
    let fits = line.cells.len() == sample.usual
        || (!may_be_prose && (names > 1 || sample.usual == 2 || line.cells.len() >= sample.least))
        || (line.cells.len() + 1 == sample.usual && line.line.text.starts_with('"'));
    names > 0
        && !is_ruler(line)
        && names_enough
        && fits
        && 2 * different_names(line) >= sample.least
}

/// Whether a line is like `time,400,410`, where channels are named by rising numbers.
fn numbers_the_channels(line: &Sampled) -> bool {
    let first = line.cells.get(0);
    let channels = line
        .cells
        .iter()
        .skip(1)
        .map(|cell| cell.parse::<f64>().ok());
    let channels: Option<Vec<_>> = channels.collect();
    (suggests_time(first) || suggests_index(first))
        && channels.is_some_and(|numbers| numbers.len() > 1 && numbers.is_sorted_by(|a, b| a < b))
}

/// Whether a line only underlines the header.
pub(super) fn is_ruler(line: &Sampled) -> bool {
    let is_stroke = |c: char| matches!(c, '-' | '=' | ':' | '+' | ' ');
    line.cells.iter().all(|cell| cell.chars().all(is_stroke))
}

/// Whether `line` gives units to the names of `header`, as `s,V,-,[rpm]` does.
pub(super) fn is_units(line: &Sampled, header: &Sampled) -> bool {
    let is_unit =
        |cell: &&str| *cell == "-" || cell.starts_with(['(', '[']) || number::is_unit(cell);
    let cells = || line.cells.iter().filter(|cell| !cell.is_empty());
    let names = header.cells.iter().filter(|cell| !cell.is_empty());
    line.count(Look::Value) == 0
        && line.count(Look::Text) > 0
        && cells().count() <= names.count()
        && 2 * cells().filter(is_unit).count() >= cells().count()
}

/// Whether a line is the `0,1,2` that pandas writes for columns with no names.
fn numbers_the_columns(sample: &Sample, at: usize) -> bool {
    let cells = &sample.lines[at].cells;
    let names: Vec<_> = cells.iter().skip_while(|cell| cell.is_empty()).collect();
    let counts_up = (0..).zip(&names).all(|(n, name)| *name == n.to_string());
    let is_decimal = |row: &Sampled| row.cells.iter().all(|cell| cell.contains('.'));
    let next = sample.lines.get(at + 1);
    counts_up && (names.len() > 3 || names.len() < cells.len() || next.is_some_and(is_decimal))
}

/// The name of each cell of a row.
pub(super) fn names(sample: &Sample, header: &Sampled) -> Result<Vec<String>> {
    let mut names: Vec<_> = header.cells.iter().map(str::to_owned).collect();
    if has_row_names(sample, header) {
        names.insert(0, String::new());
    } else if sample.separator == Separator::Tab && names.len() != sample.usual {
        names = realigned(sample, &names).unwrap_or(names);
    }
    // A terminal that stamps each line stamps the header too.
    if matches!(
        Moment::parse(&names[0]),
        Some(Moment::OfDay(_) | Moment::Dated(_))
    ) {
        names[0] = "time".to_owned();
    }
    ensure!(
        names.len() >= sample.least,
        "line {} (`{}`) looks like a header of {}, but the rows have values in {} cells. Name \
         every cell with --names A,B,..., or pass --header 0 if there is no header. If a comma is \
         both the decimal mark and the separator, save the file with semicolons",
        header.line.number,
        excerpt(&header.line.text),
        plural(names.len() as u64, "name"),
        sample.least,
    );
    // A separator at the end of each line opens no column.
    let is_unused = |column| sample.rows().all(|row| row.cells.get(column).is_empty());
    while names.len() > 1 && names[names.len() - 1].is_empty() && is_unused(names.len() - 1) {
        names.pop();
    }
    Ok(names)
}

/// The names over the columns that hold something, where extra tabs line them up for the eye.
fn realigned(sample: &Sample, names: &[String]) -> Option<Vec<String>> {
    let is_used = |column| sample.rows().any(|row| !row.cells.get(column).is_empty());
    let used: Vec<_> = (0..sample.usual).map(is_used).collect();
    let has_padding = names.contains(&String::new()) || used.contains(&false);
    let mut names = names.iter().filter(|name| !name.is_empty()).cloned();
    let name = |&is_used: &bool| {
        if is_used {
            names.next()
        } else {
            Some(String::new())
        }
    };
    let placed = used.iter().map(name).collect::<Option<_>>()?;
    (has_padding && names.next().is_none()).then_some(placed)
}

/// Whether rows that are one cell longer than `header` open with a row name, as R writes them.
fn has_row_names(sample: &Sample, header: &Sampled) -> bool {
    let rows = || {
        sample
            .rows()
            .filter(|row| row.line.number > header.line.number)
    };
    let column = |index| rows().map(move |row| row.cells.get(index));
    let width = header.cells.len();
    if width + 1 != sample.usual || column(width).all(str::is_empty) {
        return false;
    }
    // R quotes row names and not numbers.
    let is_quoted = |row: &Sampled| {
        let (text, name) = (&row.line.text, row.cells.get(0));
        text.starts_with('"')
            && text.matches('"').count() < 2 * sample.usual
            && (name.parse::<u64>().is_ok() || look(name) == Look::Text)
    };
    let counts_rows = column(0).zip(1..).all(|(cell, n)| cell.parse() == Ok(n));
    // Under a first name such as `time`, 1, 2, 3 may be that very column, unless the next rises.
    let expects_count = suggests_time(header.cells.get(0)) || suggests_index(header.cells.get(0));
    let second = column(1).map(|cell| cell.replace(',', ".").parse::<f64>().ok());
    let second: Vec<_> = second.collect();
    let second_rises = second.len() > 2 && second.is_sorted() && second.first() < second.last();
    let all_differ = column(0).collect::<BTreeSet<_>>().len() == rows().count();
    all_differ && (rows().all(is_quoted) || (counts_rows && (!expects_count || second_rises)))
}
