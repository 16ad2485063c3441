//! Logs in memory, read through the same flags as on the command line.

mod actions;
mod consoles;
mod forms;
mod fuzz;
mod gathered;
mod meanings;
mod packed;
mod questions;
mod times;

use std::io::Cursor;

use anyhow::Result;

use super::tally::Kind;
use super::{Columns, Format, Loaded, LogArgs, Purpose, Source, Tally, follow, load_from};
use crate::dataset::{Event, Link};

fn source(log: impl AsRef<[u8]>) -> Source {
    Source::stream("log.csv", Cursor::new(log.as_ref().to_vec()))
}

fn try_all(logs: &[&[u8]], flags: &str) -> Result<Loaded> {
    let memory = |log: &&[u8]| Source::memory("log.csv", *log);
    load_from(
        logs.iter().map(memory).collect(),
        &LogArgs::parse(flags.split_whitespace())?,
    )
}

#[track_caller]
fn read(log: impl AsRef<[u8]>, flags: &str) -> Loaded {
    match try_all(&[log.as_ref()], flags) {
        Ok(loaded) => loaded,
        Err(error) => panic!("{error:#}"),
    }
}

/// Asserts that the log is refused with a message that holds all of `parts`.
#[track_caller]
fn assert_refused(log: impl AsRef<[u8]>, flags: &str, parts: &[&str]) {
    let error = try_all(&[log.as_ref()], flags)
        .err()
        .expect("the log is refused");
    let message = format!("{error:#}");
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

/// The readings of each row, as in `[[1.0, NaN]]`. As text, NaN equals itself.
fn readings(loaded: &Loaded) -> String {
    let rows = (0..loaded.dataset.len()).map(|row| loaded.dataset.row(row).readings);
    format!("{:?}", rows.collect::<Vec<_>>())
}

/// The same, read as `predict` reads a pipe.
fn streamed(log: impl AsRef<[u8]>, columns: &Columns) -> Result<String> {
    Ok(followed(source(log), columns)?.0)
}

fn followed(source: Source, columns: &Columns) -> Result<(String, Tally)> {
    let mut rows = follow(source, columns, &Format::default(), Purpose::Predicting)?;
    let (mut all, mut tally) = (Vec::new(), Tally::default());
    while let Some(entry) = rows.next()? {
        all.push(entry.row.readings.to_vec());
    }
    rows.add_to(&mut tally);
    Ok((format!("{all:?}"), tally))
}

#[track_caller]
fn assert_warns(loaded: &Loaded, part: &str) {
    let warnings = &loaded.tally.warnings;
    assert!(
        warnings.iter().any(|warning| warning.contains(part)),
        "{part}: {warnings:?}"
    );
}

fn events<T>(loaded: &Loaded, part: impl Fn(Event) -> T) -> Vec<T> {
    (0..loaded.dataset.len())
        .map(|row| part(loaded.dataset.row(row).event))
        .collect()
}

/// One letter a row: `-` continues, `T` is terminated, `C` is cut.
fn links(loaded: &Loaded) -> String {
    let letter = |event: Event| match event.link {
        Link::Continues => '-',
        Link::Terminated => 'T',
        Link::Cut => 'C',
    };
    events(loaded, letter).into_iter().collect()
}

fn counted(loaded: &Loaded, kind: Kind) -> u64 {
    let counts = loaded
        .tally
        .counts
        .iter()
        .filter(|count| count.kind == kind);
    counts.map(|count| count.count).sum()
}
