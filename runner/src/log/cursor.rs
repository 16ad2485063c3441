//! The rows of a [`Frame`]. Numbers and times are taken as they are, and a cell is written as text
//! only when something asks for that.

use std::cell::OnceCell;
use std::sync::Arc;

use super::cells::trim;
use super::frame::{Frame, Value, Values};
use super::moment::Moment;

/// A time further from zero, in nanoseconds, is left to the reader of texts.
const LONGEST_TIME: u128 = 1 << 80;

pub(super) struct Cursor {
    frame: Arc<Frame>,
    /// How many rows were reached, and the last of them.
    reached: usize,
    row: usize,
    texts: Vec<OnceCell<String>>,
}

impl Cursor {
    /// Stands before the first row.
    pub fn new(frame: &Arc<Frame>) -> Self {
        Self {
            frame: Arc::clone(frame),
            reached: 0,
            row: 0,
            texts: vec![OnceCell::new(); frame.columns.len()],
        }
    }

    /// Moves to the next row, if there is one. They may be taken `backwards`, from the last.
    pub fn advance(&mut self, backwards: bool) -> bool {
        let Some(left) = self.frame.rows().checked_sub(self.reached + 1) else {
            return false;
        };
        self.texts.iter_mut().for_each(|text| drop(text.take()));
        self.row = if backwards { left } else { self.reached };
        self.reached += 1;
        true
    }

    /// Makes `row` the next of a frame that has one row, of mixed values.
    pub fn supply(&mut self, row: impl Iterator<Item = Value>) {
        for ((_, values), value) in Arc::make_mut(&mut self.frame).columns.iter_mut().zip(row) {
            if let Values::Mixed(values) = values {
                values[0] = value;
            }
        }
        self.reached = 0;
    }

    #[inline]
    fn with<T>(&self, column: usize, read: impl FnOnce(&Value) -> T) -> T {
        self.frame.columns[column].1.with(self.row, read)
    }

    pub fn text(&self, column: usize) -> &str {
        let text = self.texts.get(column).filter(|_| self.reached > 0);
        text.map_or("", |text| {
            trim(text.get_or_init(|| self.with(column, Value::to_string)))
        })
    }

    /// The cell, if it is a plain number.
    #[inline]
    pub fn reading(&self, column: usize) -> Option<f32> {
        self.with(column, Value::reading)
    }

    /// The cell, if it is a time.
    #[inline]
    pub fn moment(&self, column: usize) -> Option<Moment> {
        self.with(column, |value| match *value {
            Value::Instant(nanos) if nanos.unsigned_abs() < LONGEST_TIME => {
                Some(Moment::Dated([Some(nanos); 3]))
            }
            Value::Duration(nanos) if nanos.unsigned_abs() < LONGEST_TIME => {
                Some(Moment::Elapsed(nanos))
            }
            _ => None,
        })
    }
}
