//! The data rows of one file, told apart from all else that stands between them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, bail, ensure};

use super::args::{Format, Separator};
use super::layout::{Layout, Look, comment, look};
use super::number::{self, Mark, NoNumber, Numbers};
use super::tally::{Count, Kind, excerpt};
use super::text::{Cells, Line, Lines, Splitter, trim};

/// The most lines, and about the most bytes, that the layout is found from.
const SAMPLE_LINES: usize = 1000;
const SAMPLE_BYTES: usize = 1 << 20;

/// The most lines that one quoted cell may span.
const QUOTED_LINES: usize = 16;

/// One or two rows of bare separators are a spreadsheet's spacing. This many are a dropout.
const DROPOUT_ROWS: u64 = 3;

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
        let code = |text: &String| {
            let number = Numbers::new(None, Some(Mark::Comma)).read(text.trim());
            (text.trim().to_owned(), number.ok())
        };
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
            missing: format.missing.iter().map(code).collect(),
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

    fn learn_decimal_mark(&mut self) {
        let start = self.layout.start;
        for at in
            self.lines.ahead.partition_point(|line| line.number < start)..self.lines.ahead.len()
        {
            self.splitter
                .split(&self.lines.ahead[at].text, &mut self.cells);
            for column in 0..self.layout.names.len() {
                if self.layout.valued[column] && self.cells.len() >= self.layout.least {
                    self.number::<f64>(column).ok();
                }
            }
        }
    }

    /// Moves to the next data row, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        self.restarts = false;
        loop {
            if self.in_dropout {
                self.empty_run = (self.empty_run.0 + 1, self.empty_run.1 - 1);
                self.in_dropout = self.empty_run.1 > 0;
                self.line = self.empty_run.0 - 1;
                self.lose_row(Kind::EmptyRow, "");
                return Ok(true);
            }
            let Some(line) = self.lines.next()? else {
                self.skip_empty_run();
                return Ok(false);
            };
            if self.take(line)? {
                return Ok(true);
            }
        }
    }

    /// Takes in one line, and says whether it is a data row.
    fn take(&mut self, mut line: Line) -> Result<bool> {
        self.line = line.number;
        let remark = comment(&line.text);
        let is_comment = remark.is_some();
        let is_closed = self
            .splitter
            .split(remark.unwrap_or(&line.text), &mut self.cells);
        if line.number < self.layout.start {
            self.skip_heading(&line);
            return Ok(false);
        }
        if self.cells.filled() == 0 {
            if is_comment || (self.cells.len() <= 1 && !line.text.contains('"')) {
                self.count(Kind::EmptyLine, None, "");
            } else if self.layout.names.len() == 1 {
                // This is how pandas writes a missing value where there is one column.
                self.lose_row(Kind::EmptyRow, "");
                return Ok(true);
            } else {
                let (first, length) = self.empty_run;
                self.empty_run = (if length == 0 { line.number } else { first }, length + 1);
            }
            return Ok(false);
        }
        if self.empty_run.1 >= DROPOUT_ROWS && self.row > 0 {
            self.in_dropout = true;
            self.lines.ahead.push_front(line);
            return Ok(false);
        }
        self.skip_empty_run();
        if !is_closed && !is_comment {
            self.join_quoted_lines(&mut line)?;
        }
        if (is_comment || !self.is_plain_row())
            && let Some(kind) = self.other_line(&line, is_comment)?
        {
            self.restarts |= kind == Kind::RepeatedHeader;
            self.count(kind, None, &line.text);
            return Ok(false);
        }
        match self.damage(&line) {
            Some(kind) => self.lose_row(kind, &line.text),
            None => self.keep_row(&line),
        }
        Ok(true)
    }

    fn skip_heading(&mut self, line: &Line) {
        if self.cells.filled() == 0 {
            return self.count(Kind::EmptyLine, None, "");
        }
        self.heading.insert(trim(&line.text).to_owned());
        if Some(line.number) != self.layout.header {
            self.count(Kind::Preamble, None, &line.text);
        }
    }

    fn skip_empty_run(&mut self) {
        let (present, (first, length)) = (self.line, std::mem::take(&mut self.empty_run));
        self.line = first;
        (0..length).for_each(|_| self.count(Kind::EmptyLine, None, ""));
        self.line = present;
    }

    /// Adds the lines that a quoted cell runs on to. A quote that is not closed before another
    /// whole row begins is a stray one, and stays text.
    fn join_quoted_lines(&mut self, line: &mut Line) -> Result<()> {
        let opens_whole = self.cells.len() >= self.layout.least;
        let (mut joined, mut cells) = (line.text.clone(), Cells::default());
        for at in 0..QUOTED_LINES {
            if at == self.lines.ahead.len() && !self.lines.read_ahead()? {
                break;
            }
            let next = &self.lines.ahead[at];
            let is_closed = self.splitter.split(&next.text, &mut cells);
            let has_values = cells.iter().any(|cell| look(cell) == Look::Value);
            if cells.len() >= self.layout.least
                && has_values
                && (opens_whole || !next.text.contains('"'))
                && is_closed
            {
                break;
            }
            joined.extend(["\n", &next.text]);
            if self.splitter.split(&joined, &mut cells) {
                (line.text, line.ended) = (joined, next.ended);
                self.lines.ahead.drain(..=at);
                self.cells = cells;
                break;
            }
        }
        Ok(())
    }

    /// The quick test that nearly every row passes.
    fn is_plain_row(&self) -> bool {
        let first_valued = self.layout.valued.iter().position(|&valued| valued);
        let cell = first_valued.map_or("", |column| self.cells.get(column));
        cell.trim_start_matches('-')
            .starts_with(|c: char| c.is_ascii_digit())
            && self.cells.len() >= self.layout.least
            && !self.is_summary()
    }

    fn is_summary(&self) -> bool {
        const ALWAYS: [&str; 5] = ["total", "totals", "subtotal", "grand total", "sum"];
        const IN_NUMBERS: [&str; 7] = ["average", "avg", "mean", "median", "min", "max", "std"];
        let first = self.cells.get(0).trim_end_matches(':');
        let among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(first));
        among(&ALWAYS) || (self.layout.valued[0] && among(&IN_NUMBERS))
    }

    /// What a line is, if it is no data row.
    fn other_line(&mut self, line: &Line, is_comment: bool) -> Result<Option<Kind>> {
        let has_values = self.cells.iter().any(|cell| look(cell) == Look::Value);
        if self.heading.contains(trim(&line.text)) && !line.text.starts_with("```") {
            if self.layout.header.is_some() && !has_values {
                self.follow_header(line)?;
            }
            return Ok(Some(Kind::RepeatedHeader));
        }
        if is_comment {
            return Ok(Some(Kind::TextLine));
        }
        if self.is_summary() {
            return Ok(Some(Kind::Summary));
        }
        if !self.layout.valued.contains(&true) {
            return Ok(None);
        }
        if !has_values && self.follow_header(line)? {
            return Ok(Some(Kind::RepeatedHeader));
        }
        let first = self.cells.get(0);
        let opens_with_text = self.layout.valued[0]
            && !first.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '.')
            && !self.is_missing_code(first)
            && match &self.layout.affixes[0] {
                Some(affixes) if !affixes.label.is_empty() => !first.starts_with(&affixes.label),
                _ => {
                    !number::is_missing(first)
                        && !number::is_number(first)
                        && number::flag(first).is_none()
                }
            };
        let has_text = self.cells.iter().any(|cell| look(cell) == Look::Text);
        let fits = self.cells.len() >= self.layout.least && self.cells.filled() <= self.layout.most;
        let is_note = self.cells.filled() == 1 && self.layout.least > 1 && self.layout.valued[0];
        let is_text = (opens_with_text && (!fits || is_note) && look(first) != Look::Value)
            || (!fits
                && has_text
                && !has_values
                && !first.starts_with(|c: char| c.is_ascii_digit()));
        Ok(is_text.then_some(Kind::TextLine))
    }

    /// Whether the present cells name the columns again. If so, later rows are read in that order.
    fn follow_header(&mut self, line: &Line) -> Result<bool> {
        let names = &self.layout.names;
        if self.cells.filled() > names.len() + 64 {
            return Ok(false);
        }
        let again = super::names::Names::new(self.cells.iter().map(str::to_owned).collect());
        let named = (0..names.len()).filter(|&column| !names.written(column).is_empty());
        let found: Vec<_> = named.map(|column| again.named(names.get(column))).collect();
        let matches = found.iter().flatten().count();
        if 2 * matches <= found.len() {
            return Ok(false);
        }
        ensure!(
            matches == found.len() && again.len() <= self.layout.most + 1,
            "line {} (`{}`) starts a table with other columns; save each table as a file of its own",
            line.number,
            excerpt(&line.text)
        );
        let place = |column| again.named(names.get(column)).unwrap_or(column);
        let order: Vec<_> = (0..names.len()).map(place).collect();
        let mut places = found.iter().flatten();
        self.order = (!places.by_ref().is_sorted()).then_some(order);
        Ok(true)
    }

    /// What is wrong with the present row, if its cells cannot be trusted.
    fn damage(&self, line: &Line) -> Option<Kind> {
        let (cells, layout) = (&self.cells, &self.layout);
        if cells.len() < layout.least {
            return Some(if line.ended {
                Kind::DamagedRow
            } else {
                Kind::CutOff
            });
        }
        if !line.ended && self.ends_short() {
            return Some(Kind::CutOff);
        }
        if cells.filled() <= layout.most {
            return None;
        }
        // Two lines run together push a number past the last column, or into a column of text.
        let number_in_text =
            |column: usize| !layout.valued[column] && number::is_number(cells.get(column));
        let is_shifted = look(cells.get(layout.most)) == Look::Value
            || (0..layout.names.len()).any(number_in_text);
        is_shifted.then_some(Kind::DamagedRow)
    }

    /// Whether the last cell is a number with fewer characters than any above it.
    fn ends_short(&self) -> bool {
        let last = self.cells.get(self.cells.len() - 1);
        self.row >= 10
            && self.cells.len() == self.layout.least
            && last.len() < self.shortest_end
            && last.starts_with(|c: char| c.is_ascii_digit() || c == '-')
    }

    fn keep_row(&mut self, line: &Line) {
        self.row += 1;
        self.is_whole = true;
        self.is_ended = line.ended;
        if self.cells.filled() > self.layout.most {
            self.count(Kind::ExtraCells, None, &line.text);
        }
        let end = self.cells.get(self.layout.least - 1);
        if end.ends_with(|c: char| c.is_ascii_digit()) {
            self.shortest_end = self.shortest_end.min(end.len());
        }
        if let Some(order) = &self.order {
            self.cells.reorder(order);
        }
    }

    /// Keeps a row's place, but none of its cells.
    fn lose_row(&mut self, kind: Kind, text: &str) {
        self.row += 1;
        self.is_whole = false;
        self.cells.clear();
        self.count(kind, None, text);
    }

    /// The present row's cell in `column`.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column)
    }

    /// Whether the file stops in this cell, so that it may be only the start of one.
    pub fn may_be_cut(&self, column: usize) -> bool {
        !self.is_ended && column + 1 == self.cells.len()
    }

    /// Whether a whole line has arrived and waits to be read.
    pub fn has_line_ready(&self) -> bool {
        self.lines.has_line_ready()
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
            example: excerpt(if column.is_some() {
                self.cells.get(column.unwrap_or(0))
            } else {
                text
            }),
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
            "may have a decimal comma or a comma between thousands; pass --decimal comma for the \
             first, or --decimal point for the second"
        ))
    }
}
