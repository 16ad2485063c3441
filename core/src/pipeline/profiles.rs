//! Learned tables of how an input changes, or how often an event is on, through a period.

use super::build::Build;
use super::clock::{Clock, Interval};
use super::guard::Guard;
use super::maths::{clip, flush, greatest, least};
use super::records::{Feature, Profile};
use super::stages::{Linked, Stages};
use super::words::at;

/// A profile's coming changes are added until their weight is this small.
const FAINTEST: f32 = 0.02;

pub(super) struct Profiles<'a> {
    /// The bins of all profiles, and how many periods each profile has seen.
    pub bins: &'a mut [f32],
    pub cycles: &'a mut [f32],
}

/// Where in its period a profile stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// Its first bin among all, how many it has, and the present one of those.
    start: usize,
    bins: usize,
    bin: usize,
    /// The share of a bin that the last step took, and that is still to come.
    span: f32,
    rest: f32,
}

impl Place {
    pub fn of<L: Linked>(
        design: &Build<'_, L>,
        profile: usize,
        clock: &Clock<'_>,
        step: &Interval,
    ) -> Self {
        let Some(&Profile {
            period: index,
            start,
            bins,
            ..
        }) = design.profiles.get(profile)
        else {
            return Self::default();
        };
        let Some(period) = design.periods.get(usize::from(index)) else {
            return Self::default();
        };
        let position = clock.turns(design, index.into(), step.ago) * f32::from(bins);
        let bin = (position as u16).min(bins.saturating_sub(1));
        let span = design.length_of(period.timed != 0, step.ticks) * f32::from(bins)
            / period.length as f32;
        Self {
            start: start.into(),
            bins: bins.into(),
            bin: bin.into(),
            span,
            rest: greatest(0.0, (f32::from(bin) + 1.0 - position) - span),
        }
    }
}

impl Profiles<'_> {
    /// The change that a profile expected of the last step.
    pub fn expected(&self, place: Place) -> f32 {
        place.span * at(self.bins, place.start + place.bin)
    }

    /// The sum of a profile's coming changes, with the `discount` for each bin.
    pub fn ahead(&self, place: Place, discount: f32) -> f32 {
        let Place {
            start,
            bins,
            mut bin,
            rest,
            ..
        } = place;
        let mut sum = rest * at(self.bins, start + bin);
        let mut weight = 1.0 - rest * (1.0 - discount);
        for _ in 0..bins {
            bin = if bin + 1 < bins { bin + 1 } else { 0 };
            sum += weight * at(self.bins, start + bin);
            weight *= discount;
            if weight < FAINTEST {
                break;
            }
        }
        sum
    }

    /// The sum of a profile's changes over the next so many `bins`, of one period at most.
    pub fn within(&self, place: Place, bins: f32) -> f32 {
        let (mut bin, mut part, mut left, mut sum) = (place.bin, place.rest, bins, 0.0);
        for _ in 0..=place.bins {
            sum += least(part, left) * at(self.bins, place.start + bin);
            (bin, left, part) = (
                if bin + 1 < place.bins { bin + 1 } else { 0 },
                left - part,
                1.0,
            );
            if left <= 0.0 {
                break;
            }
        }
        sum
    }

    /// Moves the present bin of each profile toward the last step's change. A young profile
    /// takes the plain mean.
    pub fn learn<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        guard: &Guard<'_>,
        clock: &Clock<'_>,
        step: &Interval,
    ) {
        for (index, (profile, cycles)) in design.profiles.iter().zip(&mut *self.cycles).enumerate()
        {
            let Place {
                start, bin, span, ..
            } = Place::of(design, index, clock, step);
            let input = usize::from(profile.input);
            let change = match input.checked_sub(design.inputs.len()) {
                Some(horizon) if L::STAGES.has(Stages::EVENTS) => {
                    if design.has_come(horizon, guard.sight()) {
                        span
                    } else {
                        0.0
                    }
                }
                _ => clip(at(guard.changes, input) * guard.gain(input), Feature::CLIP),
            };
            if let Some(mean) = self.bins.get_mut(start + bin) {
                let rate = greatest(profile.rate, 1.0 / (1.0 + *cycles));
                *mean = flush(*mean + rate * (change - span * *mean) / greatest(1.0, span));
                *cycles += span / f32::from(profile.bins);
            }
        }
    }
}
