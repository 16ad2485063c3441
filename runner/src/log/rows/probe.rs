//! From one cell to a reading, a flag or a probability. What a cell lacks is counted.

use anyhow::{Result, bail};

use crate::log::columns::{Probabilities, Reading, Test};
use crate::log::names::fold;
use crate::log::number::{self, NoNumber};
use crate::log::table::Table;
use crate::log::tally::Kind;

/// The importance ratio given to an action that the behaviour policy was said never to take.
const MAX_RATIO: f32 = 1e6;

/// Takes one reading from each row.
pub(super) struct Probe {
    pub column: usize,
    pub test: Option<Test>,
    /// The number that a test of equality stands for, if it is one.
    operand: Option<f32>,
    /// Whether the reading has had a value.
    pub is_seen: bool,
}

impl Probe {
    pub fn new(reading: &Reading) -> Self {
        Self {
            column: reading.column.index(),
            test: reading.test.clone(),
            operand: reading.text().and_then(crate::log::number_in),
            is_seen: false,
        }
    }

    /// The reading in the present row, or NaN.
    pub fn read(&self, table: &mut Table) -> Result<f32> {
        Ok(match &self.test {
            None => number(table, self.column)?,
            Some(Test::Equals(text)) => self.equals(table, text, false),
            Some(Test::Marks(text)) => self.equals(table, text, true),
            Some(test) => match number(table, self.column)? {
                missing if missing.is_nan() => missing,
                number => (test.compare(number) == Some(true)).into(),
            },
        })
    }

    fn equals(&self, table: &mut Table, text: &str, blank_is_zero: bool) -> f32 {
        let number = self.operand.map(|_| table.reading(self.column));
        let cell = table.cell(self.column);
        if fold(cell) == fold(text) {
            return 1.0;
        }
        // Among labels, `None` and `-` are labels too.
        let is_missing = (number::is_missing(cell) && !number::is_among(cell, "none nil -"))
            || (table.may_be_cut(self.column) && text.starts_with(cell))
            || number == Some(Err(NoNumber::Missing))
            || table.is_missing_code(self.column);
        if is_missing && !blank_is_zero {
            table.count_cell(Kind::Missing, self.column);
            return f32::NAN;
        }
        number.is_some_and(|it| it.ok() == self.operand).into()
    }
}

/// The number in `column`, or NaN.
fn number(table: &mut Table, column: usize) -> Result<f32> {
    match table.reading(column) {
        Ok(number) => return Ok(number),
        Err(NoNumber::Ambiguous) => return table.refuse_ambiguous(column),
        // In a gathered row this only says that the reading came at another time.
        Err(_) if table.gather.is_some() && table.cell(column).is_empty() => {}
        Err(NoNumber::Missing) => table.count_cell(Kind::Missing, column),
        // Taken as missing, it would silence an alarm just when the value is furthest out.
        Err(NoNumber::Text) if number::out_of_range(table.cell(column)).is_some() => {
            let problem = "is out of range; give it a number with --word WORD=NUMBER, or name it with --missing";
            bail!(table.fault(column, problem))
        }
        Err(NoNumber::Text) => table.count_cell(Kind::Unreadable, column),
    }
    Ok(f32::NAN)
}

/// The importance ratio of the logged action, or NaN.
pub(super) fn ratio(table: &mut Table, both: &Probabilities) -> Result<f32> {
    let chance = probability(table, both.target.index())?;
    let logged = probability(table, both.behavior.index())?;
    if logged >= 1.0 / MAX_RATIO || logged.is_nan() || chance.is_nan() {
        return Ok(chance / logged);
    }
    table.count_cell(Kind::HugeRatio, both.behavior.index());
    let ratio = (chance / logged.abs()).min(MAX_RATIO);
    Ok(if chance == 0.0 { 0.0 } else { ratio })
}

fn probability(table: &mut Table, column: usize) -> Result<f32> {
    let is_percent = table.cell(column).ends_with('%');
    let advice = match number(table, column)? / if is_percent { 100.0 } else { 1.0 } {
        number if number < 0.0 => "; if it is a logarithm, take its exponential",
        // A softmax can pass 1 by its rounding.
        number if number > 1.000_001 => "",
        number => return Ok(number),
    };
    let problem = format!("is not a probability, which is from 0 to 1{advice}");
    Err(table.fault(column, &problem))
}

/// Whether a flag is set, if that can be told. An empty cell is a flag that is not set.
pub(super) fn flag(table: &mut Table, column: Option<usize>) -> Result<Option<bool>> {
    let Some(column) = column else {
        return Ok(Some(false));
    };
    // A missing-value code of 0 is meant for the sensors.
    let reading = match table.number(column) {
        Ok(0.0) => Ok(0.0),
        _ => table.reading(column),
    };
    let may_be_garbled = table.may_be_cut(column) || table.layout.valued[column];
    match (reading, table.cell(column)) {
        (Ok(0.0), _) | (_, "" | "f" | "F" | "n" | "N") => Ok(Some(false)),
        (Ok(1.0), _) | (_, "t" | "T" | "y" | "Y" | "x" | "X") => Ok(Some(true)),
        (Err(reason), _) if reason == NoNumber::Missing || may_be_garbled => {
            table.count_cell(Kind::MissingFlag, column);
            Ok(None)
        }
        _ => bail!(table.fault(column, "is not a flag; write 1 or 0, true or false")),
    }
}
