//! Which of a file's first lines is the header, and what it calls each cell.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::sample::{Sample, Sampled};
use crate::log::args::Separator;
use crate::log::cells::{Look, look};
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
    let above = first_row.unwrap_or(lines.len());
    let names_all = |line: &Sampled| {
        numbers(line) == 0 && different_names(line) >= sample.least && is_candidate(sample, line)
    };
    let is_expected = |cell: &str| expected.is_some_and(|name| loose(name) == loose(cell));
    let has_expected = |line: &Sampled| names_all(line) && line.cells.iter().any(is_expected);
    let indent = sample.indent();
    let merit = |&at: &usize| {
        let line = &lines[at];
        let names = different_names(line).min(sample.usual);
        let annotates =
            |above: &Sampled| is_candidate(sample, above) && annotates(sample, line, above);
        (
            has_expected(line),
            is_set_in(line, indent)
                && !lines[..at].last().is_some_and(|it| is_units(line, it))
                && different_names(line) + indent >= sample.least,
            !lines[..at].last().is_some_and(annotates),
            numbers(line) == 0,
            names.min(sample.least),
            line.cells.len() == sample.usual,
            !line.is_comment,
            names,
        )
    };
    let is_late = |line: &Sampled| {
        !line.is_comment && sample.usual > 1 && names_all(line) && line.cells.len() == sample.usual
    };
    let late = (above..lines.len()).take(FALSE_ROWS);
    let mut late = late.filter(|&at| is_late(&lines[at]));
    let candidates = (0..above).filter(|&at| is_candidate(sample, &lines[at]));
    // Of equals, the one nearest to the data is the header; in a table of text alone, the first.
    let best = match first_row {
        Some(_) => candidates.max_by_key(merit),
        None => candidates.rev().max_by_key(merit),
    };
    best.filter(|&at| has_expected(&lines[at]))
        .or_else(|| late.clone().find(|&at| has_expected(&lines[at])))
        .or(best)
        .or_else(|| late.find(|&at| lines[at].count(Look::Text) == sample.usual))
        .or_else(|| first_row.filter(|&at| numbers_the_columns(sample, at)))
}

/// Whether `line` starts in the same column as rows that are set in by `indent`. A cycler heads its
/// cycles and steps further to the left.
fn is_set_in(line: &Sampled, indent: usize) -> bool {
    indent > 0 && line.cells.iter().position(|cell| !cell.is_empty()) == Some(indent)
}

/// Whether `line` says more about the names of `above`, and so is not the header itself. Over two
/// columns, the line above may well be a title with a comma in it.
fn annotates(sample: &Sample, line: &Sampled, above: &Sampled) -> bool {
    let is_full =
        |line: &Sampled| line.cells.len() == sample.usual && numbers(line) == 0 && !line.is_comment;
    let is_under_names =
        sample.least > 2 && is_full(above) && different_names(above) >= different_names(line);
    is_units(line, above) || (is_under_names && above.line.number + 1 == line.line.number)
}

/// The lines under the header at `at` that still belong to it: units, remarks and rulers.
pub(super) fn under<'a>(sample: &'a Sample, at: usize) -> &'a [Sampled<'a>] {
    let (header, rest) = (&sample.lines[at], &sample.lines[at + 1..]);
    // A row whose sensors all say `ERR` is data.
    let is_remark = |line: &Sampled| {
        line.count(Look::Value) == 0 && line.count(Look::Text) > 1 && different_names(line) > 1
    };
    let belongs = |line: &&Sampled| {
        is_ruler(line)
            || (sample.valued.contains(&true) && (is_units(line, header) || is_remark(line)))
    };
    &rest[..rest.iter().take_while(belongs).count()]
}

fn different_names(line: &Sampled) -> usize {
    let names = line.cells.iter().filter(|cell| !cell.is_empty());
    names.unique().count()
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
    // A header that is too short is kept, to be mended or refused.
    let fits = line.cells.len() == sample.usual
        || (!may_be_prose && (names > 1 || sample.usual == 2 || line.cells.len() >= sample.least))
        || unnamed_cell(sample, line).is_some();
    let named = line.cells.iter().filter(|cell| !cell.is_empty()).count();
    let is_varied = different_names(line) > 1 || sample.least <= 2;
    names > 0 && !is_ruler(line) && names_enough && is_varied && 2 * named >= sample.least && fits
}

/// Whether a line is like `time,400,410`, where channels are named by rising numbers.
fn numbers_the_channels(line: &Sampled) -> bool {
    let first = line.cells.get(0);
    let channels = line.cells.iter().skip(1).map(|cell| cell.parse().ok());
    let channels: Option<Vec<f64>> = channels.collect();
    (suggests_time(first) || suggests_index(first))
        && channels.is_some_and(|numbers| numbers.len() > 1 && numbers.is_sorted_by(|a, b| a < b))
}

