//! A model at work on rows that are handed to it one at a time.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

use super::Model;
use super::predict::plain_entry;
use super::table::{self, Cell, write_row};
use crate::log::{self, Format, Rows, Source, Tally};
use crate::predict::{Options, Session};

/// Bytes that were written and not yet read. When it is empty, it reads as a file's end.
#[derive(Clone, Default)]
struct Queue(Arc<Mutex<VecDeque<u8>>>);

impl Queue {
    fn lock(&self) -> MutexGuard<'_, VecDeque<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Read for Queue {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.lock().read(buffer)
    }
}

/// `tinytd predict` on a pipe.
pub struct Stream {
    session: Session,
    queue: Queue,
    /// The reader, once a first row has shown it the columns.
    rows: Option<Rows>,
    header: Vec<u8>,
    line: Vec<u8>,
    /// Where each reading is, if rows can go to the model without the reader until one is not
    /// plain numbers.
    places: Option<Vec<usize>>,
    readings: Vec<f32>,
    seen: u64,
}

impl Stream {
    /// For rows with these `columns`.
    pub fn new(model: &Model, columns: &[String], learn: bool, surprise: bool) -> Result<Self> {
        let mut header = Vec::new();
        write_row(columns.iter().map(|name| Cell::Text(name)), &mut header);
        let session = Session::new(&model.0, Options { learn, surprise })?;
        let names: Vec<&str> = columns.iter().map(String::as_str).collect();
        Ok(Self {
            places: table::plain_places(session.columns(), &names),
            readings: Vec::new(),
            seen: 0,
            session,
            queue: Queue::default(),
            rows: None,
            header,
            line: Vec::new(),
        })
    }

    /// The name of each answer.
    pub fn names(&self) -> &[String] {
        self.session.names()
    }

    /// The answers for the next row, unless it lacks a reading.
    pub fn observe(&mut self, cells: &[Cell<'_>]) -> Result<Option<&[f32]>> {
        let place = self.seen;
        self.seen += 1;
        if let Some(places) = self.places.as_ref().filter(|_| self.rows.is_none()) {
            let numbers = places.iter().map_while(|&at| cells.get(at)?.number());
            self.readings.clear();
            self.readings.extend(numbers.filter(|x| x.is_finite()));
            if self.readings.len() == places.len() {
                return self.session.step(&plain_entry(&self.readings, place));
            }
        }
        self.line.clear();
        write_row(cells.iter().copied(), &mut self.line);
        let rows = match &mut self.rows {
            Some(rows) => {
                self.queue.lock().extend(&self.line);
                rows
            }
            None => {
                *self.queue.lock() = [&self.header[..], &self.line].concat().into();
                let (mut columns, mut format) = (self.session.columns().clone(), Format::default());
                table::describe(&mut format);
                columns.format.encoding = None;
                let source = Source::stream("the row", self.queue.clone());
                self.rows.insert(log::follow(
                    source,
                    &columns,
                    &format,
                    self.session.purpose(),
                )?)
            }
        };
        let mut entry = rows.next()?.context("the row holds no readings")?;
        if self.places.is_some() {
            // The reader has not seen the plain rows before its first.
            entry.place = place;
        }
        self.session.step(&entry)
    }

    /// What may make the answers so far wrong.
    pub fn warnings(&mut self) -> Vec<String> {
        let mut tally = Tally::default();
        match &self.rows {
            Some(rows) => rows.add_to(&mut tally),
            None => tally.rows = self.seen,
        }
        self.session.add_to(&mut tally);
        tally.warnings
    }

    /// The model, with what it has learned so far.
    pub fn to_model(&self) -> Result<Model> {
        self.session.to_file().map(Model)
    }
}
