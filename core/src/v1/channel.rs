//! One reading's scaling, and the guard against bad values of it.

use crate::error::is_magnitude;
use crate::pipeline::{LIMIT, is_fault_code};
use crate::{Error, Setting};

/// Standardised features are clipped here.
const CLIP: f32 = 5.0;
/// The fence stands this many usual ranges outside the usual range. A gate on a robust spread
/// would refuse real data: a current that is mostly zero has none.
const FENCE_RANGES: f32 = 8.0;
/// While there is only a spread to go by, the usual range is taken as this many of them each way.
const RANGE_SPREADS: f32 = 4.0;
/// A reading whose slow mean has moved this many spreads drags the centre after it.
const DRIFT_SPREADS: f32 = 3.0;
const DRIFT_RATE: f32 = 1.0 / 1024.0;

/// What is usual for one reading.
///
/// Without it a predictor estimates this from the first 1,024 observations that it learns from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Scaling {
    /// The low end of the usual range, and the first knot.
    pub low: f32,
    /// The high end of the usual range, and the last knot.
    pub high: f32,
    /// The mean.
    pub centre: f32,
    /// The standard deviation. With zero, the reading is ignored until it is seen to vary.
    pub spread: f32,
    /// The typical size of the reading minus its fast and its slow moving average.
    pub trend_spreads: [f32; 2],
}

impl Scaling {
    /// For a reading that is spread about evenly from `low` to `high`.
    pub const fn range(low: f32, high: f32) -> Self {
        let spread = 0.25 * (high - low);
        Self {
            low,
            high,
            centre: 0.5 * (low + high),
            spread,
            trend_spreads: [0.5 * spread; 2],
        }
    }

    /// The lowest and highest reading that is trusted at once.
    pub(super) fn fence(&self) -> (f32, f32) {
        let range = self.high - self.low;
        // Nothing says how far a reading that has never varied may go, so be generous.
        let margin = if range > 0.0 {
            FENCE_RANGES * range
        } else {
            (20.0 * self.low.abs()).max(1000.0)
        };
        (
            (self.low - margin).max(-LIMIT),
            (self.high + margin).min(LIMIT),
        )
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let within = |value: f32| value.abs() <= LIMIT;
        let [fast, slow] = self.trend_spreads;
        let spreads = is_magnitude(self.spread) && is_magnitude(fast) && is_magnitude(slow);
        let places = within(self.low) && within(self.high) && within(self.centre);
        Setting::Scaling.require(spreads && places && self.low <= self.high)
    }
}

/// The reciprocal of a spread, or zero for a reading that does not vary.
pub(super) fn gain_of(spread: f32) -> f32 {
    if spread > 1e-16 { 1.0 / spread } else { 0.0 }
}

#[inline]
pub(super) fn clip(feature: f32) -> f32 {
    // The usual case takes one comparison of integers, in place of two of floats.
    if feature.abs().to_bits() <= CLIP.to_bits() {
        feature
    } else {
        clip_far(feature)
    }
}

#[cold]
#[inline(never)]
fn clip_far(feature: f32) -> f32 {
    feature.clamp(-CLIP, CLIP)
}

/// What the guard makes of a reading, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// Inside the fence.
    Usual,
    /// Outside the fence, like something in the observation before: believed, and clipped.
    Lasting,
    /// Outside the fence, out of the blue: the last good reading stands in.
    Isolated,
    /// Outside the fence, and a fault code: the last good reading stands in, however long it lasts.
    Fault,
}

/// The stored words of one reading.
pub(super) struct Channel<'a> {
    pub centre: &'a mut f32,
    pub gain: &'a mut f32,
    floor: &'a mut f32,
    ceiling: &'a mut f32,
    /// A slow mean of the standardised reading, which shows drift.
    level: &'a mut f32,
    /// The last reading that was believed, clipped to the fence.
    pub reading: &'a mut f32,
}

impl<'a> Channel<'a> {
    pub const WORDS: usize = 6;

