//! The most RAM, flash and stack that each measured firmware may take, from `boards/budgets.txt`.

use std::fmt;
use std::fs;

use anyhow::{Context, Result, ensure};

use crate::build::boards;
use crate::image::Image;
use crate::target::Target;

/// What a firmware took, in bytes.
#[derive(Clone, Copy)]
pub struct Usage {
    pub image: Image,
    pub stack: u64,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Image { ram, flash, .. } = self.image;
        write!(f, "RAM {ram}, flash {flash}, stack {}", self.stack)
    }
}

impl Usage {
    /// Fails if the firmware `name` has grown past its budget on `target`.
    pub fn check(self, name: &str, target: Target) -> Result<()> {
        let table = fs::read_to_string(boards().join("budgets.txt"))?;
        let mut rows = table
            .lines()
            .map(|row| row.split_whitespace().collect::<Vec<_>>());
        let row = rows.find(|row| row.len() == 5 && row.starts_with(&[name, target.triple]));
        let row = row.with_context(|| format!("budgets.txt has no row for this: {self}"))?;
        let used = [
            ("RAM", self.image.ram),
            ("flash", self.image.flash),
            ("stack", self.stack),
        ];
        for ((memory, used), budget) in used.into_iter().zip(&row[2..]) {
            ensure!(
                used <= budget.parse()?,
                "{memory} is over its budget of {budget}: {self}"
            );
        }
        Ok(())
    }
}
