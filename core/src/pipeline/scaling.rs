//! How one input is standardised, and where its fence stands, as both follow a world that changes.

use super::maths::{fraction, greatest, least, significant, within};
use super::records::Input;
use super::state::Scaler;

/// A scaling that has left the design's has its fence this many spreads from its mean.
const FENCE_SPREADS: f32 = 32.0;
/// The spread widens once a reading's mean deviation is twice the design's spread.
const SPREAD_PER_DEVIATION: f32 = 0.5;
/// The centre follows a mean that is this many spreads away, until it is back within one.
const DRIFT_SPREADS: f32 = 3.0;
/// A scaling is left behind if it has strayed this many times as far as its reading, or as a spread.
const STRAYED: f32 = 4.0;
/// A spread that has grown about the same centre counts for this many times less.
const GROWN: f32 = 16.0;

impl Scaler {
    pub fn new(input: &Input) -> Self {
        Self {
            gain: gain_of(input.spread),
            ..Self::default()
        }
    }

    /// One that has come to standardise by (reading − `centre`) · `gain`.
    pub fn placed(input: &Input, centre: f32, gain: f32) -> Self {
        let (shift, has_changed) = (centre - input.centre, gain > 0.0 && gain != input.gain());
        Self {
            shift,
            gain,
            mean: shift,
            deviation: if has_changed {
                1.0 / (SPREAD_PER_DEVIATION * gain)
            } else {
                0.0
            },
        }
    }

    /// `reading` in spreads from the centre.
    #[inline]
    pub fn level(&self, input: &Input, reading: f32) -> f32 {
        ((reading - input.centre) - self.shift) * self.gain
    }

    /// `reading`, brought within the design's fence or the one about its recent values.
    pub fn fenced(&self, input: &Input, reading: f32) -> f32 {
        let (mean, reach) = (input.centre + self.mean, FENCE_SPREADS * self.deviation);
        let [floor, ceiling] = input.fence;
        within(
            reading,
            least(floor, mean - reach),
            greatest(ceiling, mean + reach),
        )
    }

    /// Follows a reading that has moved or grown for good, and comes home when the reading does.
    pub fn adapt(&mut self, input: &Input, reading: f32, rate: f32) {
        let distance = (self.fenced(input, reading) - input.centre) - self.mean;
        self.mean = significant(self.mean + rate * distance);
        self.deviation = significant(self.deviation + rate * (distance.abs() - self.deviation));
        let spread = greatest(input.spread, SPREAD_PER_DEVIATION * self.deviation);
        let away = self.shift.abs() > spread;
        let leash = if away { spread } else { DRIFT_SPREADS * spread };
        let target = if self.mean.abs() > leash {
            self.mean
        } else {
            0.0
        };
        self.shift = significant(self.shift + rate * (target - self.shift));
        self.gain = gain_of(spread);
    }

    /// Whether it has followed its input far away, from where `reading` has come back. An input that
    /// never varied has no home.
    pub fn is_left_behind(&self, input: &Input, reading: f32) -> bool {
        // A reading that has only grown passes its centre often, and then has not come back.
        let reach = greatest(
            self.deviation * (1.0 / GROWN),
            2.0 * self.mean.abs() - self.deviation,
        );
        let distance = greatest((reading - input.centre).abs(), input.spread);
        input.spread > 0.0 && reach > STRAYED * distance
    }
}

/// Whether any reading has come back from where its scaling followed it.
pub(super) fn any_left_behind(scalers: &[Scaler], inputs: &[Input], readings: &[f32]) -> bool {
    let mut all = scalers.iter().zip(inputs).zip(readings);
    all.any(|((scaler, input), &reading)| scaler.is_left_behind(input, reading))
}

fn gain_of(spread: f32) -> f32 {
    if significant(spread) > 0.0 {
        1.0 / spread
    } else {
        0.0
    }
}

impl Input {
    /// What brings it to its spreads, or zero if it does not vary.
    pub(crate) fn gain(&self) -> f32 {
        gain_of(self.spread)
    }

    /// Whether `reading` is past the fence of the design.
    #[inline]
    pub(super) fn is_past_fence(&self, reading: f32) -> bool {
        reading < self.fence[0] || reading > self.fence[1]
    }

    /// The change from one value to another. That of a direction is the shorter way round.
    #[inline]
    pub fn change(&self, from: f32, to: f32) -> f32 {
        if self.turn > 0.0 {
            self.turn * fraction((to - from) / self.turn)
        } else {
            to - from
        }
    }
}