/// Whether a line only underlines the header.
fn is_ruler(line: &Sampled) -> bool {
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
    if let Some(place) = unnamed_cell(sample, header) {
        names.insert(place, String::new());
    } else if sample.separator == Separator::Tab && names.len() != sample.usual {
        names = realigned(sample, &names).unwrap_or(names);
    }
    // A terminal that stamps each line stamps the header too.
    if let Some(Moment::OfDay(_) | Moment::Dated(_)) = Moment::parse(&names[0]) {
        names[0] = "time".to_owned();
    }
    ensure!(
        names.len() >= sample.least,
        "line {} (`{}`) looks like a header of {}, but the rows have values in {} cells. Name \
         every cell with --names A,B,..., or pass --header 0 if there is no header. If a comma is \
         both the decimal mark and the separator, save the file with semicolons, or for a single \
         column pass --separator semicolon",
        header.line.number,
        excerpt(&header.line.text),
        plural(names.len() as u64, "name"),
        sample.least,
    );
    // A separator at the end of each line opens no column.
    while names.len() > 1 && names[names.len() - 1].is_empty() && !sample.is_used(names.len() - 1) {
        names.pop();
    }
    Ok(names)
}

/// The `names` of `header`, where they repeat or are empty, joined with those of the line beside
/// it: `Battery` over `Voltage` gives `Battery.Voltage`. An empty name above is that on its left.
pub(super) fn stack(sample: &Sample, header: &Sampled, names: Vec<String>) -> Vec<String> {
    let is_part = |other: &&Sampled| {
        let (one, two) = (header.line.number, other.line.number);
        (one.abs_diff(two) == 1 && other.cells.len() == names.len() && !other.is_comment)
            && (numbers(other) == 0 && different_names(other) > 1 && sample.valued.contains(&true))
            && !(is_ruler(other) || is_units(other, header))
    };
    let is_clear =
        |names: &[String]| names.iter().all_unique() && !names[1..].contains(&String::new());
    let is_group = |other: &Sampled| {
        other.line.number < header.line.number
            && !other.cells.iter().filter(|it| !it.is_empty()).all_unique()
    };
    let other = sample
        .lines
        .iter()
        .rfind(is_part)
        .filter(|other| is_group(other) || !is_clear(&names));
    let Some(other) = other.filter(|_| !is_set_in(header, sample.indent())) else {
        return names;
    };
    let rows = [header, other]
        .into_iter()
        .sorted_by_key(|row| row.line.number)
        .collect_vec();
    let mut group = "";
    let join = |(above, name)| {
        group = if str::is_empty(above) { group } else { above };
        [group, name]
            .iter()
            .filter(|part| !part.is_empty())
            .join(".")
    };
    let joined = rows[0]
        .cells
        .iter()
        .zip(rows[1].cells.iter())
        .map(join)
        .collect_vec();
    if is_clear(&joined) { joined } else { names }
}

/// The names over the columns that hold something, where extra tabs line them up for the eye.
fn realigned(sample: &Sample, names: &[String]) -> Option<Vec<String>> {
    let used = (0..sample.usual).map(|at| sample.is_used(at)).collect_vec();
    let has_padding = names.contains(&String::new()) || used.contains(&false);
    let mut names = names.iter().filter(|name| !name.is_empty()).cloned();
    let name = |&is_used: &bool| match is_used {
        true => names.next(),
        false => Some(String::new()),
    };
    let placed = used.iter().map(name).collect::<Option<_>>()?;
    (has_padding && names.next().is_none()).then_some(placed)
}

/// The cell that a header with one name too few leaves out, if the rows show which.
fn unnamed_cell(sample: &Sample, header: &Sampled) -> Option<usize> {
    if header.cells.len() + 1 != sample.usual || header.is_comment {
        return None;
    }
    let is_below = |row: &&Sampled| row.line.number > header.line.number;
    let rows: Vec<_> = sample.rows().filter(is_below).take(FALSE_ROWS).collect();
    let cells = &rows.first()?.cells;
    let mut pairs = cells.iter().map(Moment::parse).tuple_windows();
    let split_time = pairs.position(|(date, time)| {
        matches!(date, Some(Moment::Dated(_)))
            && matches!(time, Some(Moment::OfDay(_) | Moment::Sixtieths(_)))
    });
    let split_time = split_time.filter(|_| sample.separator == Separator::Space);
    split_time.or_else(|| (cells.is_stamped || has_row_names(sample, header, &rows)).then_some(0))
}

/// Whether `rows`, one cell longer than `header`, open with a row name as R writes them. The extra
/// cell may also be junk at their end.
fn has_row_names(sample: &Sample, header: &Sampled, rows: &[&Sampled]) -> bool {
    let column = |index| rows.iter().map(move |row| row.cells.get(index));
    let last = header.cells.len();
    if column(last).all(str::is_empty) && header.cells.filled() == last {
        return false;
    }
    // R quotes row names and not numbers.
    let is_quoted = |row: &&Sampled| {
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
    let ends_in_text = column(last).any(|cell| look(cell) == Look::Text);
    let ends_in_junk =
        ends_in_text && (expects_count || (rows.len() > 1 && column(last).all_equal()));
    let is_counted = counts_rows && !ends_in_junk && (!expects_count || second_rises);
    column(0).all_unique() && (rows.iter().all(is_quoted) || is_counted)
}
