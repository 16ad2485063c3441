//! The last stage: from each head's departures to its answer, its interval and its surprise.

use super::Pipeline;
use super::fallback::Claim;
use super::maths::{approach, clip, exceeds, flush, greatest, least, within};
use super::records::{Head, Horizon, Settings};
use super::stages::{Linked, Stages};
use super::step::Transition;
use super::words::at;

/// A departure this many times the typical one is beyond any honest value.
pub(super) const RUNAWAY: f32 = 1e6;
/// The slow mean of a head's activity spans this many horizons.
const USUAL_HORIZONS: f32 = 100.0;
/// An interval's width rests on the recent error plus this share of the usual one, since a calm can
/// end at any row.
const CALM_SHARE: f32 = 0.5;
/// For a window, it rests on the variance of an outcome of that mean, plus this.
const LEAST_VARIANCE: f32 = 0.05;

impl<'a, L: Linked> Pipeline<'a, L> {
    #[inline]
    pub(super) fn horizon_of(&self, head: &Head) -> &'a Horizon {
        const NONE: &Horizon = &bytemuck::zeroed();
        self.design
            .horizons
            .get(usize::from(head.horizon))
            .unwrap_or(NONE)
    }

    #[inline]
    fn is_average(head: &Head) -> bool {
        L::STAGES.has(Stages::AVERAGES) && head.kind == Head::AVERAGE
    }

    #[inline]
    pub(super) fn is_window(head: &Head) -> bool {
        L::STAGES.has(Stages::WINDOWS) && head.waits()
    }

    /// Whether the test of a head's window holds for the latest readings.
    pub(super) fn is_event(&self, head: &Head) -> bool {
        let horizon = self.horizon_of(head);
        horizon.holds(at(self.state.readings, horizon.input as usize))
    }

    /// What turns the units of a head's anchor into those of its departures.
    fn gain_of(&self, head: &Head) -> f32 {
        match self.state.scalers.get(usize::from(head.input)) {
            Some(scaler) if Self::is_average(head) => scaler.gain * head.gain,
            _ => head.gain,
        }
    }

    /// The cumulant of each head's departure y = G − anchor, for which y = cumulant + γ y′. A
    /// signal's large steady part thus cancels before anything is rounded.
    pub(super) fn find_cumulants(&mut self, terminal: bool) {
        for (index, head) in self.design.heads.iter().enumerate() {
            let discount = at(self.state.discounts, head.horizon.into());
            let cumulant = match at(self.state.changes, head.input.into()) {
                _ if L::STAGES.has(Stages::SUMS) && head.kind == Head::SUM => {
                    self.run.reward - (1.0 - discount) * head.offset
                }
                _ if terminal || Self::is_window(head) => 0.0,
                change if self.design.settings.has(Settings::HOLD) => discount * change,
                change => change,
            };
            let cumulant = clip(cumulant * self.gain_of(head), RUNAWAY);
            if let Some(work) = self.state.work.get_mut(index) {
                work.cumulant = cumulant;
            }
        }
    }

    /// The weight ω of the latest row in least squares. Busy stretches have the noisiest returns,
    /// so a row counts for less the more its signals have been moving.
    pub(super) fn row_weight(&self) -> f32 {
        let (mut count, mut busy) = (0.0, 0.0);
        let records = self.state.recent.iter().zip(self.state.calibrations.iter());
        for (head, (recent, calibration)) in self.design.heads.iter().zip(records) {
            if Self::is_average(head) && calibration.usual > 0.0 {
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

    /// Mixes a head's two departures, and notes how the last ones fared. Gives false if they have
    /// run away.
    pub(super) fn weigh(
        &mut self,
        index: usize,
        head: &Head,
        transition: Transition,
        learns: bool,
    ) -> bool {
        let state = &self.state;
        let (Some(&work), Some(&(mut recent)), Some(&(mut calibration))) = (
            state.work.get(index),
            state.recent.get(index),
            state.calibrations.get(index),
        ) else {
            return true;
        };
        let discount = at(state.discounts, head.horizon.into());
        let lead = match self.has_network() {
            true => self.network_departure(index) - work.linear,
            false => 0.0,
        };
        if exceeds(work.linear, RUNAWAY) || exceeds(lead, RUNAWAY) {
            return false;
        }
        let lead = flush(lead);
        let mut departure = flush(work.linear + calibration.mix() * lead);
        if transition.linked {
            approach(&mut recent.activity, work.cumulant.abs(), head.recency);
        }
        let mut claim = None;
        if Self::is_average(head) {
            if transition.linked {
                recent.follow(work.cumulant, discount, head.recency);
            }
            let claim = claim.insert(Claim::new(departure, recent.swing, head.recency));
            departure = flush(departure * calibration.trust_in(claim));
        }
        let departure = self.possible(head, departure);
        let error = match Self::is_window(head) {
            _ if !transition.linked => 0.0,
            true => departure - recent.departure,
            false => flush(work.cumulant + discount * departure - recent.departure),
        };

        if transition.linked {
            approach(&mut recent.error, error.abs(), head.recency);
            if L::STAGES.has(Stages::PENDING) && learns && !Self::is_window(head) {
                let error = flush(transition.ratio * error);
                self.extend_returns(index, head, error, transition.ratio);
            }
        }
        if learns && let (Some(claim), Some(traces)) = (claim, self.state.traces.get_mut(index)) {
            let rate = head.recency / USUAL_HORIZONS;
            approach(&mut calibration.usual, recent.activity, rate);
            let decay = match transition.linked {
                true => discount * least(transition.ratio, 1.0),
                false => 0.0,
            };
            calibration.learn_trust(traces, claim, transition.ratio * error, decay);
        }
        if let Some(work) = self.state.work.get_mut(index) {
            work.lead = lead;
        }
        recent.departure = departure;
        if let (Some(kept), Some(learned)) = (
            self.state.recent.get_mut(index),
            self.state.calibrations.get_mut(index),
        ) {
            (*kept, *learned) = (recent, calibration);
        }
        true
    }

    /// A window's departure within what its outcomes can be. Others are bounded as answers.
    fn possible(&self, head: &Head, departure: f32) -> f32 {
        if !Self::is_window(head) {
            return departure;
        }
        let certain = head.departure_of_event(1.0);
        if self.is_event(head) {
            certain
        } else {
            within(departure, -head.offset * head.gain, certain)
        }
    }

    /// The half-width of a head's interval, in the units of its departures.
    pub(super) fn half_width(&self, index: usize, head: &Head) -> f32 {
        let (Some(recent), Some(calibration)) = (
            self.state.recent.get(index),
            self.state.calibrations.get(index),
        ) else {
            return 0.0;
        };
        if !(L::STAGES.has(Stages::INTERVALS) && self.design.settings.miss_rate > 0.0) {
            return 0.0;
        }
        let scale = if Self::is_window(head) {
            // An outcome from 0 to 1 varies least where its mean is near either end.
            let mean = head.offset + recent.departure / head.gain;
            (greatest(0.0, mean * (1.0 - mean)) + LEAST_VARIANCE) * head.gain
        } else {
            recent.error + CALM_SHARE * head.error
        };
        calibration.quantile * scale
    }

    /// The answer for a `departure`, in the user's units. `reading` is the head's input.
    pub(super) fn answer(&self, head: &Head, reading: f32, departure: f32) -> f32 {
        let gain = self.gain_of(head);
        let distance = if gain > 0.0 { departure / gain } else { 0.0 };
        let [mut low, mut high] = head.bounds;
        if Self::is_average(head) {
            let input = self.design.inputs.get(usize::from(head.input));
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
        let mut answer = head.offset + distance;
        if head.kind == Head::SUM {
            // A sum has no sign that no reward has had.
            let [lowest, highest] = self.common.rewards;
            low = if lowest < 0.0 { low } else { 0.0 };
            high = if highest > 0.0 { high } else { 0.0 };
        } else if departure >= head.departure_of_event(1.0) {
            answer = 1.0;
        }
        if head.kind == Head::TIME {
            answer = (1.0 - answer) * high;
        }
        within(answer, low, high)
    }

    /// Writes a head's answer and interval.
    pub(super) fn publish(&mut self, index: usize, head: &Head, reading: f32, departure: f32) {
        let answer = self.answer(head, reading, departure);
        let mut interval = [answer; 2];
        if L::STAGES.has(Stages::INTERVALS)
            && self.design.settings.miss_rate > 0.0
            && !(Self::is_window(head) && self.is_event(head))
        {
            let width = self.half_width(index, head);
            let width = if head.kind == Head::TIME {
                -width
            } else {
                width
            };
            interval =
                [departure - width, departure + width].map(|end| self.answer(head, reading, end));
        }
        if let (Some(place), Some(work)) = (
            self.state.answers.get_mut(index),
            self.state.work.get_mut(index),
        ) {
            (*place, work.interval) = (answer, interval);
        }
    }

    /// How far the world is from behaving as predicted: the recent TD error over the greatest that is
    /// expected or, as with a stuck sensor, the least activity that is expected over the recent
    /// one. It is that of the most surprised head. Values up to 1 are usual.
    pub fn surprise(&self) -> f32 {
        let mut surprise = 0.0;
        for (head, recent) in self.design.heads.iter().zip(self.state.recent.iter()) {
            let [calm, busy] = head.expected;
            if busy > 0.0 {
                surprise = greatest(surprise, recent.error / busy);
            }
            let activity = greatest(recent.activity, calm * (1.0 / RUNAWAY));
            if activity > 0.0 {
                surprise = greatest(surprise, calm / activity);
            }
        }
        least(surprise, RUNAWAY)
    }
}

impl Horizon {
    /// Whether a window's test holds for this value of its input.
    #[inline]
    pub fn holds(&self, reading: f32) -> bool {
        match self.kind {
            Self::AT_MOST => reading <= self.threshold,
            Self::AT_LEAST => reading >= self.threshold,
            _ => false,
        }
    }
}
