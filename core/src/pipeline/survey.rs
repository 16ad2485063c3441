//! Finds, as it runs, what `tinytd fit` would have found in a log: what is usual for each reading,
//! the size of each feature, and the level and the unit of rewards.
//!
//! Row n moves each of them by 2/(n + 2), so it counts n times as much as the first, and a sensor
//! that was still warming up is soon forgotten. When the survey is over the model runs like a
//! fitted one. It is taken up again if the world turns out to be another.

use super::build::Build;
use super::guard::{Guard, Verdict};
use super::maths::{clip, exceeds, greatest, least, significant, within};
use super::records::{Feature, Input, LIMIT};
use super::stages::Linked;
use super::state::{Payoff, Progress, Scaler};
use super::words::at;

/// The fences go up after so many rows.
const SETTLING_ROWS: f32 = 16.0;
/// A survey that is taken up again has this share of its rows behind it.
const RESUMED: f32 = 0.125;
/// A reading's range counts as six spreads at most. Its mean deviation alone would blow up the bursts
/// of a reading that mostly rests.
const SPREAD_PER_RANGE: f32 = 1.0 / 6.0;
/// Its fence stands this many ranges outside its range, as after a fit.
const FENCE_RANGES: f32 = 8.0;
/// The mean absolute deviation of a normal variable is 0.8 of its standard deviation.
const DEVIATION_PER_SPREAD: f32 = 0.8;
/// A reading that varies by less than this share of its spread was surveyed in a spell of nonsense.
const DWARFED: f32 = 1.0 / 256.0;
/// A feature is enlarged by at most the inverse of this. Beyond that it would be only noise.
const LEAST_SIZE: f32 = 0.005;
/// After the survey, the features' sizes go on moving this many times as fast as a scaling does.
const LATER_HASTE: f32 = 0.25;
/// A reward this many times the unit of rewards becomes the unit.
const LARGEST_REWARD: f32 = 256.0;

pub(super) struct Survey<'a> {
    /// One if the design is surveyed.
    pub progress: &'a mut [Progress],
    /// What each feature is divided by.
    pub sizes: &'a mut [f32],
}

impl Survey<'_> {
    /// Takes the design's guesses, before any row.
    pub fn start<L: Linked>(&mut self, design: &Build<'_, L>, guard: &mut Guard<'_>) {
        self.progress.fill(Progress {
            rows: 0.0,
            rate: 1.0,
        });
        self.sizes.fill(1.0);
        for (found, input) in guard.found.iter_mut().zip(design.inputs) {
            *found = *input;
        }
    }

    /// How far the latest row moves what has been found. It is zero once the survey is over.
    #[inline]
    pub fn rate(&self) -> f32 {
        self.progress.first().map_or(0.0, |progress| progress.rate)
    }

    /// Goes on for most of its length again.
    pub fn resume<L: Linked>(&mut self, design: &Build<'_, L>) {
        if let Some(progress) = self.progress.first_mut() {
            progress.rows = least(progress.rows, RESUMED * length(design));
            progress.rate = 2.0 / (progress.rows + 2.0);
        }
    }

    /// Takes in the guard's readings, of which it gave this `verdict`. Says whether that ends the survey.
    pub fn take_readings<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        guard: &mut Guard<'_>,
        verdict: Verdict,
    ) -> bool {
        let is_on = self.rate().to_bits() != 0;
        if (is_on && verdict == Verdict::Wild) || (!is_on && is_misjudged(design, guard)) {
            self.resume(design);
        }
        let Some(progress) = self.progress.first_mut() else {
            return false;
        };
        if progress.rate.to_bits() == 0 || verdict == Verdict::Glitch {
            return false;
        }
        let (rows, rate) = (progress.rows, 2.0 / (progress.rows + 2.0));
        let is_over = rows >= length(design);
        (progress.rows, progress.rate) = (rows + 1.0, if is_over { 0.0 } else { rate });

        let records = guard.found.iter_mut().zip(&mut *guard.scalers);
        let inputs = design.inputs.iter().zip(&*guard.readings);
        for ((found, scaler), (given, &reading)) in records.zip(inputs) {
            if given.turn > 0.0 {
                continue;
            }
            found.take_in(given, reading, rate);
            if given.is_open() && rows >= SETTLING_ROWS {
                found.widen_fence();
            }
            *scaler = Scaler {
                deviation: DEVIATION_PER_SPREAD * found.spread,
                ..Scaler::new(found)
            };
        }
        is_over
    }

    /// Brings the features whose size the design could only guess to about unit size.
    pub fn scale<L: Linked>(&self, design: &Build<'_, L>, values: &mut [f32]) {
        for ((feature, value), size) in design.features.iter().zip(values).zip(&*self.sizes) {
            if feature.is_of_history() {
                *value = clip(*value / size, Feature::CLIP);
            }
        }
    }

    /// Takes in the `values` that were so scaled. A zero says nothing of a size.
    pub fn take_features<L: Linked>(&mut self, design: &Build<'_, L>, values: &[f32]) {
        let rate = greatest(self.rate(), LATER_HASTE / length(design));
        for ((feature, value), size) in design.features.iter().zip(values).zip(&mut *self.sizes) {
            if feature.is_of_history() && value.to_bits() != 0 {
                let excess = value.abs() * (1.0 / DEVIATION_PER_SPREAD) - 1.0;
                *size = within(*size + rate * excess * *size, LEAST_SIZE, Feature::CLIP);
            }
        }
    }

    /// Takes in the `reward` of a step with these `discounts`. Says whether the unit of rewards has
    /// changed, so that the weights no longer hold.
    pub fn take_reward(&self, payoffs: &mut [Payoff], reward: f32, discounts: &[f32]) -> bool {
        let (rate, mut has_changed) = (self.rate(), false);
        for (payoff, discount) in payoffs.iter_mut().zip(discounts) {
            let is_first = payoff.gain.to_bits() == 0;
            if (is_first || exceeds(reward * payoff.gain, LARGEST_REWARD))
                && significant(reward).to_bits() != 0
            {
                (payoff.gain, has_changed) = (1.0 / reward.abs(), !is_first);
            }
            // The constant that best solves the Bellman equation.
            payoff.reward = significant(payoff.reward + rate * (reward - payoff.reward));
            payoff.fading = significant(payoff.fading + rate * ((1.0 - discount) - payoff.fading));
            if payoff.fading > 0.0 {
                payoff.level = clip_large(payoff.reward / payoff.fading);
            }
        }
        has_changed
    }
}

