//! Long tables, where one column names the reading and another holds its value.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;
use itertools::Itertools;

use super::args::Format;
use super::clock::Clock;
use super::gather::{Joins, Record, Records, number_name};
use super::names::{has_word, is_device};
use super::table::Table;
use super::tally::{Count, Kind, excerpt};
use super::{MAX_SERIES, number};

/// The records of a long table, in the order of its rows.
pub(super) struct Long {
    table: Table,
    /// The columns of the time, then that of the series.
    keys: Vec<usize>,
    joins: Joins,
    name: Vec<usize>,
    value: usize,
    unit: Option<usize>,
    /// The columns of text that have none of these roles.
    others: Vec<usize>,
}

impl Long {
    /// `keys` are the columns of the time, if it `has_time`, then that of the series.
    pub fn new(table: Table, format: &Format, keys: Vec<usize>, has_time: bool) -> Result<Self> {
        let (names, valued) = (&table.layout.names, &table.layout.valued);
        let flags = format.pivot.as_ref().zip(format.values.as_ref());
        let (name, value) = flags.context("--pivot needs --values")?;
        let name = names.find_all(name, "--pivot")?;
        let value = names.find(value, "--values")?;
        let is_free = |column: &usize| !name.contains(column) && !keys.contains(column);
        ensure!(
            is_free(&value) && !name.iter().any(|column| keys.contains(column)),
            "--pivot, --values, --time and --series each need a column of their own"
        );
        let free = (0..names.len()).filter(is_free);
        let is_unit = |&at: &usize| has_word(names.get(at), "unit units");
        let unit = free.clone().find(is_unit);
        let others = free.filter(|&at| at != value && Some(at) != unit && !valued[at]);
        Ok(Self {
            joins: if has_time {
                Joins::ByKeys
            } else {
                Joins::InTurn
            },
            others: others.collect(),
            table,
            keys,
            name,
            value,
            unit,
        })
    }

    /// The values of `--pivot` and `--values` by name, which hold in any order of columns.
    pub fn flags(&self) -> (Option<String>, Option<String>) {
        let names = &self.table.layout.names;
        let name = self.name.iter().map(|&at| names.get(at)).join(",");
        (Some(name), Some(names.get(self.value).to_owned()))
    }

    /// Reads every row, to give them oldest first. Exports often have a block for each reading.
    pub fn sort(mut self, mut clock: Option<Clock>) -> Result<Sorted> {
        let (mut sorted, mut record) = (Sorted::default(), Record::default());
        for &key in &self.keys {
            number_name(&mut sorted.names, self.table.layout.names.get(key))?;
        }
        // Each reading of each series has a track of the clock, and keeps the text of its first row.
        let mut tracks = HashMap::<_, (usize, Vec<String>)>::new();
        let (mut blocks, mut previous) = (0, usize::MAX);
        while self.next(&mut record)? {
            let (name, value) = record.fields().last().unwrap_or_default();
            let (place, table) = (number_name(&mut sorted.names, name)?, &mut self.table);
            let count = tracks.len();
            ensure!(
                count <= MAX_SERIES,
                "series times names are past the limit of {MAX_SERIES}"
            );
            let cells = self.others.iter().map(|&at| table.cell(at));
            let first = || (count, cells.clone().map(str::to_owned).collect());
            let (track, texts) = tracks.entry((table.series, place)).or_insert_with(first);
            let other = cells.zip(texts).position(|(cell, text)| cell != text);
            blocks += usize::from(std::mem::replace(&mut previous, *track) != *track);
            let (mut time, mut clashes) = (0, false);
            if let Some(clock) = &mut clock {
                clashes = clock.advance(table, *track)?.is_some_and(|step| step <= 0);
                time = clock.now(*track).unwrap_or(0);
            }
            if let Some(at) = other.filter(|_| sorted.doubt.is_none())
                && let column = table.layout.names.get(self.others[at])
                && (clashes || is_device(column))
            {
                sorted.doubt = Some((column.to_owned(), excerpt(name)));
            }
            sorted.entries.push(Entry {
                time: time.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
                series: table.series as u32,
                start: sorted.text.len(),
                name: place as u32,
                line: record.line,
            });
            let keys = record.fields().take(record.keys).map(|(_, text)| text);
            for text in keys.chain([value]) {
                sorted.text.extend([&text.replace('\0', ""), "\0"]);
            }
        }
        // A clock that is no calendar may have restarted, so only blocks are put in its order.
        if clock.is_some_and(|clock| clock.is_calendar() || blocks == tracks.len()) {
            let order = |entry: &Entry| (entry.time, entry.series, entry.start);
            sorted.entries.sort_unstable_by_key(order);
        }
        (sorted.keys, sorted.joins, sorted.counts) = (self.keys.len(), self.joins, self.counts());
        Ok(sorted)
    }
}

impl Records for Long {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let table = &mut self.table;
        while table.advance()? {
            let parts = self.name.iter().map(|&column| table.cell(column));
            let mut name = parts.filter(|part| !part.is_empty()).join(".");
            if name.is_empty() {
                if table.is_whole {
                    table.count_cell(Kind::Missing, self.name[0]);
                }
                continue;
            }
            record.start(table.line, self.joins);
            for &key in &self.keys {
                record.push_key(table.layout.names.get(key), table.cell(key));
                if name == table.layout.names.get(key) {
                    name.push_str(" value");
                }
            }
            let value = table.cell(self.value);
            match self.unit.map(|unit| table.cell(unit)) {
                Some(unit) if number::is_unit(unit) && number::is_number(value) => {
                    record.push(&name, &format!("{value} {unit}"))
                }
                _ => record.push(&name, value),
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// What is wrong with the clock is counted once the rows are made, and a block may have its
    /// own heading.
    fn counts(&self) -> Vec<Count> {
        let mut counts = self.table.counts();
        counts.retain(|count| count.kind < Kind::MissingTime && count.kind != Kind::RepeatedHeader);
        counts
    }
}

/// The records of a whole long table, oldest first.
#[derive(Default)]
pub(super) struct Sorted {
    /// Those of the keys, then those of the readings.
    pub names: IndexSet<String>,
    keys: usize,
    joins: Joins,
    entries: Vec<Entry>,
    /// The keys and the value of each entry, each ended by a zero.
    text: String,
    counts: Vec<Count>,
    /// A column of text that seems to tell apart the rows of one reading, and that reading.
    pub doubt: Option<(String, String)>,
}

struct Entry {
    time: i64,
    series: u32,
    name: u32,
    start: usize,
    line: u64,
}

/// One pass over those records, and how many it has given.
pub(super) struct Replay(pub Arc<Sorted>, pub usize);

impl Records for Replay {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let Self(sorted, given) = self;
        let Some(entry) = sorted.entries.get(*given) else {
            return Ok(false);
        };
        *given += 1;
        record.start(entry.line, sorted.joins);
        let mut texts = sorted.text[entry.start..].split('\0');
        for (name, text) in sorted.names.iter().take(sorted.keys).zip(&mut texts) {
            record.push_key(name, text);
        }
        let value = texts.next().unwrap_or("");
        record.push(&sorted.names[entry.name as usize], value);
        Ok(true)
    }

    fn counts(&self) -> Vec<Count> {
        self.0.counts.clone()
    }
}
