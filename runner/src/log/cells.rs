//! From lines to cells.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

use super::args::Separator;
use super::moment::Moment;
use super::number::{self, Affixes, inside};

/// The cells of one row, trimmed and unquoted.
#[derive(Clone, Debug, Default)]
pub(super) struct Cells {
    text: String,
    ranges: Vec<Range<usize>>,
    /// Whether the first is a time that only a space parts from the second.
    pub is_stamped: bool,
}

impl Cells {
    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    /// The cell at `index`, empty past the end of the row.
    pub fn get(&self, index: usize) -> &str {
        let range = self.ranges.get(index);
        range.map_or("", |range| &self.text[range.clone()])
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The number of cells up to the last that is not empty.
    pub fn filled(&self) -> usize {
        let last = self.ranges.iter().rposition(|range| !range.is_empty());
        last.map_or(0, |last| last + 1)
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.ranges.clear();
    }

    /// Puts the cell at `order[i]` in place `i`.
    pub fn reorder(&mut self, order: &[usize]) {
        let range = |&index: &usize| self.ranges.get(index).cloned().unwrap_or_default();
        self.ranges = order.iter().map(range).collect();
    }

    /// Adds a word of a line that spaces separate. `Time (s)` and `x: 1.5` are one cell each.
    fn push_word(&mut self, word: &str) {
        let is_unit = word.starts_with(['(', '[']) && !word.contains(|c: char| c.is_ascii_digit());
        let goes_on = |last: &str| {
            last.starts_with(char::is_alphabetic)
                && (is_unit || word == "=" || last.ends_with([':', '=']))
        };
        match self.ranges.last_mut() {
            Some(last) if goes_on(&self.text[last.clone()]) => {
                self.text.extend([" ", word]);
                last.end = self.text.len();
            }
            _ => self.push(word),
        }
    }

    /// Adds the cells of a line with no quotes. Most of the time spent on a large log is spent here.
    fn push_all(&mut self, line: &str, separator: u8) {
        let mut start = 0;
        for end in memchr::memchr_iter(separator, line.as_bytes()).chain([line.len()]) {
            self.push(&line[start..end]);
            start = end + 1;
        }
    }

    pub fn push(&mut self, cell: &str) {
        let start = self.text.len();
        self.text.push_str(trim(cell));
        self.ranges.push(start..self.text.len());
    }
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

/// Strips spaces, control characters, and the byte-order mark that joined files leave inside.
pub(super) fn trim(text: &str) -> &str {
    if let [b'!'..=b'~', .., b'!'..=b'~'] = text.as_bytes() {
        return text;
    }
    text.trim_matches(|c: char| c <= ' ' || c.is_whitespace() || c == '\u{feff}')
}

/// Takes off the time that a serial terminal puts before a line: `12:00:01.250 -> ` or
/// `[2024-01-31 12:00:01] `.
pub(super) fn split_stamp(line: &str) -> (Option<&str>, &str) {
    let parts = match line.as_bytes() {
        [b'[', ..] => line[1..].split_once("] "),
        [_, _, b':', ..] => line.split_once(" -> ").or(line.split_once(" > ")),
        _ => None,
    };
    let is_stamp = |&(stamp, rest): &(&str, &str)| {
        stamp.contains(':')
            && Moment::parse(stamp).is_some()
            && !rest.starts_with([',', ';', '|', '\t'])
    };
    match parts.filter(is_stamp) {
        Some((_, rest)) if trim(rest).is_empty() => (None, rest),
        Some((stamp, rest)) => (Some(stamp), rest),
        None => (None, line),
    }
}

/// The time at the start of `text` and what follows it, if a space parts them.
pub(super) fn split_bare_stamp(text: &str) -> Option<(&str, &str)> {
    let colon = text.find(':')?;
    let spaces = text[colon..].match_indices(' ').take(3);
    let ends = spaces.map(|(at, _)| colon + at);
    let is_stamp = |&end: &usize| Moment::parse(&text[..end]).is_some();
    let (stamp, rest) = text.split_at(ends.filter(is_stamp).last()?);
    (!trim(rest).is_empty() && Moment::parse(text).is_none()).then_some((stamp, rest))
}

/// Takes the brackets off a printed tuple or list.
fn unbracketed(line: &str) -> &str {
    let cells = inside(trim(line), '(', ')').or_else(|| inside(trim(line), '[', ']'));
    let is_list = |cells: &&str| cells.contains(", ") && !cells.contains(['(', '[']);
    cells.filter(is_list).unwrap_or(line)
}

/// What stands in the quotes around a whole line, as a spreadsheet saves a row that it did not split.
fn unwrapped(line: &str) -> Option<&str> {
    let text = inside(trim(line).trim_end_matches([',', ';']), '"', '"')?;
    text.split("\"\"")
        .all(|part| !part.contains('"'))
        .then_some(text)
}

/// Whether most of `lines` are such rows. One column of `"1,5"` is not.
pub(super) fn is_wrapped<'a>(
    lines: impl Iterator<Item = &'a str> + Clone,
    separator: Separator,
) -> bool {
    let mut rows = lines.clone().filter_map(unwrapped);
    separator != Separator::Space
        && 2 * rows.clone().count() > lines.filter(|line| !line.is_empty()).count()
        && rows.any(|row| row.contains(char::from(separator.byte())) && !number::is_number(row))
}

/// Splits lines into cells. It works a line at a time, so that a stray quote spoils only its own.
#[derive(Default)]
pub(super) struct Splitter {
    separator: Separator,
    is_wrapped: bool,
    quoted: csv_core::Reader,
}

impl Splitter {
    pub fn new(separator: Separator, is_wrapped: bool) -> Self {
        let quoted = ReaderBuilder::new()
            .delimiter(separator.byte())
            .terminator(Terminator::Any(b'\r'))
            .build();
        Self {
            separator,
            is_wrapped,
            quoted,
        }
    }

