//! Finds a model's columns in a file, which may have them in another order or spelling.

use anyhow::{Result, bail, ensure};

use super::columns::{Column, Columns};
use super::layout::Layout;
use super::moment::Part;
use super::tally::{excerpt, list};

/// What the rows are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// This needs the readings and the time. Flags are followed if the log has them.
    Predicting,
    /// This needs every column.
    Learning,
}

/// The place in a file's rows of each column that is read.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub readings: Vec<usize>,
    pub reward: Option<usize>,
    pub series: Option<usize>,
    pub time: Option<usize>,
    pub parts: Vec<(usize, Part)>,
    pub terminal: Option<usize>,
    pub truncated: Option<usize>,
    /// The target's, then the behaviour's.
    pub probabilities: Option<(usize, usize)>,
    /// All of these, in the order of the model's log.
    pub all: Vec<usize>,
    /// Whether columns were found by their place, for want of names.
    pub by_place: bool,
}

impl Binding {
    pub fn new(columns: &Columns, layout: &Layout, purpose: Purpose) -> Result<Self> {
        let names = &layout.names;
        let by_place = columns.headerless || names.is_headerless();
        // A last column that is nearly always empty may or may not be seen without a header.
        let same_width = (layout.least..=layout.most).contains(&columns.width);
        ensure!(
            !by_place || same_width,
            "without a header on both sides, columns are matched by their place, but it has {} \
             and the model's log had {}. Name its columns with --names; the model reads {}",
            names.len(),
            columns.width,
            list(
                columns
                    .readings
                    .iter()
                    .map(|reading| excerpt(&reading.column.name))
            )
        );
        let by_name = !names.is_headerless()
            && columns
                .readings
                .iter()
                .all(|reading| names.named(&reading.column.name).is_some());
        let by_place = by_place && !by_name;
        let find = |column: &Column| {
            if by_place {
                column
                    .number
                    .checked_sub(1)
                    .filter(|&index| index < names.len())
            } else {
                names.named(&column.name)
            }
        };
        let mut absent = Vec::new();
        let mut found = Vec::<(usize, &Column)>::new();
        let mut locate = |column, is_needed: bool| {
            // `t` and `T` must not both fall back on the one that is there.
            let is_free = |&index: &usize| {
                found
                    .iter()
                    .all(|&(at, other)| at != index || other == column)
            };
            let index = find(column).filter(is_free);
            found.extend(index.map(|index| (index, column)));
            if index.is_none() && is_needed {
                absent.push(excerpt(&column.name));
            }
            index
        };
        let learning = purpose == Purpose::Learning;
        let time = columns.time.as_ref();
        let probabilities = columns.probabilities.as_ref().filter(|_| learning);
        let mut binding = Self {
            readings: columns
                .readings
                .iter()
                .filter_map(|reading| locate(&reading.column, true))
                .collect(),
            reward: columns
                .reward
                .as_ref()
                .filter(|_| learning)
                .and_then(|reward| locate(&reward.column, true)),
            // A log of one device need not name it.
            series: columns
                .series
                .as_ref()
                .and_then(|column| locate(column, false)),
            time: time.and_then(|time| locate(&time.column, time.tick.is_some())),
            parts: time
                .iter()
                .flat_map(|time| time.parts())
                .map_while(|(column, part)| {
                    let is_needed =
                        time.is_some_and(|time| time.tick.is_some() && time.date.is_none());
                    Some((locate(column, is_needed)?, part))
                })
                .collect(),
            all: Vec::new(),
            terminal: columns
                .terminal
                .as_ref()
                .and_then(|flag| locate(&flag.column, learning)),
            truncated: columns
                .truncated
                .as_ref()
                .and_then(|column| locate(column, learning)),
            probabilities: probabilities
                .and_then(|both| locate(&both.target, true).zip(locate(&both.behavior, true))),
            by_place,
        };
        found.sort_by_key(|(_, column)| column.number);
        binding.all = found.into_iter().map(|(index, _)| index).collect();
        absent.dedup();
        if !absent.is_empty() {
            let noun = if absent.len() == 1 {
                "column"
            } else {
                "columns"
            };
            bail!(
                "it lacks the {noun} {}, or has more than one by that name; --names can rename \
                 its columns. {}",
                list(absent),
                names.choices()
            );
        }
        Ok(binding)
    }
}
