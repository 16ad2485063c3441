//! The first stage: keeps bad readings out, and standardises the rest.

use super::maths::{exceeds, fraction, greatest, least, within};
use super::records::{Input, Settings};
use super::stages::{Linked, Stages};
use super::state::{Scaler, count};
use super::{LIMIT, Pipeline, is_fault_code};
use crate::error::Error;

/// A scaling that has left the design's has its fence this many spreads from its mean.
const FENCE_SPREADS: f32 = 32.0;
/// The spread widens once a reading's mean deviation is twice the design's spread.
const SPREAD_PER_DEVIATION: f32 = 0.5;
/// The centre follows a mean that is this many spreads away, until it is back within one.
const DRIFT_SPREADS: f32 = 3.0;
/// A reading with less spread than this does not vary.
const LEAST_SPREAD: f32 = 1e-16;
/// A reward this many times larger than any before is doubted.
const REWARD_FENCE: f32 = 64.0;
/// Each doubted reward widens that fence by this factor, so that a true one soon gets in.
const REWARD_WIDENING: f32 = 8.0;
/// Importance ratios count as this at most. Beyond it, one row would outweigh all others.
const LARGEST_RATIO: f32 = 100.0;

/// What the guard makes of an observation, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Usual,
    /// Outside the range of training, but inside the fence.
    Unfamiliar,
    /// Past the fence, and a fault code: the last good value stands in, however long that lasts.
    Fault,
    /// Past the fence. Out of the blue, the last good value stands in; after another, it is believed.
    Wild,
}

impl Scaler {
    pub(super) fn new(input: &Input) -> Self {
        Self {
            gain: gain_of(input.spread),
            ..Self::default()
        }
    }

    /// `reading` in spreads from the centre.
    #[inline]
    pub(super) fn level(&self, input: &Input, reading: f32) -> f32 {
        ((reading - input.centre) - self.shift) * self.gain
    }

    fn spread(&self, input: &Input) -> f32 {
        greatest(input.spread, SPREAD_PER_DEVIATION * self.deviation)
    }

    /// `reading`, brought within the design's fence or the one about its recent values.
    fn fenced(&self, input: &Input, reading: f32) -> f32 {
        let (mean, reach) = (input.centre + self.mean, FENCE_SPREADS * self.deviation);
        let [floor, ceiling] = input.fence;
        within(
            reading,
            least(floor, mean - reach),
            greatest(ceiling, mean + reach),
        )
    }

    /// Follows a reading that has moved or grown for good, and comes home when the reading does.
    fn adapt(&mut self, input: &Input, reading: f32, rate: f32) {
        let distance = (self.fenced(input, reading) - input.centre) - self.mean;
        self.mean = significant(self.mean + rate * distance);
        self.deviation = significant(self.deviation + rate * (distance.abs() - self.deviation));
        let spread = self.spread(input);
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
}

/// A number in a reading's own units, or zero if it is too small to be a spread.
#[inline]
pub(super) fn significant(value: f32) -> f32 {
    if exceeds(value, LEAST_SPREAD) {
        value
    } else {
        0.0
    }
}

fn gain_of(spread: f32) -> f32 {
    if exceeds(spread, LEAST_SPREAD) {
        1.0 / spread
    } else {
        0.0
    }
}

impl Input {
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

impl<L: Linked> Pipeline<'_, L> {
    /// Whether each reading is there, or may be stood in for. If all are missing, nothing is known,
    /// unless readings come only when they change.
    pub(super) fn is_complete(&self, readings: &[f32]) -> bool {
        let mut present = readings.len() == 1 || self.design.settings.has(Settings::HOLD);
        let waits = self.design.inputs.iter().zip(self.state.missing.iter());
        for (reading, (input, &missing)) in readings.iter().zip(waits) {
            if reading.is_finite() {
                present = true;
            } else if missing >= input.patience {
                return false;
            }
        }
        present
    }

    /// From a refused row, keeps the believable readings of inputs that have no stand-in. Otherwise
    /// inputs that take turns could never start.
    pub(super) fn gather(&mut self, readings: &[f32]) {
        let state = &mut self.state;
        let scalings = self.design.inputs.iter().zip(state.scalers.iter());
        let history = state.readings.iter_mut().zip(state.missing.iter_mut());
        let all = readings.iter().zip(scalings).zip(history);
        for ((&reading, (input, scaler)), (last, missing)) in all {
            let is_lacking = input.patience > 0 && *missing >= input.patience;
            if is_lacking && reading.is_finite() && scaler.fenced(input, reading) == reading {
                (*last, *missing) = (reading, 0);
            }
        }
    }

