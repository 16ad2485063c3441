//! Finds a model's columns in a file, which may have them in another order or spelling.

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};

use super::columns::{Column, Columns};
use super::layout::Layout;
use super::tally::{excerpt, list};

/// What the rows are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// This needs the readings and the time. Flags are followed if the log has them.
    Predicting,
    /// This needs every column.
    Learning,
}

/// A model's columns in one file.
pub(super) struct Binding {
    /// Those that are there and are needed, each with its number in this file.
    pub columns: Columns,
    /// The places of all of these, in the order of the model's log.
    pub all: Vec<usize>,
    /// Whether columns were found by their place, for want of names.
    pub by_place: bool,
}

impl Binding {
    pub fn new(model: &Columns, layout: &Layout, purpose: Purpose) -> Result<Self> {
        let names = &layout.names;
        let mut read = model.readings.iter().map(|reading| &reading.column.name);
        let by_place = model.headerless || names.is_headerless();
        // A last column that is nearly always empty may or may not be seen without a header.
        ensure!(
            !by_place || (layout.least..=layout.most).contains(&model.width),
            "without a header on both sides, columns are matched by their place, but it has {} \
             and the model's log had {}. Name its columns with --names; the model reads {}",
            names.len(),
            model.width,
            list(read.map(|name| excerpt(name)))
        );
        let by_place =
            by_place && (names.is_headerless() || read.any(|name| names.named(name).is_none()));
        let (mut found, mut absent) = (Vec::<(usize, Column)>::new(), Vec::new());
        // Renumbers a column, or says that it is absent.
        let mut lacks = |column: &mut Column, is_needed: bool| {
            let index = match by_place {
                true => column.number.checked_sub(1).filter(|&at| at < names.len()),
                false => names.named(&column.name),
            };
            // `t` and `T` must not both fall back on the one that is there.
            let is_taken = |at: &usize| found.iter().any(|it| it.0 == *at && it.1 != *column);
            let Some(index) = index.filter(|at| !is_taken(at)) else {
                absent.extend(is_needed.then(|| excerpt(&column.name)));
                return true;
            };
            found.push((index, column.clone()));
            column.number = index + 1;
            false
        };
        let (mut own, learning) = (model.clone(), purpose == Purpose::Learning);
        if !learning {
            (own.reward, own.probabilities) = (None, None);
        }
        for reading in chain(&mut own.readings, &mut own.reward) {
            lacks(&mut reading.column, true);
        }
        // A log of one device need not name it.
        own.series.take_if(|column| lacks(column, false));
        own.time.take_if(|time| {
            let is_needed = time.tick.is_some();
            let is_absent = lacks(&mut time.column, is_needed);
            time.date.take_if(|date| lacks(date, false));
            let mut parts = time.parts.iter_mut();
            let whole = parts.position(|(column, _)| lacks(column, is_needed));
            time.parts.truncate(whole.unwrap_or(usize::MAX));
            is_absent
        });
        own.terminal.take_if(|it| lacks(&mut it.column, learning));
        own.truncated.take_if(|it| lacks(&mut it.column, learning));
        if let Some(both) = &mut own.probabilities {
            lacks(&mut both.target, true);
            lacks(&mut both.behavior, true);
        }
        absent.dedup();
        ensure!(
            absent.is_empty(),
            "it lacks the column{} {}, or has more than one by that name; --names can rename its \
             columns. {}",
            if absent.len() == 1 { "" } else { "s" },
            list(&absent),
            names.choices()
        );
        let found = found.iter().sorted_by_key(|(_, column)| column.number);
        Ok(Self {
            columns: own,
            all: found.map(|&(index, _)| index).collect(),
            by_place,
        })
    }
}
