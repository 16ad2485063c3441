//! Tells apart the devices or episodes that share a log.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::MAX_SERIES;
use super::names::fold;
use super::table::Table;

/// The series of one file, numbered as they first appear.
#[derive(Default)]
pub(super) struct Series {
    /// The column that names them. Without one, the file is one series.
    pub column: Option<usize>,
    pub numbers: HashMap<String, usize>,
    /// That of the present row or, if it names none, of the row before.
    pub present: usize,
}

impl Series {
    pub fn new(column: Option<usize>) -> Self {
        Self {
            column,
            ..Self::default()
        }
    }

    /// Moves to the series of the present row, and says whether the row names one.
    pub fn advance(&mut self, table: &Table) -> Result<bool> {
        let Some(name) = self.column.map(|column| table.cell(column)) else {
            return Ok(true);
        };
        if name.is_empty() {
            return Ok(false);
        }
        let (name, count) = (fold(name), self.numbers.len());
        self.present = self.numbers.get(&*name).copied().unwrap_or(count);
        if self.present == count {
            ensure!(
                count < MAX_SERIES,
                "--series: there are more than the limit of {MAX_SERIES} series"
            );
            self.numbers.insert(name.into_owned(), count);
        }
        Ok(true)
    }
}
