//! Long tables, where one column names the reading and another holds its value.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Joins, Places, Record, Records};
use crate::log::args::Format;
use crate::log::clock::Clock;
use crate::log::names::has_word;
use crate::log::series::Series;
use crate::log::table::Table;
use crate::log::tally::{Count, Kind, excerpt};
use crate::log::{MAX_SERIES, number};

/// The records of a long table, in the order of its rows.
pub(in crate::log) struct Long {
    pub table: Table,
    /// The columns of the time, then that of the series.
    keys: Vec<usize>,
    joins: Joins,
    name: Vec<usize>,
    value: usize,
    unit: Option<usize>,
}

impl Long {
    pub fn new(
        table: Table,
        format: &Format,
        time: &[usize],
        series: Option<usize>,
    ) -> Result<Self> {
        let names = &table.layout.names;
        let (name, value) = format
            .pivot
            .as_ref()
            .zip(format.values.as_ref())
            .context("--pivot needs --values")?;
        let (name, value) = (
            names.find_all(name, "--pivot")?,
            names.find(value, "--values")?,
        );
        let keys: Vec<_> = time.iter().copied().chain(series).collect();
        let is_free = |column: &usize| !name.contains(column) && !keys.contains(column);
        ensure!(
            is_free(&value) && !name.iter().any(|column| keys.contains(column)),
            "--pivot, --values, --time and --series each need a column of their own"
        );
        let is_unit =
            |column: &usize| is_free(column) && has_word(names.get(*column), "unit units");
        Ok(Self {
            joins: if time.is_empty() {
                Joins::InTurn
            } else {
                Joins::ByKeys
            },
            unit: (0..names.len()).find(is_unit),
            table,
            keys,
            name,
            value,
        })
    }

    /// The values of `--pivot` and `--values` by name, which hold in any order of columns.
    pub fn flags(&self) -> (Option<String>, Option<String>) {
        let name = |&column: &usize| self.table.layout.names.get(column).to_owned();
        (
            Some(self.name.iter().map(name).collect::<Vec<_>>().join(",")),
            Some(name(&self.value)),
        )
    }

    /// Reads every row, to give them oldest first. Exports often have a block for each reading.
    pub fn sort(mut self, mut clock: Option<Clock>, mut series: Series) -> Result<Sorted> {
        let (mut store, mut record) = (Store::default(), Record::default());
        let names = &self.table.layout.names;
        let is_other = |&column: &usize| {
            let is_used = self.keys.contains(&column) || self.name.contains(&column);
            !is_used
                && column != self.value
                && Some(column) != self.unit
                && !self.table.layout.valued[column]
        };
        let others: Vec<_> = (0..names.len()).filter(is_other).collect();
        for &key in &self.keys {
            store.names.add(names.get(key))?;
        }
        // Each reading of each series has a track of the clock, and keeps the text of its first row.
        let mut tracks = HashMap::<_, (usize, Vec<String>)>::new();
        let (mut blocks, mut previous) = (0, usize::MAX);
        while self.next(&mut record)? {
            let (name, value) = record.fields().last().unwrap_or_default();
            let (place, table) = (store.names.add(name)?, &mut self.table);
            series.advance(table)?;
            let count = tracks.len();
            ensure!(
                count <= MAX_SERIES,
                "series times names are past the limit of {MAX_SERIES}"
            );
            let first = || {
                (
                    count,
                    others.iter().map(|&at| table.cell(at).to_owned()).collect(),
                )
            };
            let (track, texts) = tracks.entry((series.present, place)).or_insert_with(first);
            let differs = |&(&column, text): &(&usize, &String)| table.cell(column) != text;
            if store.doubt.is_none()
                && let Some((&column, _)) = others.iter().zip(&*texts).find(differs)
            {
                store.doubt = Some((table.layout.names.get(column).to_owned(), excerpt(name)));
            }
            blocks += usize::from(std::mem::replace(&mut previous, *track) != *track);
            if let Some(clock) = &mut clock {
                clock.advance(table, *track)?;
            }
            let time = clock
                .as_ref()
                .and_then(|clock| clock.now(*track))
                .unwrap_or(0);
            store.entries.push(Entry {
                time: time.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
                series: series.present as u32,
                start: store.text.len(),
                name: place as u32,
                line: record.line,
            });
            let keys = record.fields().take(record.keys).map(|(_, text)| text);
            keys.chain([value])
                .for_each(|text| store.text.extend([&text.replace('\0', ""), "\0"]));
        }
        // A clock that is no calendar may have restarted, so only blocks are put in its order.
        if clock.is_some_and(|clock| clock.is_calendar() || blocks == tracks.len()) {
            store
                .entries
                .sort_unstable_by_key(|entry| (entry.time, entry.series, entry.start));
        }
        (store.keys, store.joins, store.counts) = (self.keys.len(), self.joins, self.counts());
        Ok(Sorted {
            store: Arc::new(store),
            next: 0,
        })
    }
}

impl Records for Long {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let table = &mut self.table;
        while table.advance()? {
            let parts = self.name.iter().map(|&column| table.cell(column));
            let mut name = parts
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join(".");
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
#[derive(Clone)]
pub(in crate::log) struct Sorted {
    store: Arc<Store>,
    next: usize,
}

#[derive(Default)]
struct Store {
    /// Those of the keys, then those of the readings.
    names: Places,
    keys: usize,
    joins: Joins,
    entries: Vec<Entry>,
    /// The keys and the value of each entry, each ended by a zero.
    text: String,
    counts: Vec<Count>,
    doubt: Option<(String, String)>,
}

struct Entry {
    time: i64,
    series: u32,
    name: u32,
    start: usize,
    line: u64,
}

impl Sorted {
    /// A column of text that is not the same on all rows of one reading, and that reading.
    pub fn doubt(&self) -> Option<&(String, String)> {
        self.store.doubt.as_ref()
    }
}

impl Records for Sorted {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let store = &*self.store;
        let Some(entry) = store.entries.get(self.next) else {
            return Ok(false);
        };
        self.next += 1;
        record.start(entry.line, store.joins);
        let mut texts = store.text[entry.start..].split('\0');
        for name in store.names.0.iter().take(store.keys) {
            record.push_key(name, texts.next().unwrap_or(""));
        }
        record.push(
            &store.names.0[entry.name as usize],
            texts.next().unwrap_or(""),
        );
        Ok(true)
    }

    fn counts(&self) -> Vec<Count> {
        self.store.counts.clone()
    }

    fn names(&mut self) -> Result<Vec<String>> {
        Ok(self.store.names.0.iter().cloned().collect())
    }
}
