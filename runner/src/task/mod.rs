//! Questions about some rows of a log: the steps between them, and what really came after each.

mod asks;
mod clock;
mod held;
mod outcomes;
mod split;
mod stream;
mod usual;
mod watch;

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use tinytd::pipeline::{Design, Feature, Head, Horizon, Input, Pipeline, Settings, Test};

use self::asks::Records;
pub(crate) use self::clock::Pace;
pub(crate) use self::held::filled_in;
pub(crate) use self::outcomes::Step;
use self::usual::Usual;
pub(crate) use self::watch::Watch;
use crate::dataset::{Dataset, Link, Row};
use crate::log::Loaded;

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
    /// One for each horizon, if any is a window.
    pub tests: Vec<Test>,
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
    /// For each horizon with a test, whether its event is on in each row.
    events: Vec<Vec<bool>>,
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
        let Records {
            horizons,
            mut tests,
            heads,
        } = Records::of(&questions.asks);
        let waits = heads.iter().any(Head::waits);
        tests.retain(|_| waits);
        let pace = Pace::of(loaded, &parts, &horizons);
        let flags = [
            (Settings::TIMED, pace.timed),
            (Settings::HOLD, questions.hold || dataset.step.is_some()),
            (Settings::PACED, pace.is_paced),
            (Settings::VIGILANT, true),
            (Settings::EVENTS, waits),
            (
                Settings::SAMPLED,
                horizons.iter().all(|it| it.kind != Horizon::DISCOUNT),
            ),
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
            events: vec![Vec::new(); horizons.len()],
            horizons,
            tests,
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

    /// Finds the usable rows, the subjects' values and the events, by asking the pipeline's guard.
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
        for (events, _) in self
            .events
            .iter_mut()
            .zip(&self.horizons)
            .filter(|it| it.1.tests())
        {
            *events = vec![false; self.dataset.len()];
        }
        let mut last = vec![f32::NAN; self.inputs.len()];
        let mut held = vec![None::<f64>; self.tests.len()];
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
            for (index, (horizon, test)) in self
                .horizons
                .iter()
                .zip(&self.tests)
                .enumerate()
                .filter(|it| it.1.0.tests())
            {
                let readings = guard.readings();
                let value = readings[horizon.input as usize]
                    - readings.get(test.against as usize).unwrap_or(&0.0);
                held[index] = horizon.holds(value).then(|| match held[index] {
                    Some(time) if !self.starts_run(row) => time + self.span(horizon, row - 1),
                    _ => 0.0,
                });
                self.events[index][row] =
                    self.usable[row] && held[index].is_some_and(|time| time >= test.lasting.into());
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

    /// Whether a head learns from sampled outcomes: those of a window, or values ahead.
    pub fn is_sampled(&self, head: usize) -> bool {
        self.horizon(head).kind != Horizon::DISCOUNT
    }

    /// Whether any does.
    pub fn samples(&self) -> bool {
        (0..self.heads.len()).any(|head| self.is_sampled(head))
    }

    /// Whether the next row follows from this one.
    pub fn continues(&self, row: usize) -> bool {
        self.joined[row]
    }

    /// The row whose readings have the actions that followed `row`, which must continue.
    pub fn acted(&self, row: usize) -> usize {
        let readings = &self.loaded.columns.readings;
        row + usize::from(
            self.loaded
                .questions
                .actions
                .iter()
                .any(|&it| readings[it].is_late),
        )
    }

    /// The step from a row to the next, in a horizon's time.
    fn span(&self, horizon: &Horizon, row: usize) -> f64 {
        if horizon.timed == 0 {
            1.0
        } else {
            self.elapsed(row).into()
        }
    }

    /// The same in the pipeline's time.
    pub fn time_after(&self, row: usize) -> f64 {
        if self.pace.timed {
            self.elapsed(row).into()
        } else {
            1.0
        }
    }

    /// The ticks from a row to the next.
    fn elapsed(&self, row: usize) -> u32 {
        let ticks = |row| self.dataset.row(row).event.ticks;
        ticks(row + 1).wrapping_sub(ticks(row))
    }
}