    /// Fills `cells`. If a quote is left open, quotes are taken as text.
    pub fn split(&mut self, line: &str, cells: &mut Cells) {
        let row = self.is_wrapped.then(|| unwrapped(line)).flatten();
        let row = row.map(|row| row.replace("\"\"", "\""));
        let (mut stamp, mut line) = split_stamp(row.as_deref().unwrap_or(line));
        let end = memchr::memchr(self.separator.byte(), line.as_bytes());
        let first = end.filter(|_| stamp.is_none()).map(|end| &line[..end]);
        let bare = first.and_then(split_bare_stamp);
        if let Some((time, _)) = bare {
            (stamp, line) = (Some(time), &line[time.len()..]);
        }
        cells.is_stamped = bare.is_some();
        let line = unbracketed(line);
        let start = |cells: &mut Cells| {
            cells.clear();
            stamp.into_iter().for_each(|stamp| cells.push(stamp));
        };
        start(cells);
        if line.contains('"') && self.split_quoted(line, cells) {
            return;
        }
        start(cells);
        match self.separator {
            Separator::Space => line
                .split_ascii_whitespace()
                .for_each(|word| cells.push_word(word)),
            other => cells.push_all(line, other.byte()),
        }
    }

    fn split_quoted(&mut self, line: &str, cells: &mut Cells) -> bool {
        self.quoted.reset();
        let line = match self.separator {
            Separator::Space => trim(line).replace('\t', " ") + "\r",
            _ => format!("{line}\r"),
        };
        let mut rest = line.as_bytes();
        let mut cell = vec![0; rest.len()];
        loop {
            // CSV proper does not let a space stand before an opening quote, but people do.
            while let [b' ', after @ ..] = rest {
                rest = after;
            }
            let (result, read, written) = self.quoted.read_field(rest, &mut cell);
            let ReadFieldResult::Field { record_end } = result else {
                return false;
            };
            cells.push(&String::from_utf8_lossy(&cell[..written]));
            if record_end {
                return true;
            }
            rest = &rest[read..];
        }
    }
}
