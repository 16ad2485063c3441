//! A few rows that wait for what follows them. A window's heads, the network, its share and the
//! intervals learn from these, in memory that does not grow with the horizon.

use super::Pipeline;
use super::maths::{flush, least, within};
use super::records::{Head, Horizon};
use super::stages::{Linked, Stages};
use super::state::Outcome;
use super::step::Transition;
use super::words::at;
use crate::slices::{copy, run_mut};

/// How far one outcome moves an interval's width.
const QUANTILE_RATE: f32 = 0.05;
/// The quantile stays within these, from where it can soon come back.
const QUANTILES: [f32; 2] = [1e-3, 1e3];

impl Outcome {
    pub const NONE: Self = Self {
        open: 0.0,
        value: 0.0,
        answered: 0.0,
        linear: 0.0,
        lead: 0.0,
        width: -1.0,
    };

    #[inline]
    pub fn is_kept(&self) -> bool {
        self.width.is_sign_positive()
    }
}

impl Head {
    /// The departure of a window whose event comes with the share `left` of it still to run.
    #[inline]
    pub(super) fn departure_of_event(&self, left: f32) -> f32 {
        let outcome = if self.kind == Self::CHANCE { 1.0 } else { left };
        (outcome - self.offset) * self.gain
    }
}

impl<L: Linked> Pipeline<'_, L> {
    /// The outcomes of one head, in all pending rows.
    #[inline]
    fn outcomes_of(&mut self, head: usize) -> impl Iterator<Item = &mut Outcome> {
        let (mut rest, heads) = (&mut *self.state.outcomes, self.design.heads.len().max(1));
        core::iter::from_fn(move || {
            let (row, later) = core::mem::take(&mut rest).split_at_mut_checked(heads)?;
            rest = later;
            row.get_mut(head)
        })
    }

    /// Adds a discounted head's TD error to the returns that are open.
    pub(super) fn extend_returns(&mut self, index: usize, head: &Head, error: f32, ratio: f32) {
        let decay = at(self.state.discounts, head.horizon.into()) * least(ratio, 1.0);
        for outcome in self.outcomes_of(index) {
            outcome.value += outcome.open * error;
            outcome.open = flush(outcome.open * decay);
        }
    }

    /// Lets `elapsed` pass in the open windows of a head, and closes them if the `event` has come.
    pub(super) fn extend_windows(&mut self, index: usize, head: &Head, elapsed: f32, event: bool) {
        let window = self.horizon_of(head).length;
        for outcome in self.outcomes_of(index).filter(|outcome| outcome.open > 0.0) {
            outcome.open -= elapsed;
            if event && outcome.open >= 0.0 {
                outcome.value = head.departure_of_event(outcome.open / window);
                outcome.open = 0.0;
            }
        }
    }

    /// Learns from every pending row, as nothing more will be seen of what followed them.
    ///
    /// To drop a window that was cut short would leave only the early events. So the last answer
    /// stands for the rest of it, as if the event were as likely at any time.
    pub(super) fn close_pending(&mut self, transition: Transition) {
        for (index, head) in self.design.heads.iter().enumerate() {
            let window = self.horizon_of(head).length;
            let last = self
                .state
                .recent
                .get(index)
                .map_or(0.0, |recent| recent.departure);
            for outcome in self.outcomes_of(index).filter(|outcome| outcome.open > 0.0) {
                if L::STAGES.has(Stages::WINDOWS) && head.waits() {
                    let left = outcome.open / window;
                    let share = if head.kind == Head::CHANCE {
                        left
                    } else {
                        left * left
                    };
                    outcome.value += share * (last - outcome.value);
                }
                // Part of its error is unseen, so it says nothing of the interval.
                (outcome.open, outcome.width) = (0.0, least(outcome.width, 0.0));
            }
        }
        for place in 0..self.design.settings.pending {
            self.retire(place.into(), transition);
        }
    }

    /// If it is time, learns from the oldest pending row and keeps the latest in its place.
    pub(super) fn rotate_pending(&mut self, elapsed: f32, transition: Transition) {
        let (settings, heads) = (self.design.settings, self.design.heads);
        let place = self.run.place as usize;
        self.run.due -= elapsed;
        let mut oldest = heads
            .iter()
            .zip(self.state.outcomes.iter().skip(place * heads.len()));
        if self.run.due > 0.0 || oldest.any(|(head, outcome)| head.waits() && outcome.open > 0.0) {
            return;
        }
        self.retire(place, transition);

        for (index, head) in heads.iter().enumerate() {
            let answered = self
                .state
                .recent
                .get(index)
                .map_or(0.0, |recent| recent.departure);
            let work = self.state.work.get(index).copied().unwrap_or_default();
            let mut outcome = Outcome {
                open: 1.0,
                value: answered,
                answered,
                linear: flush(work.linear),
                lead: work.lead,
                width: self.half_width(index, head),
            };
            if L::STAGES.has(Stages::WINDOWS) && head.waits() {
                let horizon = self.horizon_of(head);
                (outcome.open, outcome.value) = (horizon.length, -head.offset * head.gain);
                // An end is told after its row, so the window must outlast its own last row.
                if horizon.kind == Horizon::END {
                    outcome.open = f32::from_bits(horizon.length.to_bits().wrapping_add(1));
                }
                if self.is_event(head) {
                    outcome = Outcome::NONE;
                }
            }
            if let Some(kept) = self.state.outcomes.get_mut(place * heads.len() + index) {
                *kept = outcome;
            }
        }
        let count = self.design.features.len();
        copy(
            run_mut(self.state.replayed, place, count),
            self.state.features,
        );

        self.run.place = if place + 1 < settings.pending.into() {
            place as u32 + 1
        } else {
            0
        };
        // An even stride could fall in with a cycle of the world, and see only one part of it.
        let dither = self.common.counters.updates.wrapping_mul(0x9E37_79B9) >> 30;
        self.run.due = settings.stride * at(&[0.625, 0.875, 1.125, 1.375], dither as usize);
    }

    /// Learns from the pending row at `place`, if there is one, and frees the place.
    fn retire(&mut self, place: usize, transition: Transition) {
        let (settings, heads) = (self.design.settings, self.design.heads);
        let first = place * heads.len();
        let kept = heads.iter().zip(self.state.outcomes.iter().skip(first));
        let (mut any, mut windows) = (false, false);
        for (head, _) in kept.filter(|(_, outcome)| outcome.is_kept()) {
            (any, windows) = (true, windows || head.waits());
        }
        if L::STAGES.has(Stages::WINDOWS) && windows {
            self.learn_outcomes(place);
        }
        if L::STAGES.has(Stages::GRADIENT) && any && !self.state.output.is_empty() {
            self.descend(place, transition);
        }
        let outcomes = self.state.outcomes.iter_mut().skip(first);
        let records = self.state.calibrations.iter_mut().zip(outcomes);
        for (head, (calibration, outcome)) in heads.iter().zip(records) {
            // With nothing to mix with, a share under 1 would act as a heavier discount.
            if L::STAGES.has(Stages::NETWORK) && settings.solved > 0 && outcome.is_kept() {
                calibration.learn_share(settings, head, outcome);
            }
            if L::STAGES.has(Stages::INTERVALS) && outcome.width > 0.0 {
                let missed = (outcome.value - outcome.answered).abs() > outcome.width;
                let excess = if missed { 1.0 } else { 0.0 } - settings.miss_rate;
                let quantile = calibration.quantile * (1.0 + QUANTILE_RATE * excess);
                calibration.quantile = within(quantile, QUANTILES[0], QUANTILES[1]);
            }
            *outcome = Outcome::NONE;
        }
    }
}
