//! Tells data rows apart from all else that stands between them, and whole rows from damaged ones.

use anyhow::{Result, ensure};

use super::Table;
use crate::log::cells::{Look, comment, look, trim};
use crate::log::lines::Line;
use crate::log::names::{Names, has_word};
use crate::log::number::{self, starts_with_digit};
use crate::log::tally::{Kind, excerpt};

/// One or two rows of bare separators are a spreadsheet's spacing. This many are a dropout.
const DROPOUT_ROWS: u64 = 3;

impl Table {
    /// Moves to the next line that is a data row, if there is one.
    pub(super) fn sift(&mut self) -> Result<bool> {
        self.restarts = false;
        loop {
            if let Some(line) = self.dropout.next() {
                self.line = line;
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
    fn take(&mut self, line: Line) -> Result<bool> {
        self.line = line.number;
        let remark = comment(&line.text);
        let is_comment = remark.is_some();
        let text = remark.unwrap_or(&line.text);
        self.splitter.split(text, &mut self.cells);
        if line.number < self.layout.start {
            self.skip_heading(&line);
            return Ok(false);
        }
        if self.cells.filled() == 0 {
            if is_comment || (self.cells.len() <= 1 && !line.text.contains('"')) {
                self.count(Kind::EmptyLine, "");
            } else if self.layout.names.len() == 1 {
                // This is how pandas writes a missing value where there is one column.
                self.lose_row(Kind::EmptyRow, "");
                return Ok(true);
            } else if self.empty_run.is_empty() {
                self.empty_run = line.number..line.number + 1;
            } else {
                self.empty_run.end += 1;
            }
            return Ok(false);
        }
        if self.empty_run.end >= self.empty_run.start + DROPOUT_ROWS && self.row > 0 {
            self.dropout = std::mem::take(&mut self.empty_run);
            self.lines.ahead.push_front(line);
            return Ok(false);
        }
        self.skip_empty_run();

        if (is_comment || !self.is_plain_row())
            && let Some(kind) = self.other_line(&line, is_comment)?
        {
            self.restarts |= kind == Kind::RepeatedHeader;
            self.count(kind, &line.text);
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
            return self.count(Kind::EmptyLine, "");
        }
        if line.text.contains(char::is_alphabetic) {
            self.heading.insert(trim(&line.text).to_owned());
        }
        if Some(line.number) != self.layout.header {
            self.count(Kind::Preamble, &line.text);
        }
    }

    fn skip_empty_run(&mut self) {
        for line in &mut self.empty_run {
            self.counts.add(Kind::EmptyLine, None, line, "");
        }
    }

    /// The quick test that nearly every row passes.
    fn is_plain_row(&self) -> bool {
        let first_valued = self.layout.valued.iter().position(|&valued| valued);
        let cell = first_valued.map_or("", |column| self.cells.get(column));
        starts_number(cell) && self.cells.len() >= self.layout.least && !self.is_summary()
    }

    fn is_summary(&self) -> bool {
        const ALWAYS: [&str; 5] = ["total", "totals", "subtotal", "grand total", "sum"];
        const STATISTICS: &str =
            "total totals subtotal summary average avg mean median min max std";
        let first = self.cells.get(0).trim_end_matches(':');
        let is_statistic =
            || self.layout.valued[0] && look(first) == Look::Text && has_word(first, STATISTICS);
        // A cycler sets its rows in by a column, under a line about each step.
        let (cells, valued) = (&self.cells, &self.layout.valued);
        let is_odd = |(cell, &is_valued)| is_valued && look(cell) == Look::Text;
        let is_outdented = cells
            .iter()
            .take(self.layout.indent)
            .any(|cell| !cell.is_empty())
            && (cells.filled() < self.layout.least || cells.iter().zip(valued).any(is_odd));
        (is_outdented && valued.len() > self.layout.indent)
            || (first.starts_with(char::is_alphabetic)
                && (ALWAYS.iter().any(|word| word.eq_ignore_ascii_case(first)) || is_statistic()))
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
        Ok(self.is_message(has_values).then_some(Kind::TextLine))
    }

    /// Whether the present line is a message to people. A row whose sensors all say `ERR` is not.
    fn is_message(&self, has_values: bool) -> bool {
        let (cells, layout) = (&self.cells, &self.layout);
        let first = cells.get(0);
        let label = layout.affixes[0].as_ref().map_or("", |it| &it.label);
        let opens_like_row = starts_with_digit(first)
            || (!label.is_empty() && first.starts_with(label))
            || self.is_missing_code(0)
            || (label.is_empty() && look(first) != Look::Text)
            || number::is_missing(first);
        if opens_like_row {
            return false;
        }
        if cells.len() < layout.least || cells.filled() > layout.most {
            return layout.valued[0] || !has_values;
        }
        let is_note = cells.filled() == 1 && layout.valued[0];
        let is_sentence =
            !has_values && first != cells.get(1) && cells.iter().any(|cell| cell.contains(' '));
        layout.least > 1 && (is_note || (layout.valued[0] && is_sentence))
    }

    /// Whether the present cells name the columns again. If so, later rows are read in that order.
    fn follow_header(&mut self, line: &Line) -> Result<bool> {
        let names = &self.layout.names;
        let again = Names::new(self.cells.iter());
        let named = (0..names.len()).filter(|&column| !names.written(column).is_empty());
        let found: Vec<_> = named.map(|column| again.named(names.get(column))).collect();
        let matches = found.iter().flatten().count();
        if 2 * matches <= found.len() {
            return Ok(false);
        }
        ensure!(
            matches == found.len() && self.cells.filled() <= names.len(),
            "line {} (`{}`) starts a table with other columns; save each table as a file of its own",
            line.number,
            excerpt(&line.text)
        );
        let place = |column| again.named(names.get(column)).unwrap_or(column);
        let order: Vec<_> = (0..names.len()).map(place).collect();
        self.order = (!found.is_sorted()).then_some(order);
        Ok(true)
    }

    /// What is wrong with the present row, if its cells cannot be trusted.
    fn damage(&self, line: &Line) -> Option<Kind> {
        let (cells, layout) = (&self.cells, &self.layout);
        let is_short = cells.len() < layout.least;
        if !line.ended && (is_short || self.ends_short()) {
            return Some(Kind::CutOff);
        }
        if is_short {
            return Some(Kind::DamagedRow);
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
            && (last == "-" || starts_number(last))
    }

    fn keep_row(&mut self, line: &Line) {
        self.row += 1;
        self.is_whole = true;
        self.is_open = !line.ended;
        if self.cells.filled() > self.layout.most {
            self.count(Kind::ExtraCells, &line.text);
        }
        let end = self.cells.get(self.layout.least - 1);
        if end.ends_with(|c: char| c.is_ascii_digit()) || starts_number(end) {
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
        self.count(kind, text);
    }
}

fn starts_number(cell: &str) -> bool {
    starts_with_digit(cell.trim_start_matches('-'))
}
