//! What only the model can tell of a log's rows.

use std::cmp::Reverse;

use tinytd::Health;
use tinytd::pipeline::{Design, Settings};

use crate::log::{Tally, excerpt};

/// Unfamiliar readings in more than one row of this many get a warning, and fewer a note.
const UNFAMILIAR_ROWS: u64 = 100;
/// The same for odd steps, which a log's own jitter and pauses make commoner.
const ODD_ROWS: u64 = 4;
/// The most columns that a message names.
const NAMED: usize = 3;

/// For each input, its familiar range and the readings that were outside it.
#[derive(Clone)]
pub(super) struct Strangers(Vec<([f32; 2], u64)>);

impl Strangers {
    pub fn new(design: &Design<'_>) -> Self {
        // The ranges of a surveyed design are only guesses.
        let is_known = !design.settings.has(Settings::SURVEYED);
        let inputs = design.inputs.iter().filter(|_| is_known);
        Self(inputs.map(|input| (input.familiar, 0)).collect())
    }

    pub fn count(&mut self, readings: &[f32]) {
        for (([low, high], count), reading) in self.0.iter_mut().zip(readings) {
            *count += u64::from(reading < low || reading > high);
        }
    }

    /// The inputs with the most, as part of a sentence. It is empty if there are none.
    pub fn worst(&self, names: &[String]) -> String {
        let mut inputs: Vec<_> = self.0.iter().zip(names).collect();
        inputs.retain(|((_, count), _)| *count > 0);
        inputs.sort_by_key(|((_, count), _)| Reverse(*count));
        let parts = inputs.iter().take(NAMED);
        let parts = parts.map(|((_, count), name)| format!("{count} in `{}`", excerpt(name)));
        match parts.collect::<Vec<_>>().join(", ") {
            list if list.is_empty() => list,
            list => format!(" ({list})"),
        }
    }
}

/// Adds what the model counted between two looks at its health.
pub(super) fn add_health(
    tally: &mut Tally,
    [before, after]: [Health; 2],
    strangers: &str,
    learned: bool,
) {
    let new = |counter: fn(Health) -> u64| counter(after).wrapping_sub(counter(before));
    let rows = tally.rows;
    let mut say = |is_grave: bool, sentence: String| match is_grave {
        true => tally.warnings.push(sentence),
        false => tally.notes.push(sentence),
    };

    let (outliers, unfamiliar) = (new(|h| h.outliers), new(|h| h.unfamiliar));
    if outliers > 0 {
        say(
            true,
            format!(
                "{outliers} of {rows} rows have a reading far outside the model's range; they get \
                 a value, but it may be poor. Check the columns' units, and --missing"
            ),
        );
    }
    if unfamiliar > 0 {
        let advice = if learned { "" } else { ", or add --learn" };
        say(
            UNFAMILIAR_ROWS * unfamiliar > rows,
            format!(
                "{unfamiliar} of {rows} rows have a reading outside the range of training\
                 {strangers}; check the columns' order and units{advice}"
            ),
        );
    }

    let (long_steps, odd_steps) = (new(|h| h.long_steps), new(|h| h.odd_steps));
    if long_steps > 0 {
        say(
            false,
            format!("steps in time so long that they were taken as gaps: {long_steps}"),
        );
    }
    if 2 * long_steps > rows {
        say(
            true,
            "most steps are far longer than the horizon; check --time-unit".to_owned(),
        );
    } else if odd_steps > long_steps {
        say(
            ODD_ROWS * odd_steps > rows,
            format!(
                "{odd_steps} of {rows} steps in time are far shorter or longer than those of \
                 training; check --time-unit"
            ),
        );
    }

    if new(|h| h.divergences) > 0 {
        say(
            true,
            "learning diverged, and the weights started again".to_owned(),
        );
    }
}
