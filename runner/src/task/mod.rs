//! Questions about some rows of a log: the steps between them, and what really came after each.

mod clock;
mod held;
mod outcomes;
mod stream;
mod usual;
mod watch;

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use tinytd::pipeline::{Design, Feature, Head, Horizon, Input, LIMIT, Pipeline, Settings};

pub(crate) use self::clock::Pace;
pub(crate) use self::held::filled_in;
pub(crate) use self::outcomes::Step;
use self::usual::Usual;
pub(crate) use self::watch::Watch;
use crate::dataset::{Dataset, Link, Row};
use crate::log::{Discount, Loaded, Test};
use crate::question::{Ask, Event, Span};

/// With this many series or more, whole ones are held out.
const MANY_SERIES: usize = 8;

/// Some stretches of a log, and what is asked of them. It knows nothing of any other row. Lists
/// with an entry for each row have one for every row of the log.
#[derive(Clone)]
pub(crate) struct Task<'a> {
    pub loaded: &'a Loaded,
    pub dataset: &'a Dataset,
    pub watch: &'a Watch<'a>,
    /// Each is streamed as a series of its own.
    pub parts: Vec<Range<usize>>,
    /// The flags and the limits of the clock that every model of this task has.
    pub settings: Settings,
    pub inputs: Vec<Input>,
    pub horizons: Vec<Horizon>,
    /// One for each answer, with only its question and its bounds filled in.
    pub heads: Vec<Head>,
    pub rewards: Usual,
    pub pace: Pace,
    /// For each row, whether its readings are believable, and there or stood in for.
    usable: Vec<bool>,
    /// For each row, whether the next follows from it.
    joined: Vec<bool>,
    /// For each input that a question is about, its last good value in each row. A direction's
    /// does not wrap.
    subjects: Vec<Vec<f32>>,
    /// Each horizon's length in rows.
    lengths: Vec<f64>,
}

impl<'a> Task<'a> {
    /// The task of all the rows that were loaded.
    pub fn of(loaded: &'a Loaded, watch: &'a Watch<'a>) -> Self {
        Self::new(loaded, watch, loaded.dataset.series())
    }

    /// The same questions of `parts` alone.
    pub fn only(&self, parts: Vec<Range<usize>>) -> Self {
        Self::new(self.loaded, self.watch, parts)
    }

    /// The same, but with this task's view of what is usual.
    pub fn within(&self, parts: Vec<Range<usize>>) -> Self {
        let mut task = Self {
            parts,
            ..self.clone()
        };
        task.join();
        task
    }

    fn new(loaded: &'a Loaded, watch: &'a Watch<'a>, parts: Vec<Range<usize>>) -> Self {
        let (dataset, questions) = (&loaded.dataset, &loaded.questions);
        let rows: Vec<u32> = (parts.iter().cloned().flatten().map(|row| row as u32)).collect();
        let describe = |(column, reading): (usize, &crate::log::Reading)| {
            let value = |index: usize| dataset.row(rows[index] as usize).readings[column];
            let mut usual = Usual::of(rows.len(), value);
            if reading.turn > 0.0 {
                usual = usual.of_direction(reading.turn);
            }
            let is_sparse = || (0..rows.len()).any(|index| value(index).is_nan());
            let patience = match questions.hold || (dataset.step.is_some() && is_sparse()) {
                true => u32::MAX,
                false => usual::patience((0..rows.len()).map(value), dataset.columns() == 1),
            };
            (usual, usual.input(reading.turn, patience))
        };
        let readings = &loaded.columns.readings;
        let (usuals, inputs): (Vec<_>, _) = readings.par_iter().enumerate().map(describe).unzip();
        let (horizons, heads) = ask(&questions.asks);
        let pace = Pace::of(loaded, &parts, &horizons);
        let flags = [
            (Settings::TIMED, pace.timed),
            (Settings::HOLD, questions.hold || dataset.step.is_some()),
            (Settings::PACED, pace.is_paced),
            (Settings::VIGILANT, true),
            (Settings::OFF_POLICY, loaded.columns.probabilities.is_some()),
        ];
        let mut task = Self {
            settings: Settings {
                flags: flags.iter().filter(|flag| flag.1).map(|flag| flag.0).sum(),
                longest_step: pace.longest_step,
                usual_steps: pace.usual_steps,
                ..Settings::default()
            },
            rewards: Usual::of(rows.len(), |at| dataset.row(rows[at] as usize).event.reward),
            loaded,
            dataset,
            watch,
            parts,
            inputs,
            horizons,
            heads,
            pace,
            usable: vec![false; dataset.len()],
            joined: Vec::new(),
            subjects: vec![Vec::new(); dataset.columns()],
            lengths: Vec::new(),
        };
        task.join();
        task.follow();
        task.lengths = (0..task.horizons.len()).map(|h| task.measure(h)).collect();
        task.heads = task
            .heads
            .iter()
            .map(|head| task.bounded(*head, &usuals))
            .collect();
        task
    }

