//! Reads logs as people save them.
//!
//! Each layer knows only the one before it:
//!
//! 1. `source`, `lines` and `cells` take the bytes apart.
//! 2. `layout` finds the table in the first lines, and `table` gives its data rows, with `number`
//!    and `moment` to read their cells.
//! 3. `survey` finds what each column holds, and `choose` turns the user's flags into [`Columns`].
//! 4. `bind` finds those columns in a file, and `rows` and `clock` give what the predictor takes.
//!
//! [`load`] reads whole logs for training, and [`follow`] reads one row at a time.

mod args;
mod ask;
mod bind;
mod cells;
mod choose;
mod clock;
mod columns;
mod defaults;
mod describe;
mod follow;
mod layout;
mod lines;
mod load;
mod moment;
mod names;
mod number;
mod rows;
mod series;
mod source;
mod survey;
mod table;
mod tally;
#[cfg(test)]
mod tests;

pub(crate) use args::{Format, LogArgs};
pub(crate) use bind::Purpose;
pub(crate) use columns::{
    Column, Columns, Discount, Outcome, Probabilities, Question, Reading, Test,
};
pub(crate) use describe::describe;
pub(crate) use follow::follow;
pub(crate) use load::{Loaded, load, load_from};
pub(crate) use moment::TimeUnit;
pub(crate) use rows::{Entry, Rows};
pub(crate) use source::Source;
pub(crate) use tally::{Tally, excerpt, plural};

/// The most columns in a log.
const MAX_COLUMNS: usize = 4096;

/// The most series in a log.
const MAX_SERIES: usize = 1_000_000;

/// The most bytes in one line.
const MAX_LINE_BYTES: usize = 1 << 20;

/// The most rows, and rows times inputs, that are held in memory. `follow` has neither limit.
const MAX_ROWS: u64 = 50_000_000;
const MAX_READINGS: u64 = 1_000_000_000;

fn median<T: Ord + Copy>(mut values: Vec<T>) -> Option<T> {
    values.sort_unstable();
    values.get(values.len() / 2).copied()
}
