//! Makes rows of a log that names each reading, rather than giving it a column.
//!
//! JSON lines, `name = value` lines and long tables all give [`Record`]s: some named readings, with
//! the time and the series that they belong to. [`Gather`] puts records into one row until the
//! time or the series changes, or a name comes again.

mod named;
mod pairs;
pub(super) mod patterns;

use std::collections::HashMap;

use anyhow::{Result, ensure};
use indexmap::IndexSet;
use itertools::Itertools;

pub(super) use self::named::Named;
pub(super) use self::pairs::STAMP;
use super::MAX_COLUMNS;
use super::cells::Cells;
use super::names::Names;
use super::tally::{Count, excerpt};

/// What one line says.
#[derive(Default)]
pub(super) struct Record {
    pub line: u64,
    /// Names and values, in turn.
    cells: Cells,
    /// How many of the first values are no readings, but say when and where the rest were taken.
    pub keys: usize,
    /// What decides whether it shares a row with the record before.
    joins: Joins,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Joins {
    #[default]
    Never,
    /// Their keys are the same.
    ByKeys,
    /// It does not start the round of readings again.
    InTurn,
}

impl Record {
    pub fn start(&mut self, line: u64, joins: Joins) {
        (self.line, self.joins, self.keys) = (line, joins, 0);
        self.cells.clear();
    }

    pub fn push(&mut self, name: &str, value: &str) {
        // An empty cell in a row says that no value came, and here one came that was empty.
        let value = if value.is_empty() { "NaN" } else { value };
        self.cells.push(name);
        self.cells.push(value);
    }

    pub fn push_key(&mut self, name: &str, value: &str) {
        self.cells.push(name);
        self.cells.push(value);
        self.keys += 1;
    }

    fn has_readings(&self) -> bool {
        self.cells.len() > 2 * self.keys
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.cells.iter().tuples()
    }
}

/// The records of one log.
pub(super) trait Records: Send + 'static {
    /// Fills `record` with the next, if there is one.
    fn next(&mut self, record: &mut Record) -> Result<bool>;

    /// The lines so far that gave none.
    fn counts(&self) -> Vec<Count>;
}

/// The number of `name` among `names`, which are numbered as they first appear.
pub(super) fn number_name(names: &mut IndexSet<String>, name: &str) -> Result<usize> {
    let known = names.get_index_of(name);
    ensure!(
        known.is_some() || names.len() < MAX_COLUMNS,
        "`{}` is past the limit of {MAX_COLUMNS} names of readings; keep only those that you need",
        excerpt(name)
    );
    Ok(known.unwrap_or_else(|| names.insert_full(name.to_owned()).0))
}

/// The rows that records make.
pub(super) struct Gather {
    records: Box<dyn Records>,
    record: Record,
    /// Whether `record` is still to be put in a row.
    is_waiting: bool,
    /// The column of each name that is wanted.
    columns: HashMap<String, usize>,
    /// The columns in the order of a round of readings, if that is known.
    round: Vec<usize>,
    row: Vec<String>,
}

impl Gather {
    pub fn new(records: impl Records, names: &Names) -> Self {
        let columns = (0..names.len()).map(|column| (names.written(column).to_owned(), column));
        Self {
            records: Box::new(records),
            record: Record::default(),
            is_waiting: false,
            columns: columns.collect(),
            round: Vec::new(),
            row: vec![String::new(); names.len()],
        }
    }

    /// Passes over all other names, so that they neither make a row nor hold one up.
    pub fn keep_only(&mut self, columns: &[usize], is_round: bool) {
        self.columns.retain(|_, column| columns.contains(column));
        self.round = columns.iter().copied().filter(|_| is_round).collect();
    }

    pub fn counts(&self) -> Vec<Count> {
        self.records.counts()
    }

    /// Fills `cells` with the next row as soon as it is complete, and gives its first line.
    pub fn next(&mut self, cells: &mut Cells) -> Result<Option<u64>> {
        let (mut line, mut filled) = (None, 0);
        self.row.iter_mut().for_each(String::clear);
        while std::mem::take(&mut self.is_waiting) || self.records.next(&mut self.record)? {
            let Record { keys, joins, .. } = self.record;
            let place = |(at, (name, value))| Some((at < keys, *self.columns.get(name)?, value));
            let fields: Vec<(bool, usize, &str)> =
                self.record.fields().enumerate().filter_map(place).collect();
            if fields.iter().all(|&(is_key, ..)| is_key) {
                continue;
            }
            let is_key = |column| fields.iter().any(|field| field.0 && field.1 == column);
            let leader = self.round.iter().find(|&&column| !is_key(column));
            let fits = |&(is_key, column, value): &(bool, usize, &str)| match (joins, is_key) {
                (Joins::InTurn, true) => true,
                (_, true) => self.row[column] == value,
                (Joins::InTurn, false) if Some(&column) == leader => false,
                (_, false) => self.row[column].is_empty(),
            };
            if line.is_some() && (joins == Joins::Never || !fields.iter().all(fits)) {
                self.is_waiting = true;
                break;
            }
            line.get_or_insert(self.record.line);
            for (_, column, value) in fields {
                filled += usize::from(self.row[column].is_empty());
                value.clone_into(&mut self.row[column]);
            }
            if joins == Joins::Never || filled >= self.columns.len() {
                break;
            }
        }
        cells.clear();
        self.row.iter().for_each(|cell| cells.push(cell));
        Ok(line)
    }
}
