//! A cursor over the data rows of one file, and the numbers in their cells.

mod sift;

use std::collections::BTreeSet;
use std::str::FromStr;

use anyhow::{Result, anyhow, bail};
use indexmap::IndexSet;

use super::args::{Format, Separator};
use super::cells::{Cells, Splitter};
use super::gather::{Form, Gather, Named, Records, STAMP};
use super::layout::Layout;
use super::lines::Lines;
use super::number::{self, Affixes, Mark, NoNumber, Numbers};
use super::source::Source;
use super::tally::{Count, Counts, Kind, excerpt};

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
    /// Where the rows come from, unless each line is one.
    pub gather: Option<Gather>,
    /// The user's codes for a missing value: the column if it is only one, the text and its number.
    missing: Vec<(Option<usize>, String, Option<f64>)>,
    /// The lines above the first row, which a device prints again when it restarts.
    heading: BTreeSet<String>,
    /// Where each column now is, after a header in another order.
    order: Option<Vec<usize>>,
    /// The lines of a run of bare separators: the first, and how many are yet to be given.
    empty_run: (u64, u64),
    in_dropout: bool,
    /// The length of the shortest last cell so far.
    shortest_end: usize,
    counts: Counts,
}

/// Reads one more line of the sample, unless it is full or the file has ended.
pub(super) fn grow_sample(lines: &mut Lines) -> Result<bool> {
    let bytes: usize = lines.ahead.iter().map(|line| line.text.len()).sum();
    let count = lines.ahead.len();
    let is_full = count >= SAMPLE_LINES || (bytes >= SAMPLE_BYTES && count >= 20);
    Ok(!is_full && lines.read_ahead()?)
}

/// The layout of the lines read ahead. If they name their readings, it has only the names so far.
/// Lines that all have the same labels are a table too, unless the `usual` form is theirs.
pub(super) fn layout_of(lines: &Lines, format: &Format, usual: Form) -> Result<Layout> {
    let table = Layout::find(&lines.ahead.iter().collect::<Vec<_>>(), format);
    let is_told = format.separator.is_some() || format.header.is_some() || !format.names.is_empty();
    let Some((form, lists)) = Named::sample(&lines.ahead).filter(|_| !is_told) else {
        return table;
    };
    let most = lists.values().max().map_or(0, |&most| most.min(2));
    let recurring: Vec<_> = lists.iter().filter(|&(_, &count)| count >= most).collect();
    let is_table = |layout: &Layout| {
        let is_column = |name: &String| name == STAMP || layout.names.named(name).is_some();
        let has_header =
            layout.header.is_some() && layout.least > 1 && layout.separator != Separator::Space;
        matches!(recurring[..], [(list, _)] if has_header || (list.iter().all(is_column) && layout.header.is_none()))
    };
    if form == Form::NamedLines && usual != form && table.as_ref().is_ok_and(is_table) {
        return table;
    }
    let names: IndexSet<_> = lists.keys().flatten().cloned().collect();
    Ok(Layout {
        rows_seen: lists.values().sum(),
        ..Layout::named(form, names.into_iter().collect())
    })
}

/// The layout of a whole file, with every name that it has.
pub(super) fn layout_of_file(source: &mut Source, format: &Format) -> Result<Layout> {
    let mut lines = source.lines(format)?;
    while grow_sample(&mut lines)? {}
    match layout_of(&lines, format, Form::Table)? {
        layout if layout.form == Form::Table => Ok(layout),
        Layout { form, .. } => Ok(Layout::named(form, Named::new(lines, form).names()?)),
    }
}

impl Table {
    /// Stands before the first row of `lines`.
    pub fn new(file: &str, lines: Lines, layout: Layout, format: &Format) -> Self {
        if layout.form != Form::Table {
            return Self::gathered(file, Named::new(lines, layout.form), layout, format);
        }
        let mut table = Self::of_lines(file, lines, layout, format);
        table.learn_decimal_mark();
        table
    }

    /// Stands before the first row that `records` make.
    pub fn gathered(
        file: &str,
        records: impl Records + 'static,
        layout: Layout,
        format: &Format,
    ) -> Self {
        Self {
            gather: Some(Gather::new(records, &layout.names)),
            ..Self::of_lines(file, Lines::new(std::io::empty(), None), layout, format)
        }
    }

    fn of_lines(file: &str, lines: Lines, layout: Layout, format: &Format) -> Self {
        let by_custom = (layout.separator == Separator::Semicolon).then_some(Mark::Comma);
        let codes = format.missing_codes().filter_map(|(name, code)| {
            let column = match name.filter(|&name| Some(name) != format.values.as_deref()) {
                Some(name) => Some(layout.names.meant(name)?),
                None => None,
            };
            Some((column, code.to_owned(), number::plain(code)))
        });
        Self {
            file: file.to_owned(),
            numbers: Numbers::new(format.decimal, format.likely_decimal.or(by_custom)),
            row: 0,
            line: 0,
            is_whole: false,
            restarts: false,
            is_ended: true,
            cells: Cells::default(),
            splitter: Splitter::new(layout.separator),
            gather: None,
            missing: codes.collect(),
            heading: BTreeSet::new(),
            order: None,
            empty_run: (0, 0),
            in_dropout: false,
            shortest_end: usize::MAX,
            counts: Counts::default(),
            lines,
            layout,
        }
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

    /// The number in `column`, without its label and in the column's unit.
    pub fn number<T: FromStr>(&mut self, column: usize) -> Result<T, NoNumber> {
        Ok(self.convert(column)?.0)
    }

    /// The same, and whether it was written in another unit.
    fn convert<T: FromStr>(&mut self, column: usize) -> Result<(T, bool), NoNumber> {
        let (cell, usual) = (self.cells.get(column), &mut self.layout.affixes[column]);
        match self
            .numbers
            .read(usual.as_ref().map_or(cell, |usual| usual.strip(cell)))
        {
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
        match self.convert::<f32>(column) {
            Ok((value, is_converted)) if value.is_finite() && !self.is_code(column, value) => {
                if is_converted {
                    self.count_cell(Kind::OtherUnit, column);
                }
                Ok(value)
            }
            Ok(_) => Err(NoNumber::Missing),
            Err(NoNumber::Text) if self.is_missing_code(column) => Err(NoNumber::Missing),
            Err(NoNumber::Text) => number::flag(self.cell(column))
                .map(f32::from)
                .ok_or(NoNumber::Text),
            Err(other) => Err(other),
        }
    }

    fn codes(&self, column: usize) -> impl Iterator<Item = (&str, Option<f64>)> {
        let codes = self
            .missing
            .iter()
            .filter(move |code| code.0.is_none_or(|only| only == column));
        codes.map(|(_, text, number)| (text.as_str(), *number))
    }

    /// Large codes are compared as `f64`, since their neighbours round to the same `f32`.
    fn is_code(&mut self, column: usize, value: f32) -> bool {
        let near = self
            .codes(column)
            .filter_map(|code| code.1)
            .find(|&code| code as f32 == value);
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
        self.counts
            .add(kind, named, self.line, self.cells.get(column));
    }

    pub fn counts(&self) -> Vec<Count> {
        let mut counts = self.gather.as_ref().map_or(Vec::new(), Gather::counts);
        counts.extend(self.counts.all());
        counts
            .iter_mut()
            .for_each(|count| count.file.clone_from(&self.file));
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
