//! A cursor over the data rows of one file, and the numbers in their cells.

mod framed;
mod sift;

use std::collections::BTreeSet;
use std::ops::Range;
use std::str::FromStr;

use anyhow::{Result, anyhow, bail, ensure};
use indexmap::IndexSet;

pub(super) use self::framed::Place;
use super::MAX_SERIES;
use super::args::{Format, Separator, split_word};
use super::cells::{Cells, Splitter};
use super::columns::Form;
use super::cursor::Cursor;
use super::gather::{Gather, Named, Records};
use super::layout::Layout;
use super::lines::{Lines, SAMPLE_LINES};
use super::names::fold;
use super::number::{self, Affixes, Mark, NoNumber, Numbers};
use super::tally::{Count, Counts, Kind, excerpt};

/// A cursor over the data rows of one file.
#[derive(Default)]
pub(super) struct Table {
    pub file: String,
    pub layout: Layout,
    pub numbers: Numbers,
    /// The present data row and its line, both from 1.
    pub row: u64,
    pub line: u64,
    /// The rows of a file that is read from its end.
    pub reversed_rows: Option<u64>,
    /// Whether the present row has cells. A damaged one has none.
    pub is_whole: bool,
    /// Whether the file's heading came again before the present row.
    pub restarts: bool,
    /// The column that tells devices or episodes apart. Without one, the file is one series.
    pub series_column: Option<usize>,
    /// The series, numbered as they first appear.
    pub series_names: IndexSet<String>,
    /// That of the present row or, if it names none, of the row before.
    pub series: usize,
    cells: Cells,
    /// Whether the file stops in the present row, with no line end.
    is_open: bool,
    lines: Lines,
    splitter: Splitter,
    /// Where the rows come from, unless each line is one.
    pub gather: Option<Gather>,
    /// Where they come from, if that is a frame.
    pub cursor: Option<Cursor>,
    /// The user's codes for a missing value: the column if it is only one, the text and its number.
    missing: Vec<(Option<usize>, String, Option<f64>)>,
    /// The user's words for numbers, likewise.
    words: Vec<(Option<usize>, String, f32)>,
    /// The lines above the first row, which a device prints again when it restarts.
    heading: BTreeSet<String>,
    /// Where each column now is, after a header in another order.
    order: Option<Vec<usize>>,
    /// The lines of a run of bare separators, and those of a dropout that are yet to be given.
    empty_run: Range<u64>,
    dropout: Range<u64>,
    /// The length of the shortest last cell so far.
    shortest_end: usize,
    counts: Counts,
}

impl Table {
    /// Stands before the first row of `lines`.
    pub fn new(file: &str, lines: Lines, layout: Layout, format: &Format) -> Self {
        if layout.form != Form::Table {
            let records = Named::new(lines, layout.form, layout.pattern.clone());
            return Self::gathered(file, records, layout, format);
        }
        let mut table = Self::empty(file, layout, format);
        (table.lines, table.splitter) = (
            lines,
            Splitter::new(table.layout.separator, table.layout.is_wrapped),
        );
        table.learn_decimal_mark();
        table
    }

    /// Stands before the first row that `records` make.
    pub fn gathered(file: &str, records: impl Records, layout: Layout, format: &Format) -> Self {
        Self {
            gather: Some(Gather::new(records, &layout.names)),
            ..Self::empty(file, layout, format)
        }
    }

    fn empty(file: &str, layout: Layout, format: &Format) -> Self {
        let by_custom = (layout.separator == Separator::Semicolon).then_some(Mark::Comma);
        let place =
            |name: Option<&str>| name.map_or(Some(None), |it| layout.names.meant(it).map(Some));
        let code = |(name, code)| Some((place(name)?, str::to_owned(code), number::plain(code)));
        let word = |(name, word, number)| Some((place(name)?, str::to_owned(word), number));
        let codes = format.missing_codes().into_iter();
        Self {
            file: file.to_owned(),
            numbers: Numbers::new(format.decimal, format.likely_decimal.or(by_custom)),
            missing: codes.filter_map(code).collect(),
            words: format
                .words
                .iter()
                .filter_map(|it| word(split_word(it)?))
                .collect(),
            shortest_end: usize::MAX,
            layout,
            ..Self::default()
        }
    }

