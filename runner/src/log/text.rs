//! From bytes to lines, and from lines to cells.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::ops::Range;

use anyhow::{Result, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::MAX_LINE_BYTES;
use super::args::Separator;
use super::moment::Moment;

/// One line of a file, without its line end.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub text: String,
    /// From 1.
    pub number: u64,
    /// Whether a line end followed. Only a file's last line can lack one.
    pub ended: bool,
}

/// The lines of a stream, each given as soon as it has arrived.
pub(super) struct Lines {
    input: BufReader<Box<dyn Read>>,
    /// Lines read ahead, which `next` gives first.
    pub ahead: VecDeque<Line>,
    count: u64,
    after_return: bool,
}

impl Lines {
    pub fn new(input: impl Read + 'static, encoding: Option<&str>) -> Self {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding.and_then(|label| Encoding::for_label(label.as_bytes())))
            .bom_override(true)
            .build(input);
        Self {
            input: BufReader::with_capacity(1 << 16, Box::new(decoded)),
            ahead: VecDeque::new(),
            count: 0,
            after_return: false,
        }
    }

    pub fn next(&mut self) -> Result<Option<Line>> {
        match self.ahead.pop_front() {
            Some(line) => Ok(Some(line)),
            None => self.read(),
        }
    }

    /// Adds a line to `ahead`, unless the stream has ended.
    pub fn read_ahead(&mut self) -> Result<bool> {
        let line = self.read()?;
        let more = line.is_some();
        self.ahead.extend(line);
        Ok(more)
    }

    /// `BufRead::lines` would know no lone carriage return, and no limit.
    fn read(&mut self) -> Result<Option<Line>> {
        let mut bytes = Vec::new();
        let ended = loop {
            let buffer = match self.input.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                other => other?,
            };
            let Some(&first) = buffer.first() else {
                break false;
            };
            if std::mem::take(&mut self.after_return) && first == b'\n' {
                self.input.consume(1);
                continue;
            }
            let stop = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let length = stop.unwrap_or(buffer.len());
            let stop = stop.map(|at| buffer[at]);
            bytes.extend_from_slice(&buffer[..length]);
            self.input.consume(length + usize::from(stop.is_some()));
            ensure!(
                bytes.len() <= MAX_LINE_BYTES,
                "line {} is longer than the limit of {MAX_LINE_BYTES} bytes; is this a CSV log?",
                self.count + 1
            );
            match stop {
                // A card that lost power leaves megabytes of zeros. One marks the place.
                Some(0) if bytes.last() != Some(&0) => bytes.push(0),
                Some(0) | None => {}
                Some(end) => {
                    self.after_return = end == b'\r';
                    break true;
                }
            }
        };
        if !ended && bytes.is_empty() {
            return Ok(None);
        }
        self.count += 1;
        let mut text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        if text.contains('\x1b') {
            text = anstream::adapter::strip_str(&text).to_string();
        }
        Ok(Some(Line {
            text,
            number: self.count,
            ended,
        }))
    }
}

/// The cells of one row, trimmed and unquoted.
#[derive(Clone, Debug, Default)]
pub(super) struct Cells {
    text: String,
    ranges: Vec<Range<usize>>,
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

    /// Adds a word of a line that spaces separate. The `(s)` of `Time (s)` joins its name.
    fn push_word(&mut self, word: &str) {
        let is_unit = word.starts_with(['(', '[']) && !word.contains(|c: char| c.is_ascii_digit());
        match self.ranges.last_mut() {
            Some(last) if is_unit && self.text[last.clone()].starts_with(char::is_alphabetic) => {
                self.text.extend([" ", word]);
                last.end = self.text.len();
            }
            _ => self.push(word),
        }
    }

    fn push(&mut self, cell: &str) {
        let start = self.text.len();
        self.text.push_str(trim(cell));
        self.ranges.push(start..self.text.len());
    }
}

/// Strips spaces, control characters, and the byte-order mark that joined files leave inside.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c <= ' ' || c.is_whitespace() || c == '\u{feff}')
}

/// Takes off the time that a serial terminal puts before a line: `12:00:01.250 -> ` or
/// `[2024-01-31 12:00:01] `.
fn split_stamp(line: &str) -> (Option<&str>, &str) {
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

/// Takes the brackets off a printed tuple or list.
fn unbracketed(line: &str) -> &str {
    let inside = |open, close| trim(line).strip_prefix(open)?.strip_suffix(close);
    let inside = inside('(', ')').or_else(|| inside('[', ']'));
    inside
        .filter(|cells| cells.contains(", ") && !cells.contains(['(', '[']))
        .unwrap_or(line)
}

/// Splits lines into cells. It works a line at a time, so that a stray quote spoils only its own.
pub(super) struct Splitter {
    separator: Separator,
    quoted: csv_core::Reader,
}

impl Splitter {
    pub fn new(separator: Separator) -> Self {
        let quoted = ReaderBuilder::new()
            .delimiter(separator.byte())
            .terminator(Terminator::Any(b'\r'))
            .build();
        Self { separator, quoted }
    }

    /// Fills `cells`. If a quote is left open, quotes are taken as text and this returns false.
    pub fn split(&mut self, line: &str, cells: &mut Cells) -> bool {
        let (stamp, line) = split_stamp(line);
        let line = unbracketed(line);
        let start = |cells: &mut Cells| {
            cells.clear();
            stamp.into_iter().for_each(|stamp| cells.push(stamp));
        };
        start(cells);
        let has_quotes = line.contains('"');
        if has_quotes && self.split_quoted(line, cells) {
            return true;
        }
        start(cells);
        match self.separator {
            Separator::Space => line
                .split_ascii_whitespace()
                .for_each(|word| cells.push_word(word)),
            other => line
                .split([other.byte().into()])
                .for_each(|c| cells.push(c)),
        }
        !has_quotes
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
