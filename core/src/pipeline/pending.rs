//! A few rows that wait for what follows them. Windows, values ahead, the network, its share and
//! the intervals learn from these, in memory that does not grow with the horizon.

use super::build::Build;
use super::guard::Sight;
use super::heads::Heads;
use super::maths::{flush, greatest, least};
use super::records::{Head, Horizon, Settings};
use super::stages::Linked;
use super::state::{Outcome, Queue};
use super::words::at;
use crate::slices::{copy, run, run_mut};

pub(super) struct Pending<'a> {
    /// `[row][head]`.
    pub outcomes: &'a mut [Outcome],
    /// `[row][feature]`.
    pub replayed: &'a mut [f32],
    /// In a vigilant design, how far each window's mixture was beyond its rule, as `[row][head]`.
    pub claims: &'a mut [f32],
    pub queue: &'a mut Queue,
}

impl Pending<'_> {
    /// Lets all the rows go, unlearned.
    pub fn clear(&mut self) {
        self.outcomes.fill(Outcome::NONE);
    }

    /// The features and the outcomes of the row at `place`.
    #[inline]
    pub fn row<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        place: usize,
    ) -> (&[f32], &mut [Outcome]) {
        let heads = design.heads.len();
        let outcomes = self
            .outcomes
            .get_mut(place * heads..)
            .and_then(|rest| rest.get_mut(..heads));
        (
            run(self.replayed, place, design.features.len()),
            outcomes.unwrap_or_default(),
        )
    }

    /// The outcomes of one head, in all rows.
    #[inline]
    fn of_head<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        head: usize,
    ) -> impl Iterator<Item = &mut Outcome> {
        let (mut rest, heads) = (&mut *self.outcomes, design.heads.len().max(1));
        core::iter::from_fn(move || {
            let (row, later) = core::mem::take(&mut rest).split_at_mut_checked(heads)?;
            rest = later;
            row.get_mut(head)
        })
    }

    /// Adds a discounted head's TD error to the returns that are open, which then `decay`.
    pub fn extend_returns<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        head: usize,
        error: f32,
        decay: f32,
    ) {
        for outcome in self.of_head(design, head) {
            outcome.value += outcome.open * error;
            outcome.open = flush(outcome.open * decay);
        }
    }

    /// Closes the open windows of a head whose `event` has come, `elapsed` after the last row. If
    /// this `is_row` too, that time passes in the others.
    pub fn extend_windows<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        (index, head): (usize, &Head),
        elapsed: f32,
        event: bool,
        is_row: bool,
    ) {
        let window = design.horizon_of(head).length;
        for outcome in self
            .of_head(design, index)
            .filter(|outcome| outcome.open > 0.0)
        {
            let left = outcome.open - elapsed;
            if event && left >= 0.0 {
                (outcome.value, outcome.open) = (head.departure_of_event(left / window), 0.0);
            } else if is_row {
                outcome.open = left;
            }
        }
    }

    /// Adds a `change` that took so long to the values ahead that are open. It comes evenly through
    /// its step or, where readings are held, at the end.
    pub fn extend_changes<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        head: usize,
        elapsed: f32,
        change: f32,
    ) {
        for outcome in self
            .of_head(design, head)
            .filter(|outcome| outcome.open > 0.0)
        {
            if outcome.open >= elapsed {
                outcome.value = flush(outcome.value + change);
            } else if !design.settings.has(Settings::HOLD) {
                outcome.value = flush(outcome.value + change * (outcome.open / elapsed));
            }
            outcome.open = greatest(0.0, outcome.open - elapsed);
        }
    }

    /// Completes every outcome, as nothing more will be seen of what followed the rows.
    ///
    /// To drop a window that was cut short would leave only the early events. So the last answer
    /// stands for the rest of it, as if the event were as likely at any time.
    pub fn complete<L: Linked>(&mut self, design: &Build<'_, L>, heads: &Heads<'_>) {
        for (index, head) in design.heads.iter().enumerate() {
            let (window, last) = (design.horizon_of(head).length, heads.answered(index));
            for outcome in self
                .of_head(design, index)
                .filter(|outcome| outcome.open > 0.0)
            {
                if design.is_linked(head) && outcome.linear == Outcome::DORMANT {
                    *outcome = Outcome::NONE;
                } else if design.is_window(head) {
                    let left = outcome.open / window;
                    let share = if head.kind == Head::CHANCE {
                        left
                    } else {
                        left * left
                    };
                    outcome.value += share * (last - outcome.value);
                } else if design.is_ahead(head) {
                    outcome.value += outcome.open / window * last;
                }
                // Part of its error is unseen, so it says nothing of the interval.
                (outcome.open, outcome.width) = (0.0, least(outcome.width, 0.0));
            }
        }
    }

    /// Learns how far to trust each window, from the row at `place`. A dormant one's has nothing more to teach.
    pub fn judge_claims<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        place: usize,
        heads: &mut Heads<'_>,
    ) {
        let first = place * design.heads.len();
        let row = self.outcomes.iter_mut().zip(&*self.claims).skip(first);
        let records = heads.calibrations.iter_mut().zip(&mut *heads.recent);
        for ((head, (calibration, recent)), (outcome, &claim)) in
            design.heads.iter().zip(records).zip(row)
        {
            if design.is_sampled(head) && outcome.is_kept() {
                let is_dormant = design.is_linked(head) && outcome.linear == Outcome::DORMANT;
                calibration.judge_window(
                    design.settings,
                    head,
                    (claim, outcome, is_dormant),
                    &mut recent.swing,
                );
                if is_dormant {
                    if outcome.value > head.departure_of_no_event() {
                        calibration.wake();
                    }
                    *outcome = Outcome::NONE;
                }
            }
        }
    }

    /// Lets `elapsed` pass, and gives the place of the oldest row if it is time for a new one there.
    pub fn due<L: Linked>(&mut self, design: &Build<'_, L>, elapsed: f32) -> Option<usize> {
        self.queue.due -= elapsed;
        let (place, is_early) = (self.queue.place as usize, self.queue.due > 0.0);
        let mut oldest = design.heads.iter().zip(self.row(design, place).1);
        let waits =
            is_early || oldest.any(|(head, outcome)| design.is_sampled(head) && outcome.open > 0.0);
        (!waits).then_some(place)
    }

    /// Keeps the latest row in the place that is due. `draw` differs from row to row.
    pub fn keep<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        heads: &Heads<'_>,
        (sight, features): (Sight<'_>, &[f32]),
        draw: u32,
    ) {
        let place = self.queue.place as usize;
        let records = heads.work.iter().zip(self.row(design, place).1);
        for ((index, head), (work, outcome)) in design.heads.iter().enumerate().zip(records) {
            let answered = heads.answered(index);
            *outcome = Outcome {
                open: 1.0,
                value: answered,
                answered,
                linear: flush(work.linear),
                lead: work.lead,
                width: heads.half_width(design, (index, head), answered),
            };
            if design.is_event(head, sight) {
                *outcome = Outcome::NONE;
            } else if design.is_window(head) {
                // An end is told after its row, so the window must outlast its own last row.
                let horizon = design.horizon_of(head);
                let bits = horizon
                    .length
                    .to_bits()
                    .wrapping_add((horizon.kind == Horizon::END).into());
                (outcome.open, outcome.value) =
                    (f32::from_bits(bits), head.departure_of_no_event());
                if heads.is_dormant(design, (index, head), sight) {
                    outcome.linear = Outcome::DORMANT;
                }
            } else if design.is_ahead(head) {
                (outcome.open, outcome.value) = (design.horizon_of(head).length, 0.0);
            }
        }
        copy(
            run_mut(self.replayed, place, design.features.len()),
            features,
        );

        if design.samples() && design.is_vigilant() {
            let claims = run_mut(self.claims, place, design.heads.len());
            for (claim, head) in claims.iter_mut().zip(design.heads.iter().enumerate()) {
                *claim = if design.is_sampled(head.1) {
                    heads.window_claim(design, head, sight).1
                } else {
                    0.0
                };
            }
        }

        let settings = design.settings;
        self.queue.place = if place + 1 < settings.pending.into() {
            place as u32 + 1
        } else {
            0
        };
        // An even stride could fall in with a cycle of the world, and see only one part of it.
        let dither = draw.wrapping_mul(0x9E37_79B9) >> 30;
        self.queue.due = settings.stride * at(&[0.625, 0.875, 1.125, 1.375], dither as usize);
    }
}
