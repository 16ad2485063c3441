//! What a predictor that starts with no model is asked, and how it learns.

use crate::error::{check_discount, is_magnitude};
use crate::pipeline::{Input, LIMIT};
use crate::{Activation, Error, Setting};

/// What is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Question {
    /// The weighted future average of the last reading c, in its own units:
    /// G(t) = (1 − γ) c(t+1) + γ G(t+1). When an episode terminates, c keeps its last value.
    Signal,
    /// The discounted sum of rewards: G(t) = r(t) + γ G(t+1).
    Reward,
}

/// How the future is discounted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Discount {
    /// The same γ for every step. The clock is ignored.
    PerStep(f32),
    /// γ = exp(−elapsed / horizon), with this horizon in the ticks of the caller's clock.
    Horizon(f32),
}

/// How readings become features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Encoding {
    /// As they are, for readings that are already features of about unit length. They are clipped
    /// at ±12.
    Raw,
    /// Each is shared between the two nearest of this many evenly spaced knots. They lie at
    /// 0, 1, 2 and so on unless a [`Scaling`] gives a range, so each state's number gets a value of
    /// its own.
    Knots(usize),
    /// Each is standardised.
    Standard,
    /// As `Standard`, and also each reading minus its moving averages over a quarter of a horizon
    /// and over a whole one. A signal gets more of those.
    Trends,
}

/// What kind of world the predictor expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Preset {
    /// One that drifts, like any real device's: old rows are slowly forgotten.
    Tracking,
    /// One that never changes, like a simulation: least squares forgets nothing.
    Stationary,
}

/// The settings of a [`Predictor`](crate::Predictor) that starts with no model. Start from
/// [`signal`](Self::signal) or [`reward`](Self::reward) and change the fields.
///
/// It mixes least squares with one layer of ReLU units, as a fitted model does. Any other depth or
/// activation gives the papers' network alone, which learns more slowly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct PredictorConfig {
    /// What is predicted.
    pub question: Question,
    /// How the future is discounted.
    pub discount: Discount,
    /// With a horizon, a step of more ticks than this is a gap. Zero stands for ten horizons.
    pub longest_step: u32,
    /// How many readings each observation has.
    pub readings: usize,
    /// How they become features.
    pub encoding: Encoding,
    /// Units in each hidden layer.
    pub width: usize,
    /// Hidden layers.
    pub depth: usize,
    /// Their nonlinearity.
    pub activation: Activation,
    /// Whether the world drifts.
    pub preset: Preset,
    /// The share of its error that a step of the network removes (α). It depends on no unit.
    pub step_size: f32,
    /// The decay of the eligibility trace of least squares (λ).
    pub trace_decay: f32,
    /// Whether importance ratios count, so that the values are those of another policy.
    pub off_policy: bool,
}

impl PredictorConfig {
    /// Predicts the future average of the last of `readings` readings.
    pub const fn signal(readings: usize, discount: Discount) -> Self {
        Self {
            question: Question::Signal,
            encoding: Encoding::Trends,
            trace_decay: 1.0,
            ..Self::reward(readings, discount)
        }
    }

    /// Predicts the discounted sum of rewards from `readings` readings.
    pub const fn reward(readings: usize, discount: Discount) -> Self {
        Self {
            question: Question::Reward,
            discount,
            longest_step: 0,
            readings,
            encoding: Encoding::Standard,
            width: 16,
            depth: 1,
            activation: Activation::Relu,
            preset: Preset::Tracking,
            step_size: 0.1,
            trace_decay: 0.5,
            off_policy: false,
        }
    }

    /// The same question with the settings that suit a simulation.
    pub const fn stationary(self) -> Self {
        Self {
            preset: Preset::Stationary,
            width: 64,
            step_size: 0.03,
            ..self
        }
    }

    /// Whether readings are standardised, and so have scales to be found.
    pub(crate) const fn standardises(&self) -> bool {
        matches!(self.encoding, Encoding::Standard | Encoding::Trends)
    }

    /// Refuses all but a shape that is too large.
    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.discount {
            Discount::PerStep(discount) => check_discount(discount)?,
            Discount::Horizon(ticks) => {
                Setting::Horizon.require(ticks > 0.0 && ticks.is_finite())?
            }
        }
        Setting::Knots.require(!matches!(self.encoding, Encoding::Knots(0 | 1)))?;
        Setting::Shape.require(self.readings > 0)?;
        Setting::StepSize.require(is_magnitude(self.step_size))?;
        Setting::TraceDecay.require((0.0..=1.0).contains(&self.trace_decay))
    }
}

/// What is usual for one reading. Without it, a predictor finds this in its first observations.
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
}

/// The fence stands this many usual ranges outside the usual range. One that rested on a robust
/// spread would refuse real data: a current that is mostly zero has none.
const FENCE_RANGES: f32 = 8.0;
/// What is familiar ends this many outside it.
const FAMILIAR_RANGES: f32 = 0.5;

impl Scaling {
    /// For a reading that is spread about evenly from `low` to `high`.
    pub const fn range(low: f32, high: f32) -> Self {
        Self {
            low,
            high,
            centre: 0.5 * (low + high),
            spread: 0.25 * (high - low),
        }
    }

    /// A pipeline's record of it.
    pub(crate) fn input(&self) -> Input {
        let widened = |margin: f32| {
            [self.low - margin, self.high + margin].map(|end| end.clamp(-LIMIT, LIMIT))
        };
        let range = self.high - self.low;
        Input {
            centre: self.centre,
            spread: self.spread,
            familiar: widened(FAMILIAR_RANGES * range),
            fence: widened(match range > 0.0 {
                true => FENCE_RANGES * range,
                // Nothing says how far a reading that has never varied may go, so be generous.
                false => (20.0 * self.low.abs()).max(1000.0),
            }),
            ..Input::default()
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let places = [self.low, self.high, self.centre];
        let within = places.iter().all(|place| place.abs() <= LIMIT);
        Setting::Scaling.require(within && is_magnitude(self.spread) && self.low <= self.high)
    }
}
