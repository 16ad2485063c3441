//! The last stage: from a head's departure to its answer and interval, in the user's units and
//! within what is possible.

use super::build::Build;
use super::events::LEAST_CHANCE;
use super::guard::{Guard, Sight};
use super::heads::{anchor_of, gain_of};
use super::maths::{greatest, least, within};
use super::records::{Head, Settings};
use super::stages::{Linked, Stages};
use super::state::Work;
use super::words::at;

/// What the answers rest on, beside their departures.
pub(super) struct Anchors<'a, 'b> {
    pub guard: &'a Guard<'b>,
    pub sight: Sight<'a>,
    /// The least and the greatest reward that is known to come.
    pub rewards: [f32; 2],
}

impl Anchors<'_, '_> {
    /// The answer for a `departure`, and the ends of an interval with this half-`width`.
    pub fn answer_within<L: Linked>(
        &self,
        design: &Build<'_, L>,
        head: &Head,
        departure: f32,
        width: f32,
    ) -> (f32, [f32; 2]) {
        let (mut answer, is_event) = (
            self.answer(design, head, departure),
            design.is_event(head, self.sight),
        );
        if design.has(Stages::WINDOWS, Settings::VIGILANT) && head.kind == Head::CHANCE && !is_event
        {
            answer = within(answer, LEAST_CHANCE, 1.0 - LEAST_CHANCE);
        }
        if !design.has_intervals() || is_event {
            return (answer, [answer; 2]);
        }
        let width = if head.kind == Head::TIME {
            -width
        } else {
            width
        };
        let mut ends = [departure - width, departure + width];
        for end in &mut ends {
            *end = self.answer(design, head, *end);
        }
        let [low, high] = ends;
        match design.is_window(head) {
            true => (answer, [least(low, answer), greatest(high, answer)]),
            false => (answer, [low, high]),
        }
    }

    #[inline(always)]
    fn answer<L: Linked>(&self, design: &Build<'_, L>, head: &Head, departure: f32) -> f32 {
        let gain = gain_of(design, head, self.guard);
        let distance = if gain > 0.0 { departure / gain } else { 0.0 };
        let [mut low, mut high] = head.bounds;
        if design.is_average(head) {
            let reading = at(self.sight.readings, head.input.into());
            let input = design.inputs.get(usize::from(head.input));
            if let Some(input) =
                input.filter(|input| L::STAGES.has(Stages::DIRECTIONS) && input.turn > 0.0)
            {
                let middle = 0.5 * (low + high);
                return within(middle + input.change(middle, reading + distance), low, high);
            }
            // A signal that has passed a bound can go as far again.
            low = least(low, reading + (reading - low));
            high = greatest(high, reading + (reading - high));
            return within(reading + distance, low, high);
        }
        let mut answer = anchor_of(design, head, self.guard) + distance;
        if head.kind == Head::SUM {
            // A sum has no sign that no reward has had.
            let [lowest, highest] = self.rewards;
            low = if lowest < 0.0 { low } else { 0.0 };
            high = if highest > 0.0 { high } else { 0.0 };
            // Off-policy the bounds are close, so they give way to larger rewards than the log's.
            let horizon = design.horizon_of(head);
            let is_weighted = design.has(Stages::OFF_POLICY, Settings::OFF_POLICY);
            if is_weighted && horizon.timed == 0 && horizon.length > 0.0 {
                low = least(low, lowest / horizon.length);
                high = greatest(high, highest / horizon.length);
            }
        } else if departure >= head.departure_of_event(1.0) {
            answer = 1.0;
        }
        if head.kind == Head::TIME {
            answer = (1.0 - answer) * high;
        }
        within(answer, low, high)
    }
}

/// Raises each chance to the least that the wait after it allows. Then raises each chance and wait to
/// those of the same event in shorter windows, which it includes.
pub(super) fn reconcile<L: Linked>(design: &Build<'_, L>, answers: &mut [f32], work: &mut [Work]) {
    let pairs = design
        .heads
        .iter()
        .zip(design.heads.iter().skip(1))
        .enumerate();
    for (index, (chance, time)) in pairs {
        let wait = at(answers, index + 1);
        if (chance.kind, time.kind, chance.horizon) == (Head::CHANCE, Head::TIME, time.horizon)
            && let (Some(answer), Some(work)) = (answers.get_mut(index), work.get_mut(index))
        {
            *answer = greatest(
                *answer,
                least(1.0 - wait / time.bounds[1], 1.0 - LEAST_CHANCE),
            );
            work.interval[1] = greatest(work.interval[1], *answer);
        }
    }
    let windows = || {
        design
            .heads
            .iter()
            .enumerate()
            .filter(|(_, head)| head.waits())
    };
    for (shorter, other) in windows() {
        let floor = at(answers, shorter);
        let ends = work.get(shorter).map_or([floor; 2], |work| work.interval);
        for (longer, head) in windows() {
            let (a, b) = (design.horizon_of(other), design.horizon_of(head));
            let [p, q] = [other, head].map(|it| design.test_of(it.horizon.into()));
            let is_alike =
                (head.kind, a.kind, a.timed, a.input) == (other.kind, b.kind, b.timed, b.input);
            if is_alike
                && a.threshold == b.threshold
                && (p.against, p.lasting) == (q.against, q.lasting)
                && a.length < b.length
                && let (Some(answer), Some(work)) = (answers.get_mut(longer), work.get_mut(longer))
            {
                *answer = greatest(*answer, floor);
                work.interval = [0, 1].map(|end| greatest(at(&work.interval, end), at(&ends, end)));
            }
        }
    }
}