/// The rows that a survey takes: those over which a scaling follows a lasting change.
fn length<L: Linked>(design: &Build<'_, L>) -> f32 {
    design.inputs.len() as f32 / design.settings.adaptation
}

fn clip_large(value: f32) -> f32 {
    within(value, -LIMIT, LIMIT)
}

/// Whether a reading that has just moved has long varied far less than the survey found, or never did there.
fn is_misjudged<L: Linked>(design: &Build<'_, L>, guard: &Guard<'_>) -> bool {
    let mut records = guard.found.iter().zip(&*guard.scalers).enumerate();
    records.any(|(index, (found, scaler))| {
        at(guard.changes, index) != 0.0
            && design.inputs.get(index).is_some_and(|it| it.turn == 0.0)
            && (scaler.deviation < DWARFED * found.spread || found.spread == 0.0)
    })
}

impl Input {
    /// Whether the design knows no range for it.
    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.fence[1] >= LIMIT
    }

    /// Moves its centre and spread by the share `rate` toward `reading`. Its range closes in on the centre as fast,
    /// but always holds the reading, as far as the range that was `given` does.
    fn take_in(&mut self, given: &Self, reading: f32, rate: f32) {
        let reading = match given.is_open() {
            true => reading,
            false => within(reading, given.familiar[0], given.familiar[1]),
        };
        let toward = |from: f32, to: f32| significant((1.0 - rate) * (from - to)) + to;
        self.centre = toward(self.centre, reading);
        let [low, high] = self.familiar.map(|end| toward(end, self.centre));
        self.familiar = [least(low, reading), greatest(high, reading)];
        let deviation = (reading - self.centre).abs() * (1.0 / DEVIATION_PER_SPREAD);
        let least_spread = SPREAD_PER_RANGE * (self.familiar[1] - self.familiar[0]);
        self.spread = significant(greatest(toward(self.spread, deviation), least_spread));
    }

    /// Puts up its fence once it has varied. A fence never closes, or a switch that has long been off
    /// would be doubted.
    fn widen_fence(&mut self) {
        let margin = FENCE_RANGES * (self.familiar[1] - self.familiar[0]);
        let fence = [self.familiar[0] - margin, self.familiar[1] + margin].map(clip_large);
        if self.spread > 0.0 {
            self.fence = match self.is_open() {
                true => fence,
                false => [
                    least(self.fence[0], fence[0]),
                    greatest(self.fence[1], fence[1]),
                ],
            };
        }
    }
}