    /// `head`, with the bounds of its signal if it is an average, or of its rewards off-policy.
    fn bounded(&self, mut head: Head, usuals: &[Usual]) -> Head {
        let input = usize::from(head.input);
        let usable = self.rows().filter(|&row| self.usable[row]);
        head.bounds = match &self.loaded.columns.readings[input] {
            _ if head.kind == Head::SUM && self.is_off_policy() => self.possible_sums(&head),
            _ if head.kind != Head::AVERAGE => head.bounds,
            reading if reading.test.is_some() => [0.0, 1.0],
            reading if reading.turn > 0.0 => [usuals[input].low, usuals[input].high],
            _ => usuals[input].bounds(usable.map(|row| self.subjects[input][row])),
        };
        head
    }

    fn join(&mut self) {
        self.joined = vec![false; self.dataset.len()];
        for part in &self.parts {
            for row in part.start..part.end.saturating_sub(1) {
                self.joined[row] = self.dataset.row(row).event.link == Link::Continues
                    && !self.settings.is_gap(self.elapsed(row));
            }
        }
    }

    /// Finds the usable rows and the subjects' values, by asking the pipeline's guard.
    fn follow(&mut self) {
        let settings = Settings {
            flags: self.settings.flags & Settings::HOLD,
            longest_step: self.settings.longest_step,
            penalty: 1.0,
            ..Settings::default()
        };
        let (features, horizons, heads) = (
            [Feature::default()],
            [Horizon::default()],
            [Head::default()],
        );
        let mut design = Design::EMPTY;
        (design.settings, design.inputs) = (&settings, &self.inputs);
        (design.features, design.horizons, design.heads) = (&features, &horizons, &heads);
        let (words, mut state) = (
            design.words().collect_vec(),
            vec![0; design.layout().frozen],
        );
        let mut guard =
            Pipeline::new(&words, &mut state).expect("the state was laid out for the design");
        guard.start();

        let subjects = self.subjects();
        for &input in &subjects {
            self.subjects[input] = vec![f32::NAN; self.dataset.len()];
        }
        let mut last = vec![f32::NAN; self.inputs.len()];
        for row in self.parts.iter().cloned().flatten() {
            let (Row { readings, event }, outliers) =
                (self.dataset.row(row), guard.counters().outliers);
            self.usable[row] = guard.observe(readings, event.ticks).is_ok()
                && guard.counters().outliers == outliers;
            for &input in &subjects {
                let (record, reading, last) = (
                    &self.inputs[input],
                    guard.readings()[input],
                    &mut last[input],
                );
                *last = match self.usable[row] {
                    true if record.turn > 0.0 && last.is_finite() => {
                        *last + record.change(*last, reading)
                    }
                    true => reading,
                    false => *last,
                };
                self.subjects[input][row] = *last;
            }
            if !self.joined[row] {
                guard.gap();
            }
        }
    }