    #[inline]
    pub fn new(words: &'a mut [f32; Channel::WORDS]) -> Self {
        let [centre, gain, floor, ceiling, level, reading] = words;
        Self {
            centre,
            gain,
            floor,
            ceiling,
            level,
            reading,
        }
    }

    /// Leaves readings as they are, and trusts all up to `largest` in size.
    pub fn open(&mut self, largest: f32) {
        (*self.gain, *self.floor, *self.ceiling) = (1.0, -largest, largest);
    }

    /// Says whether the warm-up must pass this reading over. No drift is tracked until the warm-up
    /// ends, so the sign of that zero can hold the mark.
    pub fn mark_given(&mut self, given: bool) {
        *self.level = if given { -0.0 } else { 0.0 };
    }

    pub fn is_given(&self) -> bool {
        self.level.is_sign_negative()
    }

    pub fn set_fence(&mut self, scaling: &Scaling) {
        (*self.floor, *self.ceiling) = scaling.fence();
    }

    #[inline]
    pub fn scaled(&self, reading: f32) -> f32 {
        (reading - *self.centre) * *self.gain
    }

    #[inline]
    pub fn fenced(&self, reading: f32) -> f32 {
        reading.max(*self.floor).min(*self.ceiling)
    }

    /// Judges `reading`, and keeps it if it is believed. `lasting` tells whether the observation
    /// before had a reading outside its fence too.
    #[inline]
    pub fn admit(&mut self, reading: f32, lasting: bool) -> Trust {
        if *self.floor <= reading && reading <= *self.ceiling {
            *self.reading = reading;
            Trust::Usual
        } else if is_fault_code(reading) {
            Trust::Fault
        } else if lasting {
            *self.reading = self.fenced(reading);
            Trust::Lasting
        } else {
            Trust::Isolated
        }
    }

    /// Moves the fence a little toward a reading outside it, so that a new level or a recurring
    /// event is learned from after a while, and a burst of garbage never is.
    pub fn give_way(&mut self, reading: f32, trust: Trust) {
        let width = *self.ceiling - *self.floor;
        let near = (reading - self.fenced(reading)).abs() < 8.0 * width;
        if trust == Trust::Lasting || (trust == Trust::Isolated && near) {
            // The second term keeps a narrow fence far from zero from being stuck in rounding.
            let step = width / 16.0 + self.ceiling.abs() * 1e-6;
            *self.floor = (*self.floor - step).max(-LIMIT);
            *self.ceiling = (*self.ceiling + step).min(LIMIT);
        }
    }

    /// Takes the `count`th reading into the estimates of the centre and spread.
    pub fn warm_up(&mut self, count: u32, fenced: bool) {
        // Reading k counts as k³, so that a bad one before the fence is up is soon forgotten.
        let rate = 4.0 / (count as f32 + 3.0);
        let deviation = *self.reading - *self.centre;
        // The mean absolute deviation of a normal variable is 0.8 of its standard deviation.
        let sample = if count == 1 {
            0.0
        } else {
            1.25 * deviation.abs()
        };
        let old = if *self.gain > 0.0 {
            1.0 / *self.gain
        } else {
            0.0
        };
        let spread = old + rate * (sample - old);
        *self.centre += rate * deviation;
        *self.gain = gain_of(spread);
        if fenced {
            let reach = RANGE_SPREADS * spread;
            self.set_fence(&Scaling::range(*self.centre - reach, *self.centre + reach));
        }
    }

    /// Drags the centre after a reading that has left for good, before clipping hides it.
    #[inline]
    pub fn follow_drift(&mut self) {
        // The offset keeps a mean of zeros from sinking into the slow subnormal numbers.
        *self.level += DRIFT_RATE * (clip(self.scaled(*self.reading)) + 1e-20 - *self.level);
        if self.level.abs() > DRIFT_SPREADS {
            *self.centre += DRIFT_RATE * (*self.reading - *self.centre);
        }
    }
}
