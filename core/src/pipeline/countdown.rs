//! What a window makes of how near its threshold is, beside the weights.
//!
//! **Near it,** the reading's own slope says when it will be met, whatever the cell's age and however
//! few events there have been. So a wait moves toward that *countdown*, as far as such countdowns
//! came true in the log.
//!
//! **Further from it than the log ever was,** as a house is on frost guard, a window is *dormant*. Its
//! claims are trusted apart, and its rows teach no weights, so that such a season erases nothing. An
//! event that does come from so far wakes it.

use super::build::Build;
use super::guard::Sight;
use super::heads::Heads;
use super::maths::{flush, greatest, significant};
use super::records::{Head, Test};
use super::stages::{Linked, Stages};
use super::view::Pipeline;

/// A slope is never taken over less than this share of its span, since one step is mostly noise.
const LEAST_SPAN: f32 = 0.25;

impl Test {
    /// How far a countdown of so many `windows` is believed. From one window on, it is not.
    pub fn faith_at(&self, windows: f32) -> f32 {
        let (mut far, mut faith) = (1.0, 0.0);
        for (&near, &nearer) in Self::NEARNESS.iter().rev().zip(self.faith.iter().rev()) {
            if windows >= near {
                return flush(
                    faith + (nearer - faith) * (greatest(0.0, far - windows) / (far - near)),
                );
            }
            (far, faith) = (near, nearer);
        }
        faith
    }
}

impl<L: Linked> Build<'_, L> {
    /// The windows until a horizon's input meets the threshold at its recent slope, and one at most.
    fn countdown(&self, horizon: usize, sight: Sight<'_>) -> f32 {
        let Some(watch) = sight.watches.get(horizon) else {
            return 1.0;
        };
        let [distance, way] = self.distance(horizon, sight.readings);
        let time = greatest(watch.time, LEAST_SPAN * self.test_of(horizon).span);
        let (needed, moved) = (significant(distance * time), way * watch.moved);
        if needed < moved {
            flush(needed / moved)
        } else {
            1.0
        }
    }

    /// A head's `departure`, moved toward the countdown's if it is a wait.
    pub fn count_down(&self, head: &Head, sight: Sight<'_>, departure: f32) -> f32 {
        if !(self.is_linked(head) && head.kind == Head::TIME) {
            return departure;
        }
        let windows = self.countdown(head.horizon.into(), sight);
        let faith = self.test_of(head.horizon.into()).faith_at(windows);
        departure + faith * flush(head.departure_of_event(1.0 - windows) - departure)
    }

    /// Whether a head is a window whose input is further from the threshold than it was in the log.
    pub fn is_remote(&self, head: &Head, sight: Sight<'_>) -> bool {
        let horizon = usize::from(head.horizon);
        self.is_linked(head)
            && self.is_vigilant()
            && self.distance(horizon, sight.readings)[0] > self.test_of(horizon).remote
    }
}

impl Heads<'_> {
    /// Whether a head is a window that is remote, and has not been woken.
    #[inline]
    pub fn is_dormant<L: Linked>(
        &self,
        design: &Build<'_, L>,
        (index, head): (usize, &Head),
        sight: Sight<'_>,
    ) -> bool {
        design.is_remote(head, sight)
            && self
                .calibrations
                .get(index)
                .is_some_and(|it| !it.is_awake())
    }

    /// Whether all are. The scaling and the profiles then stay as they are too.
    #[inline]
    pub fn are_dormant<L: Linked>(&self, design: &Build<'_, L>, sight: Sight<'_>) -> bool {
        L::STAGES.has(Stages::EVENTS)
            && design
                .heads
                .iter()
                .enumerate()
                .all(|head| self.is_dormant(design, head, sight))
    }
}

impl<L: Linked> Pipeline<'_, L> {
    /// How far a horizon's input is from passing its test, and the windows until it would at its
    /// recent slope, which are one at most.
    pub fn countdown(&self, horizon: usize) -> [f32; 2] {
        let sight = self.guard.sight();
        [
            self.design.distance(horizon, sight.readings)[0],
            self.design.countdown(horizon, sight),
        ]
    }
}
