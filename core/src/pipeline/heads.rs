//! Each head's departure from its anchor: what the estimators say, how far that is trusted, and how
//! it has fared.

use super::build::Build;
use super::clock::Transition;
use super::fallback::{Claim, PARTS_OF_WINDOW};
use super::guard::{Guard, Sight};
use super::maths::{approach, clip, exceeds, flush, greatest, least, significant, within};
use super::records::{Head, Horizon, RUNAWAY, Settings};
use super::stages::{Linked, Stages};
use super::state::{Calibration, Expected, Payoff, Recent, Traces, Work};
use super::words::at;

/// The slow mean of a head's activity spans this many horizons.
const USUAL_HORIZONS: f32 = 100.0;
/// An interval's width rests on the recent error plus this share of the usual one, since a calm can
/// end at any row.
const CALM_SHARE: f32 = 0.5;
/// For a window, it rests on the variance of an outcome of that mean, plus this.
const LEAST_VARIANCE: f32 = 0.05;

pub(super) struct Heads<'a> {
    pub work: &'a mut [Work],
    /// γ of the last step, for each horizon.
    pub discounts: &'a mut [f32],
    pub calibrations: &'a mut [Calibration],
    pub expected: &'a mut [Expected],
    pub recent: &'a mut [Recent],
    pub traces: &'a mut [Traces],
}

/// What turns the units of a head's anchor into those of its departures.
#[inline]
pub(super) fn gain_of<L: Linked>(design: &Build<'_, L>, head: &Head, guard: &Guard<'_>) -> f32 {
    match design.is_average(head) {
        true => guard.gain(head.input.into()) * head.gain,
        false => payoff_of(design, head, guard).map_or(head.gain, |it| it.gain * head.gain),
    }
}

/// A window's `departure`, within what its outcomes can be.
#[inline]
fn possible(head: &Head, departure: f32) -> f32 {
    within(
        departure,
        head.departure_of_no_event(),
        head.departure_of_event(1.0),
    )
}

/// The anchor of a head that is no average.
#[inline]
pub(super) fn anchor_of<L: Linked>(design: &Build<'_, L>, head: &Head, guard: &Guard<'_>) -> f32 {
    payoff_of(design, head, guard).map_or(head.offset, |payoff| payoff.level)
}

/// What a survey has found for a head, if that is a sum.
#[inline(always)]
fn payoff_of<L: Linked>(design: &Build<'_, L>, head: &Head, guard: &Guard<'_>) -> Option<Payoff> {
    let payoff = guard.payoffs.get(usize::from(head.horizon)).copied();
    payoff.filter(|_| design.is_surveyed() && design.is_sum(head))
}