    /// Reads the numbers of the lines ahead, for what they show of the decimal mark.
    fn learn_decimal_mark(&mut self) {
        let (columns, ahead) = (
            self.layout.names.len(),
            std::mem::take(&mut self.lines.ahead),
        );
        let (mut has_hundreds, mut has_marks) = (vec![false; columns], vec![false; columns]);
        let start = ahead.partition_point(|line| line.number < self.layout.start);
        for line in ahead.range(start..).take(SAMPLE_LINES) {
            self.splitter.split(&line.text, &mut self.cells);
            for column in 0..columns {
                if self.layout.valued[column]
                    && self.cells.len() >= self.layout.least
                    && self.number::<f64>(column).is_ok()
                {
                    let cell = self.cell(column).trim_start_matches('-');
                    has_hundreds[column] |= cell.len() == 3 && cell.parse::<u16>().is_ok();
                    has_marks[column] |= cell.contains(['.', ',']);
                }
            }
        }
        self.lines.ahead = ahead;
        // `1.024` among `1.500` is a fraction, but among `980` it may well be a thousand.
        let is_mixed = (0..columns).any(|column| has_hundreds[column] && has_marks[column]);
        self.numbers.is_doubtful = is_mixed && self.layout.separator != Separator::Comma;
    }

    /// Moves to the next data row and its series, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let has_row = match &mut self.gather {
            Some(gather) => {
                let line = gather.next(&mut self.cells)?;
                (self.line, self.is_whole) = (line.unwrap_or(self.line), true);
                self.row += u64::from(line.is_some());
                line.is_some()
            }
            None => match &mut self.cursor {
                Some(cursor) => {
                    let has_row = cursor.advance(self.reversed_rows.is_some());
                    self.row += u64::from(has_row);
                    self.line = self.row;
                    has_row
                }
                None => self.sift()?,
            },
        };
        if let Some(column) = self.series_column.filter(|_| has_row && self.is_usable()) {
            let name = fold(cell(&self.cursor, &self.cells, column));
            let known = self.series_names.get_index_of(&*name);
            self.series = known.unwrap_or_else(|| self.series_names.insert_full(name.into()).0);
            ensure!(
                self.series < MAX_SERIES,
                "--series: there are more than the limit of {MAX_SERIES} series"
            );
        }
        Ok(has_row)
    }

    /// Whether the present row is whole, and says which series it is of.
    pub fn is_usable(&self) -> bool {
        let is_named = |column| !self.cell(column).is_empty();
        self.is_whole && self.series_column.is_none_or(is_named)
    }

    /// The present row's cell in `column`.
    pub fn cell(&self, column: usize) -> &str {
        cell(&self.cursor, &self.cells, column)
    }

    /// Whether the file stops in this cell, so that it may be only the start of one.
    pub fn may_be_cut(&self, column: usize) -> bool {
        self.is_open && column + 1 == self.cells.len()
    }

    /// The number in `column`, without its label and in the column's unit.
    pub fn number<T: FromStr>(&mut self, column: usize) -> Result<T, NoNumber> {
        Ok(self.convert(column)?.0)
    }

    /// The same, and whether it was written in another unit.
    fn convert<T: FromStr>(&mut self, column: usize) -> Result<(T, bool), NoNumber> {
        let (cell, usual) = (
            cell(&self.cursor, &self.cells, column),
            &mut self.layout.affixes[column],
        );
        let bare = usual.as_ref().map_or(cell, |usual| usual.strip(cell));
        match self.numbers.read(bare) {
            Err(NoNumber::Text) if usual.is_some() || self.gather.is_some() => {}
            other => return other.map(|number| (number, false)),
        }
        let own = Affixes::of(cell).ok_or(NoNumber::Text)?;
        let power = own.scale(usual.get_or_insert_with(|| own.clone()));
        let power = power.ok_or(NoNumber::Text)?;
        // Moving the point in the text keeps 1.95 kW exactly 1950 W.
        let number: f64 = self.numbers.read(own.strip(cell))?;
        let moved = format!("{number}e{power}").parse();
        Ok((moved.map_err(|_| NoNumber::Text)?, power != 0))
    }

    /// The finite reading in `column`, where a flag is 1 or 0.
    pub fn reading(&mut self, column: usize) -> Result<f32, NoNumber> {
        for (only, word, number) in &self.words {
            if only.is_none_or(|it| it == column) && word.eq_ignore_ascii_case(self.cell(column)) {
                return Ok(*number);
            }
        }
        let plain = self
            .cursor
            .as_ref()
            .and_then(|cursor| cursor.reading(column));
        match plain.map_or_else(|| self.convert::<f32>(column), |value| Ok((value, false))) {
            Ok((value, is_converted)) if value.is_finite() && !self.is_code(column, value) => {
                if is_converted {
                    self.count_cell(Kind::OtherUnit, column);
                }
                Ok(value)
            }
            Ok(_) => Err(NoNumber::Missing),
            Err(NoNumber::Text) if self.is_missing_code(column) => Err(NoNumber::Missing),
            Err(text @ NoNumber::Text) => {
                number::flag(self.cell(column)).map(f32::from).ok_or(text)
            }
            Err(other) => Err(other),
        }
    }

    fn codes(&self, column: usize) -> impl Iterator<Item = (&str, Option<f64>)> {
        let codes = self.missing.iter();
        let codes = codes.filter(move |code| code.0.is_none_or(|only| only == column));
        codes.map(|(_, text, number)| (text.as_str(), *number))
    }

    /// Large codes are compared as `f64`, since their neighbours round to the same `f32`.
    fn is_code(&mut self, column: usize, value: f32) -> bool {
        let is_near = |code: &f64| *code as f32 == value;
        let near = self.codes(column).filter_map(|code| code.1).find(is_near);
        near.is_some_and(|code| value.abs() > 1e30 || self.number(column) == Ok(code))
    }

    /// Whether the cell in `column` reads one of the user's codes for a missing value.
    pub fn is_missing_code(&self, column: usize) -> bool {
        self.codes(column)
            .any(|(code, _)| code.eq_ignore_ascii_case(self.cell(column)))
    }

    /// Counts one case of `kind` in the present line.
    fn count(&mut self, kind: Kind, text: &str) {
        self.counts.add(kind, None, self.line, text);
    }

    /// Counts one case of `kind` in a cell of the present row.
    pub fn count_cell(&mut self, kind: Kind, column: usize) {
        let named = Some((column, self.layout.names.get(column)));
        self.counts.add(
            kind,
            named,
            self.line,
            cell(&self.cursor, &self.cells, column),
        );
    }

    pub fn counts(&self) -> Vec<Count> {
        let mut counts = self.gather.as_ref().map_or(Vec::new(), Gather::counts);
        counts.extend(self.counts.all());
        for count in &mut counts {
            count.file.clone_from(&self.file);
        }
        counts
    }

    /// An error about a cell of the present row.
    pub fn fault(&self, column: usize, problem: &str) -> anyhow::Error {
        anyhow!(
            "row {} (line {}), column `{}`: `{}` {problem}",
            self.row,
            self.line,
            excerpt(self.layout.names.get(column)),
            excerpt(self.cell(column))
        )
    }

    /// Refuses a cell whose decimal mark is open.
    pub fn refuse_ambiguous<T>(&self, column: usize) -> Result<T> {
        bail!(self.fault(
            column,
            "may have a decimal mark or a mark between thousands; say which mark is decimal with \
             --decimal comma or --decimal point"
        ))
    }
}

/// The present cell in `column`. It leaves the rest of a table free to change.
fn cell<'a>(cursor: &'a Option<Cursor>, cells: &'a Cells, column: usize) -> &'a str {
    match cursor {
        Some(cursor) => cursor.text(column),
        None => cells.get(column),
    }
}
