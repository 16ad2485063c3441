//! The tests that windows wait for, and the link through which they answer.
//!
//! A chance is p = σ(logit p₀ + z), where p₀ is the base rate and z is what the weights say. A wait
//! answers alike with the share of its window that is left at the event, so a countdown's error
//! shrinks with what remains of it.

use super::build::Build;
use super::clock::Interval;
use super::guard::{Guard, Sight};
use super::maths::{decay, flush, greatest, least, significant};
use super::records::{Head, Horizon, Settings, Test};
use super::stages::{Linked, Stages};
use super::words::at;

/// How long a test has held while it does not.
const BROKEN: f32 = -1.0;
/// A chance is certain only by definition. No log of a device can vouch for longer odds than these.
pub(super) const LEAST_CHANCE: f32 = 1e-4;
/// One outcome moves z by no more than this, however sure the answer was.
const LARGEST_STEP: f32 = 3.0;

impl Guard<'_> {
    /// Follows each test to the row that `step` led to.
    pub fn watch<L: Linked>(&mut self, design: &Build<'_, L>, step: &Interval) {
        for (index, watch) in self.watches.iter_mut().enumerate() {
            let (horizon, test) = (design.horizon(index), design.test_of(index));
            let length = design.length_of(horizon.timed != 0, step.ticks);
            watch.held = match design.holds(index, self.readings) {
                true if step.follows && watch.held >= 0.0 => {
                    least(watch.held + length, test.lasting)
                }
                true => 0.0,
                false => BROKEN,
            };
            if step.follows {
                let time = length / horizon.length;
                let keep = test.span / (test.span + time);
                watch.moved =
                    significant(keep * watch.moved + at(self.changes, horizon.input as usize));
                watch.time = flush(keep * watch.time + time);
            } else {
                (watch.moved, watch.time) = (0.0, 0.0);
            }
        }
    }
}

impl Head {
    /// The chance, or the share of the window, whose odds are e^`z` times those of its offset.
    pub fn share_at(&self, z: f32) -> f32 {
        odds_times(self.offset, z)
    }

    /// The same as a departure.
    #[inline]
    pub fn departure_at(&self, z: f32) -> f32 {
        (self.share_at(z) - self.offset) * self.gain
    }

    /// The slope and the curvature of the log likelihood of an `outcome` at `z`. A row at the base
    /// rate has a curvature of 1, as a row of plain least squares does.
    pub fn likelihood(&self, z: f32, outcome: f32) -> [f32; 2] {
        let (p, scale) = (self.share_at(z), 1.0 / (self.offset * (1.0 - self.offset)));
        let slope = scale * ((self.offset + outcome / self.gain) - p);
        let curvature = scale * (p * (1.0 - p));
        [
            slope,
            greatest(curvature, slope.abs() * (1.0 / LARGEST_STEP)),
        ]
    }
}

/// The chance whose odds are e^`z` times those of `chance`.
pub(super) fn odds_times(chance: f32, z: f32) -> f32 {
    let (mut yes, mut no) = (chance, 1.0 - chance);
    *(if z > 0.0 { &mut no } else { &mut yes }) *= decay(z.abs());
    yes / (yes + no)
}

impl<L: Linked> Build<'_, L> {
    /// Whether a head answers through the link.
    #[inline(always)]
    pub fn is_linked(&self, head: &Head) -> bool {
        self.has(Stages::EVENTS, Settings::EVENTS) && head.waits()
    }

    /// Whether its network does too. One with the whole share is a baseline, which has no link.
    #[inline(always)]
    pub fn is_network_linked(&self, head: &Head) -> bool {
        self.is_linked(head) && head.share < 1.0
    }

    #[inline]
    pub fn test_of(&self, horizon: usize) -> Test {
        let test = self.tests.get(horizon).copied();
        (test.filter(|_| L::STAGES.has(Stages::EVENTS))).unwrap_or(Test::PLAIN)
    }

    /// A horizon, and what its test compares with the threshold.
    #[inline]
    pub fn tested(&self, index: usize, readings: &[f32]) -> (&Horizon, f32) {
        let horizon = self.horizon(index);
        let reading = at(readings, horizon.input as usize);
        match readings.get(self.test_of(index).against as usize) {
            Some(other) => (horizon, reading - other),
            None => (horizon, reading),
        }
    }

    /// Whether a horizon's test holds, for however short a time.
    #[inline]
    pub fn holds(&self, horizon: usize, readings: &[f32]) -> bool {
        let (horizon, value) = self.tested(horizon, readings);
        horizon.holds(value)
    }

    /// Whether it has held for as long as it must.
    #[inline]
    pub fn has_come(&self, horizon: usize, sight: Sight<'_>) -> bool {
        let (lasting, watch) = (self.test_of(horizon).lasting, sight.watches.get(horizon));
        self.holds(horizon, sight.readings)
            && (lasting.to_bits() == 0 || watch.is_none_or(|watch| watch.held >= lasting))
    }

    /// Whether the event of a head's window is on.
    #[inline]
    pub fn is_event(&self, head: &Head, sight: Sight<'_>) -> bool {
        self.is_window(head) && self.has_come(head.horizon.into(), sight)
    }

    /// How far a horizon's input is from passing its test, and 1 or −1 for the way there.
    pub fn distance(&self, horizon: usize, readings: &[f32]) -> [f32; 2] {
        let (horizon, value) = self.tested(horizon, readings);
        let way = horizon.way();
        [
            greatest(0.0, significant(way * (horizon.threshold - value))),
            way,
        ]
    }

    /// The share of a window that is left when its input meets the threshold, if it goes on moving by
    /// `trend` in each `span` of the window.
    pub fn reach(&self, horizon: usize, readings: &[f32], span: f32, trend: f32) -> f32 {
        let (horizon, value) = self.tested(horizon, readings);
        let needed = significant(span * significant(horizon.threshold - value));
        let nears = needed.is_sign_negative() == trend.is_sign_negative();
        if nears && needed.abs() < trend.abs() {
            (trend - needed) / trend
        } else {
            0.0
        }
    }
}

/// The windows that it takes to cover `distance` at a `speed` of so much in each `span` of a window.
/// It comes smoothly to a few windows at most, and to a small part of one at least.
pub(super) fn windows_to_go(distance: f32, span: f32, speed: f32) -> f32 {
    const MOST: f32 = 8.0;
    const LEAST: f32 = 1.0 / 512.0;
    let needed = significant(span * distance);
    match needed > 0.0 {
        true => needed / (greatest(0.0, speed) + needed * (1.0 / MOST)) + LEAST,
        false => LEAST,
    }
}
