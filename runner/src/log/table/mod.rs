//! A cursor over the data rows of one file, and the numbers in their cells.

mod sift;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, bail};

use super::args::{Format, Separator};
use super::cells::{Cells, Splitter};
use super::layout::Layout;
use super::lines::Lines;
use super::number::{self, Mark, NoNumber, Numbers};
use super::tally::{Count, Kind, excerpt};

/// The most lines, and about the most bytes, that the layout is found from.
const SAMPLE_LINES: usize = 1000;
const SAMPLE_BYTES: usize = 1 << 20;

/// A cursor over the data rows of one file.
pub(super) struct Table {
    pub file: String,
    pub layout: Layout,
    pub numbers: Numbers,
    /// The present data row and its line, both from 1.
    pub row: u64,
    pub line: u64,
    /// Whether the present row has cells. A damaged one has none.
    pub is_whole: bool,
    /// Whether the file's heading came again before the present row.
    pub restarts: bool,
    cells: Cells,
    /// Whether a line end followed the present row.
    is_ended: bool,
    lines: Lines,
    splitter: Splitter,
    missing: Vec<(String, Option<f64>)>,
    /// The lines above the first row, which a device prints again when it restarts.
    heading: BTreeSet<String>,
    /// Where each column now is, after a header in another order.
    order: Option<Vec<usize>>,
    /// The lines of a run of bare separators: the first, and how many are yet to be given.
    empty_run: (u64, u64),
    in_dropout: bool,
    /// The length of the shortest last cell so far.
    shortest_end: usize,
    counts: BTreeMap<(Kind, Option<usize>), Count>,
}

/// Reads one more line of the sample, unless it is full or the file has ended.
pub(super) fn grow_sample(lines: &mut Lines) -> Result<bool> {
    let bytes: usize = lines.ahead.iter().map(|line| line.text.len()).sum();
    let count = lines.ahead.len();
    let is_full = count >= SAMPLE_LINES || (bytes >= SAMPLE_BYTES && count >= 20);
    Ok(!is_full && lines.read_ahead()?)
}

/// The layout of the lines read ahead.
pub(super) fn layout_of(lines: &Lines, format: &Format) -> Result<Layout> {
    Layout::find(&lines.ahead.iter().collect::<Vec<_>>(), format)
}

impl Table {
    /// Finds the layout of `lines` and stands before their first row.
    pub fn open(file: &str, mut lines: Lines, format: &Format) -> Result<Self> {
        while grow_sample(&mut lines)? {}
        let layout = layout_of(&lines, format)?;
        Ok(Self::new(file, lines, layout, format, None))
    }

    /// `likely` is the decimal mark to assume while the file shows none.
    pub fn new(
        file: &str,
        lines: Lines,
        layout: Layout,
        format: &Format,
        likely: Option<Mark>,
    ) -> Self {
        let by_custom = (layout.separator == Separator::Semicolon).then_some(Mark::Comma);
        let number = |text: &str| Numbers::new(None, Some(Mark::Comma)).read(text).ok();
        // `NA,-999` is two codes, and `-999,9` is one.
        let codes = format.missing.iter().flat_map(|text| match number(text) {
            Some(_) => vec![text.as_str()],
            None => text.split(',').map(str::trim).collect(),
        });
        let mut table = Self {
            file: file.to_owned(),
            numbers: Numbers::new(format.decimal, likely.or(by_custom)),
            row: 0,
            line: 0,
            is_whole: false,
            restarts: false,
            is_ended: true,
            cells: Cells::default(),
            splitter: Splitter::new(layout.separator),
            missing: codes.map(|code| (code.to_owned(), number(code))).collect(),
            heading: BTreeSet::new(),
            order: None,
            empty_run: (0, 0),
            in_dropout: false,
            shortest_end: usize::MAX,
            counts: BTreeMap::new(),
            lines,
            layout,
        };
        table.learn_decimal_mark();
        table
    }

    /// Reads the numbers of the lines ahead, for what they show of the decimal mark.
    fn learn_decimal_mark(&mut self) {
        let columns = self.layout.names.len();
        let (mut has_hundreds, mut has_marks) = (vec![false; columns], vec![false; columns]);
        let first = self
            .lines
            .ahead
            .partition_point(|line| line.number < self.layout.start);
        for at in first..self.lines.ahead.len() {
            self.splitter
                .split(&self.lines.ahead[at].text, &mut self.cells);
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
        // `1.024` among `1.500` is a fraction, but among `980` it may well be a thousand.
        let is_mixed = (0..columns).any(|column| has_hundreds[column] && has_marks[column]);
        if is_mixed && self.layout.separator != Separator::Comma {
            self.numbers.doubt();
        }
    }

    /// The present row's cell in `column`.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column)
    }

    /// Whether the file stops in this cell, so that it may be only the start of one.
    pub fn may_be_cut(&self, column: usize) -> bool {
        !self.is_ended && column + 1 == self.cells.len()
    }

    /// The number in `column`, without the column's label or unit.
    pub fn number<T: std::str::FromStr>(&mut self, column: usize) -> Result<T, NoNumber> {
        let cell = self.cells.get(column);
        let bare = self.layout.affixes[column]
            .as_ref()
            .map_or(cell, |affixes| affixes.strip(cell));
        self.numbers.read(bare)
    }

    /// The finite reading in `column`, where a flag is 1 or 0.
    pub fn reading(&mut self, column: usize) -> Result<f32, NoNumber> {
        match self.number::<f32>(column) {
            Ok(value) if value.is_finite() && !self.is_missing_number(column, value) => Ok(value),
            Ok(_) => Err(NoNumber::Missing),
            Err(NoNumber::Text) if self.is_missing_code(self.cell(column)) => {
                Err(NoNumber::Missing)
            }
            Err(NoNumber::Text) => number::flag(self.cell(column))
                .map(f32::from)
                .ok_or(NoNumber::Text),
            Err(other) => Err(other),
        }
    }

    /// Large codes are compared as `f64`, since their neighbours round to the same `f32`.
    fn is_missing_number(&mut self, column: usize, value: f32) -> bool {
        let mut codes = self.missing.iter().filter_map(|&(_, code)| code);
        let near = codes.find(|&code| code as f32 == value);
        near.is_some_and(|code| value.abs() > 1e30 || self.number(column) == Ok(code))
    }

    /// Whether `text` is one of the user's codes for a missing value.
    pub fn is_missing_code(&self, text: &str) -> bool {
        self.missing
            .iter()
            .any(|(code, _)| code.eq_ignore_ascii_case(text))
    }

    /// Counts one case of `kind` on the present line.
    pub fn count(&mut self, kind: Kind, column: Option<usize>, text: &str) {
        let first = || Count {
            kind,
            file: self.file.clone(),
            column: column.map(|column| excerpt(self.layout.names.get(column))),
            count: 0,
            first_line: self.line,
            example: excerpt(column.map_or(text, |column| self.cells.get(column))),
        };
        self.counts
            .entry((kind, column))
            .or_insert_with(first)
            .count += 1;
    }

    /// Counts one case of `kind` in a cell of the present row.
    pub fn count_cell(&mut self, kind: Kind, column: usize) {
        self.count(kind, Some(column), "");
    }

    pub fn counts(&self) -> impl Iterator<Item = Count> {
        self.counts.values().cloned()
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
