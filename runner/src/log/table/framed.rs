//! A table over a [`Frame`].

use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::Table;
use crate::log::args::Format;
use crate::log::cells::{Look, look, trim};
use crate::log::columns::Form;
use crate::log::cursor::Cursor;
use crate::log::frame::{Frame, Value};
use crate::log::layout::Layout;
use crate::log::number::Affixes;
use crate::log::tally::Counts;

/// Rows from which a column's label and unit are found.
const SAMPLED_ROWS: usize = 100;

impl Layout {
    /// That of a frame.
    pub(in crate::log) fn of_frame(frame: &Frame, format: &Format) -> Result<Self> {
        let (given, width) = (&format.names, frame.columns.len());
        ensure!(
            given.is_empty() || given.len() == width,
            "--names gives {} names, but there are {width} columns",
            given.len()
        );
        let mut layout = match given.is_empty() {
            true => Self::named(Form::Table, frame.columns.iter().map(|(name, _)| name)),
            false => Self::named(Form::Table, given),
        };
        for (at, (_, values)) in frame.columns.iter().enumerate() {
            let rows = 0..frame.rows().min(SAMPLED_ROWS);
            let texts = rows
                .map(|row| values.with(row, Value::to_string))
                .collect_vec();
            let of = |kind| {
                texts
                    .iter()
                    .map(|text| trim(text))
                    .filter(move |text| look(text) == kind)
            };
            let affixes = of(Look::Value).counts_by(Affixes::of);
            let usual = affixes
                .into_iter()
                .map(|(affixes, count)| (count, affixes))
                .max();
            layout.valued[at] = of(Look::Value).count() > of(Look::Text).count();
            layout.affixes[at] = usual.and_then(|(_, affixes)| affixes);
        }
        Ok(layout)
    }
}

/// Where a table stood.
pub(in crate::log) struct Place {
    row: u64,
    series: usize,
    known_series: usize,
    counts: Counts,
}

impl Table {
    /// Stands before the first row of `frame`.
    pub fn of_frame(file: &str, frame: &Arc<Frame>, layout: Layout, format: &Format) -> Self {
        Self {
            cursor: Some(Cursor::new(frame)),
            is_whole: true,
            ..Self::empty(file, layout, format)
        }
    }

    pub fn place(&self) -> Place {
        Place {
            row: self.row,
            series: self.series,
            known_series: self.series_names.len(),
            counts: self.counts.clone(),
        }
    }

    /// Forgets the rows that were supplied since it stood at `place`.
    pub fn return_to(&mut self, place: Place) {
        (self.row, self.series, self.counts) = (place.row, place.series, place.counts);
        self.series_names.truncate(place.known_series);
    }
}