impl Heads<'_> {
    /// Takes the design's view of each head, before any evidence.
    pub fn start<L: Linked>(&mut self, design: &Build<'_, L>) {
        for (calibration, head) in self.calibrations.iter_mut().zip(design.heads) {
            *calibration = Calibration::new(head);
        }
        self.expected.fill(Expected::default());
    }

    /// Forgets the recent past.
    pub fn begin<L: Linked>(&mut self, design: &Build<'_, L>) {
        let heads = design.heads.iter().zip(&*self.calibrations);
        for (recent, (head, calibration)) in self.recent.iter_mut().zip(heads) {
            *recent = Recent {
                departure: 0.0,
                error: head.error,
                activity: calibration.usual,
                movement: 0.0,
                swing: 1.0,
            };
        }
    }

    /// Believes nothing of the weights, until they have earned it again.
    pub fn distrust(&mut self) {
        self.calibrations
            .iter_mut()
            .for_each(|it| it.trust.fill(0.0));
    }

    /// Finds each horizon's γ for a step of so many `ticks`. A window's is what its trend keeps.
    pub fn discount<L: Linked>(&mut self, design: &Build<'_, L>, ticks: u32) {
        for (discount, horizon) in self.discounts.iter_mut().zip(design.horizons) {
            *discount = match L::STAGES.has(Stages::CLOCK) {
                _ if design.samples() && horizon.kind != Horizon::DISCOUNT => {
                    let step = design.length_of(horizon.timed != 0, ticks);
                    horizon.length / (horizon.length + PARTS_OF_WINDOW * step)
                }
                true => horizon.discount(ticks),
                false => 1.0 - horizon.length,
            };
        }
    }

    /// The cumulant of each head's departure y = G − anchor, for which y = cumulant + γ y′. A
    /// signal's large steady part thus cancels before anything is rounded.
    pub fn find_cumulants<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        guard: &Guard<'_>,
        reward: f32,
        terminal: bool,
    ) {
        for (head, work) in design.heads.iter().zip(&mut *self.work) {
            let discount = at(self.discounts, head.horizon.into());
            let cumulant = match at(guard.changes, head.input.into()) {
                _ if design.is_sum(head) => {
                    reward - (1.0 - discount) * anchor_of(design, head, guard)
                }
                _ if terminal || design.is_window(head) => 0.0,
                change if design.settings.has(Settings::HOLD) && !design.is_ahead(head) => {
                    discount * change
                }
                change => change,
            };
            work.cumulant = clip(cumulant * gain_of(design, head, guard), RUNAWAY);
        }
    }

    /// The weight ω of the latest row in least squares. Busy stretches have the noisiest returns,
    /// so a row counts for less the more its signals have been moving.
    pub fn row_weight<L: Linked>(&self, design: &Build<'_, L>) -> f32 {
        let (mut count, mut busy) = (0.0, 0.0);
        let records = self.recent.iter().zip(&*self.calibrations);
        for (head, (recent, calibration)) in design.heads.iter().zip(records) {
            if design.is_average(head) && calibration.usual > 0.0 {
                count += 1.0;
                busy += recent.activity / calibration.usual;
            }
        }
        if count > 0.0 {
            2.0 * count / (count + busy)
        } else {
            1.0
        }
    }

    /// Notes how far each head's `network` departure lies beyond that of least squares. Gives false
    /// if any has run away.
    pub fn compare<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        network: impl Fn(usize) -> f32,
    ) -> bool {
        let mut is_sane = true;
        for (index, (head, work)) in design.heads.iter().zip(&mut *self.work).enumerate() {
            let mut said = if design.has_network() {
                network(index)
            } else {
                work.linear
            };
            is_sane &= !(exceeds(work.linear, RUNAWAY) || exceeds(said - work.linear, RUNAWAY));
            if design.is_linked(head) {
                work.linear = head.departure_at(work.linear);
                said = match design.has_network() {
                    true if design.is_network_linked(head) => head.departure_at(said),
                    true => possible(head, said),
                    false => work.linear,
                };
            }
            work.lead = flush(said - work.linear);
        }
        is_sane
    }

    /// The mixture of a head's two departures.
    #[inline]
    pub fn mixture(&self, index: usize) -> f32 {
        match (self.work.get(index), self.calibrations.get(index)) {
            (Some(work), Some(calibration)) => flush(work.linear + calibration.mix() * work.lead),
            _ => 0.0,
        }
    }

    /// The departure that a head answers with, and the claim that the fallback judged it as.
    #[inline(always)]
    pub fn departure<L: Linked>(
        &self,
        design: &Build<'_, L>,
        (index, head): (usize, &Head),
        sight: Sight<'_>,
    ) -> (f32, Option<Claim>) {
        let (Some(recent), Some(calibration)) =
            (self.recent.get(index), self.calibrations.get(index))
        else {
            return (0.0, None);
        };
        if design.is_event(head, sight) {
            return (head.departure_of_event(1.0), None);
        }
        if design.is_sampled(head) {
            let (possible, claim) = self.window_claim(design, (index, head), sight);
            let is_dormant = self.is_dormant(design, (index, head), sight);
            return (
                flush(possible - (1.0 - calibration.trust_in_window(claim, is_dormant)) * claim),
                None,
            );
        }
        // Off-policy, the errors of a few horizons say too little.
        let is_lenient = design.is_sum(head)
            && design.is_vigilant()
            && !design.has(Stages::OFF_POLICY, Settings::OFF_POLICY);
        let mixture = self.mixture(index);
        if !(design.is_average(head) || is_lenient) {
            return (mixture, None);
        }
        let claim = Claim::new(mixture, recent.swing, head.recency, is_lenient);
        (flush(mixture * calibration.trust_in(&claim)), Some(claim))
    }

    /// A sampled head's mixture within what its outcomes can be, and how far that is beyond its rule if it
    /// has one to fall back on.
    pub fn window_claim<L: Linked>(
        &self,
        design: &Build<'_, L>,
        (index, head): (usize, &Head),
        sight: Sight<'_>,
    ) -> (f32, f32) {
        let possible = match design.is_window(head) {
            true => design.count_down(head, sight, possible(head, self.mixture(index))),
            false => self.mixture(index),
        };
        match design.is_vigilant() {
            true => (
                possible,
                flush(possible - self.rule(design, (index, head), sight)),
            ),
            false => (possible, 0.0),
        }
    }

    /// The departure of the simple rule: a straight line for a wait or a dormant chance, and otherwise
    /// the anchor.
    pub fn rule<L: Linked>(
        &self,
        design: &Build<'_, L>,
        (index, head): (usize, &Head),
        sight: Sight<'_>,
    ) -> f32 {
        let horizon = design.horizon_of(head);
        match self.recent.get(index) {
            Some(recent)
                if design.has(Stages::WINDOWS, Settings::VIGILANT)
                    && (head.kind == Head::TIME
                        || self.is_dormant(design, (index, head), sight))
                    && horizon.tests() =>
            {
                let span = 1.0 / PARTS_OF_WINDOW;
                (design.reach(head.horizon.into(), sight.readings, span, recent.movement)
                    - head.offset)
                    * head.gain
            }
            _ => 0.0,
        }
    }

    /// Moves a head on to the row that `transition` leads to, and gives the TD error of its answers.
    pub fn advance<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        (index, head): (usize, &Head),
        guard: &Guard<'_>,
        transition: Transition,
        learns: bool,
    ) -> f32 {
        let discount = at(self.discounts, head.horizon.into());
        let cumulant = self.work.get(index).map_or(0.0, |work| work.cumulant);
        match self.recent.get_mut(index) {
            Some(recent) if design.is_window(head) => {
                let change = at(guard.changes, design.horizon_of(head).input as usize);
                recent.movement = if transition.linked {
                    significant(discount * (recent.movement + change))
                } else {
                    0.0
                };
            }
            Some(recent) if transition.linked => {
                approach(&mut recent.activity, cumulant.abs(), head.recency);
                if !design.is_ahead(head) {
                    recent.follow(cumulant, discount, head.recency);
                }
            }
            _ => {}
        }
        if learns
            && design.is_remote(head, guard.sight())
            && let Some(calibration) = self.calibrations.get_mut(index)
        {
            calibration.tire(head);
        }
        let (departure, claim) = self.departure(design, (index, head), guard.sight());
        let Some(recent) = self.recent.get_mut(index) else {
            return 0.0;
        };
        let before = core::mem::replace(&mut recent.departure, departure);
        let mut error = 0.0;
        if transition.linked {
            error = match design.is_window(head) {
                true => departure - before,
                false if design.is_ahead(head) => flush(cumulant + departure - before),
                false => flush(cumulant + discount * departure - before),
            };
            approach(&mut recent.error, error.abs(), head.recency);
        }
        if learns
            && let Some(expected) = self
                .expected
                .get_mut(index)
                .filter(|_| design.is_vigilant())
        {
            expected.settle(head, recent);
        }
        if learns
            && let (Some(claim), Some(calibration), Some(traces)) = (
                claim,
                self.calibrations.get_mut(index),
                self.traces.get_mut(index),
            )
        {
            approach(
                &mut calibration.usual,
                recent.activity,
                head.recency / USUAL_HORIZONS,
            );
            let decay = match transition.linked {
                true => discount * least(transition.ratio, 1.0),
                false => 0.0,
            };
            calibration.learn_trust(traces, claim, transition.ratio * error, decay);
        }
        error
    }

    /// The half-width of the interval about a head's `departure`.
    #[inline(always)]
    pub fn half_width<L: Linked>(
        &self,
        design: &Build<'_, L>,
        (index, head): (usize, &Head),
        departure: f32,
    ) -> f32 {
        let (Some(recent), Some(calibration), true) = (
            self.recent.get(index),
            self.calibrations.get(index),
            design.has_intervals(),
        ) else {
            return 0.0;
        };
        let scale = if design.is_window(head) {
            // An outcome from 0 to 1 varies least where its mean is near either end.
            let mean = head.offset + departure / head.gain;
            (greatest(0.0, mean * (1.0 - mean)) + LEAST_VARIANCE) * head.gain
        } else {
            recent.error + CALM_SHARE * head.error
        };
        calibration.quantile * scale
    }

    /// The departure that a head answered the last row with.
    #[inline]
    pub fn answered(&self, index: usize) -> f32 {
        self.recent
            .get(index)
            .map_or(0.0, |recent| recent.departure)
    }
}
