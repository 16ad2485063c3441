//! Reads logs as people save them.
//!
//! Each layer knows only the one before it:
//!
//! 1. `source`, `unpack`, `lines` and `cells` take the bytes apart. A `frame` in memory has a
//!    `cursor` instead.
//! 2. `layout` finds the table in the first lines, or `gather` and `long` make one of named
//!    readings. `table` gives its rows, with `number` and `moment` to read their cells.
//! 3. `survey` makes a `profile` of each column. From these, `imply` supplies the flags that the log
//!    shows it needs, and `choose` and `ask` turn the flags into [`Columns`] and questions.
//! 4. `bind` finds those columns in a file, and `rows` and `clock` give what the predictor takes.
//!
//! There are three ways in: [`load_from`] reads whole logs for training, [`follow`] reads one row at a
//! time for a model, and [`describe`] says what a log holds.

mod action;
mod args;
mod ask;
mod bind;
mod blank;
mod cells;
mod choices;
mod choose;
mod clock;
mod columns;
mod cursor;
mod defaults;
mod describe;
mod follow;
mod frame;
mod gather;
mod imply;
mod layout;
mod lines;
mod load;
mod long;
mod moment;
mod names;
mod number;
mod profile;
mod rows;
mod source;
mod split;
mod stamps;
mod suggest;
mod survey;
mod table;
mod tally;
#[cfg(test)]
mod tests;
mod tick;
mod unpack;

use itertools::Itertools;

pub(crate) use args::LogFlags;
pub use args::{Format, Length, LogArgs, Separator};
pub(crate) use bind::Purpose;
pub use blank::Range;
pub(crate) use blank::load_blank;
pub(crate) use choices::check as check_choices;
pub(crate) use columns::{Column, Columns, Discount, Probabilities, Question, Reading, Test};
pub(crate) use describe::describe;
pub(crate) use follow::follow;
pub use frame::{Frame, Value, Values};
pub(crate) use load::{Loaded, load_for, load_from};
pub use moment::{DateOrder, TimeUnit};
pub use number::Mark;
pub(crate) use rows::{Bookmark, Entry, Intake, Rows};
pub(crate) use source::Source;
pub(crate) use tally::{Tally, excerpt, plural};

/// The most columns in a log, or names in one that names its readings.
const MAX_COLUMNS: usize = 4096;

/// The most series in a log.
const MAX_SERIES: usize = 1_000_000;

/// The most bytes in one line.
const MAX_LINE_BYTES: usize = 1 << 20;

/// The most rows, and rows times inputs, that are held in memory. `follow` has neither limit.
const MAX_ROWS: u64 = 50_000_000;
const MAX_READINGS: u64 = 1_000_000_000;

/// Where `name` is among `names`, give or take letter case, spacing and punctuation.
pub(crate) fn place_among(names: &[impl AsRef<str>], name: &str) -> Option<usize> {
    names::Names::new(names).named(name)
}

/// The number that a user wrote, which may be a word such as `on`.
pub(crate) fn number_in(text: &str) -> Option<f32> {
    number::plain(text).or(number::flag(text).map(f32::from))
}

fn median<T: Ord>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut sorted = values.into_iter().sorted_unstable();
    sorted.nth(sorted.len() / 2)
}

/// The first of each item. `Itertools::unique` would need a hash, which floats lack.
fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut found = Vec::new();
    for item in items {
        if !found.contains(&item) {
            found.push(item);
        }
    }
    found
}