    /// Takes the readings that are believed, and notes how each has changed.
    pub(super) fn admit(&mut self, readings: &[f32], follows: bool) -> Verdict {
        let state = &mut self.state;
        let mut worst = Verdict::Usual;
        let scalings = self.design.inputs.iter().zip(state.scalers.iter());
        let history = state.readings.iter_mut().zip(state.missing.iter_mut());
        let all = readings.iter().zip(scalings).zip(history);
        for (((&reading, (input, scaler)), (last, missing)), change) in all.zip(&mut *state.changes)
        {
            let before = if follows { *last } else { reading };
            *change = 0.0;
            if !reading.is_finite() {
                count(missing);
                continue;
            }
            *missing = 0;
            let verdict = if input.familiar[0] <= reading && reading <= input.familiar[1] {
                Verdict::Usual
            } else if scaler.fenced(input, reading) == reading {
                Verdict::Unfamiliar
            } else if is_fault_code(reading) {
                Verdict::Fault
            } else {
                Verdict::Wild
            };
            worst = worst.max(verdict);
            let believed = verdict == Verdict::Wild && self.run.wild != 0;
            if verdict < Verdict::Fault || believed {
                *last = reading;
                *change = match L::STAGES.has(Stages::DIRECTIONS) {
                    true => input.change(before, reading),
                    false => reading - before,
                };
            }
        }
        self.run.wild = u8::from(worst == Verdict::Wild);
        if worst >= Verdict::Unfamiliar {
            count(&mut self.common.counters.unfamiliar);
        }
        if worst >= Verdict::Fault {
            count(&mut self.common.counters.outliers);
        }
        worst
    }

    /// Moves the scaling of the input whose turn it is.
    pub(super) fn adapt_scaling(&mut self) {
        let index = next_turn(&mut self.common.adapting, self.design.inputs.len());
        let (input, reading) = (
            self.design.inputs.get(index),
            self.state.readings.get(index),
        );
        if let (Some(scaler), Some(input), Some(&reading)) =
            (self.state.scalers.get_mut(index), input, reading)
            && !(L::STAGES.has(Stages::DIRECTIONS) && input.turn > 0.0)
        {
            scaler.adapt(input, reading, self.design.settings.adaptation);
        }
    }

    /// Adds to the reward that followed the last observation, which is otherwise zero. One that is
    /// not finite, or far beyond all before it, is refused, and nothing is learned across it.
    pub fn reward(&mut self, reward: f32) -> Result<(), Error> {
        let total = self.run.reward + reward;
        if exceeds(total, LIMIT) {
            return Err(self.refuse(Error::NonFinite));
        }
        let [low, high] = &mut self.common.rewards;
        let largest = greatest(-*low, *high);
        let doubted = exceeds(total, REWARD_FENCE * largest.abs());
        if doubted && is_fault_code(total) {
            return Err(self.refuse(Error::NonFinite));
        }
        if doubted && largest > 0.0 {
            (*low, *high) = (REWARD_WIDENING * *low, REWARD_WIDENING * *high);
            return Err(self.refuse(Error::NonFinite));
        }
        (*low, *high) = (least(*low, total), greatest(*high, total));
        self.run.reward = total;
        Ok(())
    }

    /// Gives the probability of the action taken after the last observation under the policy being
    /// evaluated, over that under the policy being followed. It is otherwise one.
    pub fn importance_ratio(&mut self, ratio: f32) -> Result<(), Error> {
        crate::error::check_ratio(ratio).map_err(|error| self.refuse(error))?;
        if exceeds(ratio, LARGEST_RATIO) {
            count(&mut self.common.counters.large_ratios);
        }
        self.run.ratio = super::maths::clip(ratio, LARGEST_RATIO);
        Ok(())
    }

    /// Counts a refused input, and learns nothing across the hole that it leaves.
    pub(super) fn refuse(&mut self, error: Error) -> Error {
        count(&mut self.common.counters.refused);
        self.run.linked = 0;
        error
    }
}

/// Gives `turn`, and moves it on round `count` places.
#[inline]
pub(super) fn next_turn(turn: &mut u16, count: usize) -> usize {
    let index = usize::from(*turn);
    *turn = if index + 1 < count {
        turn.wrapping_add(1)
    } else {
        0
    };
    index
}
