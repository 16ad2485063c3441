//! What is worth telling of the rows that were read.

use super::Rows;
use crate::log::clock::Clock;
use crate::log::columns::Form;
use crate::log::tally::{Kind, Tally, excerpt, list};

impl Rows {
    /// Adds what was met with so far to `tally`.
    pub fn add_to(&self, tally: &mut Tally) {
        tally.rows += self.table.row;
        tally.incomplete_rows += self.incomplete;
        tally.notes.extend_from_slice(&self.notes);
        let (file, rows) = (&self.table.file, self.table.row);
        let is_calendar = self.clock.as_ref().is_some_and(Clock::is_calendar);
        for count in self.table.counts() {
            let advice = match count.kind {
                Kind::HugeRatio => Some(
                    "A logged action cannot have had no chance, so the off-policy estimate is not to \
                     be trusted; the ratio is held to a million",
                ),
                Kind::TimeRepeats if self.time.is_timed() && count.count * 3 > rows => Some(
                    "The clock is coarser than the rows; if they come at a steady rate, --gamma suits \
                     this log better than --horizon",
                ),
                Kind::TimeGoesBack if self.table.layout.form == Form::LongTable && is_calendar => {
                    Some("A long table is put in order of time only if it is named as a file")
                }
                Kind::Unreadable => Some(
                    "If it stands for a number, give that with --word; if there was no reading, name it \
                     with --missing",
                ),
                kind if kind.is_alarming() && count.count * 20 > rows => Some(
                    "That is over 5% of the rows; `tinytd inspect` shows how the file was read",
                ),
                _ => None,
            };
            let warning = advice.map(|advice| format!("{count}. {advice}"));
            tally.warnings.extend(warning);
            tally.counts.push(count);
        }
        for (&odd, how) in self.odd_steps.iter().zip(["shorter", "longer"]) {
            if 2 * odd > rows {
                tally.warnings.push(format!(
                    "{file}: most steps in time are hundreds of times {how} than the {} s that the model \
                     learned from; check --time-unit",
                    self.time.step
                ));
            }
        }
        let unseen = self.inputs.iter().filter(|input| !input.is_seen);
        let unseen = list(unseen.map(|input| excerpt(self.table.layout.names.get(input.column))));
        if !unseen.is_empty() && rows > 0 {
            let warning = format!("{file}: no row has a value for {unseen}");
            tally.warnings.push(warning);
        }
    }
}