    /// Its rows, in order.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.parts.iter().cloned().flatten()
    }

    pub fn len(&self) -> usize {
        self.parts.iter().map(Range::len).sum()
    }

    /// Whether it has enough series for whole ones to be held out.
    pub fn has_many_series(&self) -> bool {
        self.parts.len() >= MANY_SERIES
    }

    /// Its early rows, which are so many `percent`, and the rest. Many series are kept whole. A few
    /// devices are each split, and a few files follow one another.
    pub fn split(&self, percent: usize) -> [Vec<Range<usize>>; 2] {
        let each = self.loaded.columns.series.is_some() && !self.has_many_series();
        let mut left = self.len() * percent / 100;
        let [mut early, mut late] = [Vec::new(), Vec::new()];
        for (index, part) in self.parts.iter().enumerate() {
            let taken = match part.len() {
                length if each => length * percent / 100,
                length if !self.has_many_series() => length.min(left),
                length if index == 0 || (2 * left > length && index + 1 < self.parts.len()) => {
                    length
                }
                _ => 0,
            };
            left = if taken == 0 {
                0
            } else {
                left.saturating_sub(taken)
            };
            early.push(part.start..part.start + taken);
            late.push(part.start + taken..part.end);
        }
        [early, late].map(|parts| parts.into_iter().filter(|part| !part.is_empty()).collect())
    }

    /// Whether the row's readings are there or stood in for, and none is far outside its usual range.
    pub fn is_usable(&self, row: usize) -> bool {
        self.usable[row]
    }

    /// Whether no row of the task leads to this one.
    pub fn starts_run(&self, row: usize) -> bool {
        row == 0 || !self.joined[row - 1]
    }

    pub fn is_off_policy(&self) -> bool {
        self.settings.has(Settings::OFF_POLICY)
    }

    pub fn horizon(&self, head: usize) -> &Horizon {
        &self.horizons[usize::from(self.heads[head].horizon)]
    }

    /// A head's horizon or window, in rows.
    pub fn length(&self, head: usize) -> f64 {
        self.lengths[usize::from(self.heads[head].horizon)]
    }

    /// The input that a head averages or tests.
    pub fn subject(&self, head: usize) -> Option<usize> {
        let is_about_input =
            self.heads[head].kind != Head::SUM && self.horizon(head).kind != Horizon::END;
        is_about_input.then_some(self.heads[head].input.into())
    }

    /// The inputs that are some head's subject, in order.
    pub fn subjects(&self) -> Vec<usize> {
        let subjects = (0..self.heads.len()).filter_map(|head| self.subject(head));
        subjects.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The value of a head's subject in a row, or NaN if it has none.
    pub fn signal(&self, head: usize, row: usize) -> f32 {
        self.subject(head)
            .map_or(f32::NAN, |input| self.subjects[input][row])
    }

    /// The ticks from a row to the next.
    fn elapsed(&self, row: usize) -> u32 {
        let ticks = |row| self.dataset.row(row).event.ticks;
        ticks(row + 1).wrapping_sub(ticks(row))
    }
}

/// The horizons and the heads of some questions.
fn ask(asks: &[Ask]) -> (Vec<Horizon>, Vec<Head>) {
    let (mut horizons, mut heads) = (Vec::new(), Vec::new());
    for ask in asks {
        let anything = [-LIMIT, LIMIT];
        let (horizon, input, kinds) = match ask {
            Ask::Average {
                reading, discount, ..
            } => (fading(discount), *reading, vec![(Head::AVERAGE, anything)]),
            Ask::Sum { discount, .. } => (fading(discount), 0, vec![(Head::SUM, anything)]),
            Ask::Until { event, within, .. } => {
                let (Span::Rows(longest)
                | Span::Time {
                    seconds: longest, ..
                }) = *within;
                let window = window(event, within);
                let time = (Head::TIME, [0.0, longest as f32]);
                let kinds = vec![(Head::CHANCE, [0.0, 1.0]), time];
                (window, window.input as usize, kinds)
            }
        };
        let place = horizons.iter().position(|&other| other == horizon);
        let place = place.unwrap_or_else(|| {
            horizons.push(horizon);
            horizons.len() - 1
        });
        heads.extend(kinds.into_iter().map(|(kind, bounds)| Head {
            kind,
            horizon: place as u8,
            input: input as u16,
            gain: 1.0,
            bounds,
            ..Head::default()
        }));
    }
    (horizons, heads)
}

fn fading(discount: &Discount) -> Horizon {
    let (timed, length) = match *discount {
        Discount::Gamma(gamma) => (0, 1.0 - gamma),
        Discount::Horizon { ticks, .. } => (1, ticks),
    };
    Horizon {
        timed,
        length: length as f32,
        ..Horizon::default()
    }
}

fn window(event: &Event, within: &Span) -> Horizon {
    let (timed, length) = match *within {
        Span::Rows(rows) => (0, rows),
        Span::Time { ticks, .. } => (1, ticks),
    };
    let (input, (kind, threshold)) = match event {
        Event::End => (0, (Horizon::END, 0.0)),
        Event::Test { reading, test } => (
            *reading,
            match *test {
                Test::Below(limit) => (Horizon::AT_MOST, limit.next_down()),
                Test::AtMost(limit) => (Horizon::AT_MOST, limit),
                Test::Above(limit) => (Horizon::AT_LEAST, limit.next_up()),
                Test::AtLeast(limit) => (Horizon::AT_LEAST, limit),
                // A test of text is a reading of its own, which is 1 where it holds.
                Test::Equals(_) | Test::Marks(_) => (Horizon::AT_LEAST, 1.0),
            },
        ),
    };
    Horizon {
        kind,
        timed,
        length: length as f32,
        input: input as u32,
        threshold,
    }
}
