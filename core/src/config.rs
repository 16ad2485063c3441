//! What a predictor is asked, and how it learns.

use crate::codec::{Field, Reader, Writer, record};
use crate::error::{check_discount, is_magnitude};
use crate::pipeline::{Design, Head, Horizon, Settings};
use crate::{Activation, Error, Footprint, Setting, Shape};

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

/// How readings become the network's features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Encoding {
    /// As they are, for readings that are already features of about unit length.
    Raw,
    /// Each is shared between the two nearest of this many evenly spaced knots. They lie at
    /// 0, 1, 2 and so on unless a [`Scaling`](crate::Scaling) gives a range, so a state's number
    /// becomes a one-hot vector.
    Knots(usize),
    /// Each is standardised and clipped at ±5, and a constant is appended.
    Standard,
    /// As `Standard`, and also each reading minus its moving averages over a quarter of a horizon
    /// and over a whole one.
    Trends,
}

/// What kind of world the predictor expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Preset {
    /// One that drifts, like any real device's: the step size stays constant.
    Tracking,
    /// One that never changes, like a simulation: the step size decays, and the answer is an
    /// average of the iterates, which takes a copy of the weights.
    Stationary,
}

/// The settings of a [`Predictor`](crate::Predictor) that starts with no model, and so runs the
/// version-1 learner. Start from [`signal`](Self::signal) or [`reward`](Self::reward) and change
/// the fields.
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
    /// The share of its error that a typical step removes (α). It does not depend on any unit.
    pub step_size: f32,
    /// The decay of the eligibility trace (λ). Above zero, the trace takes a copy of the weights.
    pub trace_decay: f32,
    /// Correct the gradient as TDRC does (Ghiassian et al., 2020), so that learning with
    /// importance ratios stays stable. It takes a copy of the weights.
    pub off_policy: bool,
    /// Predict a signal as its present value plus what the network adds.
    pub anchored: bool,
    /// While learning a signal, always answer with its present value, and not only where the
    /// network has been doing worse.
    pub persistence_only: bool,
}

record!(
    enum Question {
        Signal = 0,
        Reward = 1,
    }
);
record!(
    enum Preset {
        Tracking = 0,
        Stationary = 1,
    }
);
record!(PredictorConfig {
    question,
    discount,
    longest_step,
    readings,
    encoding,
    width,
    depth,
    activation,
    preset,
    step_size,
    trace_decay,
    off_policy,
    anchored,
    persistence_only
});

/// An elapsed time of half the clock's range or more is a step back.
pub(crate) const FORWARD_TICKS: u32 = u32::MAX / 2;

impl Discount {
    const fn longest_step(self) -> u32 {
        match self {
            Self::PerStep(_) => 0,
            Self::Horizon(ticks) => (10.0 * ticks) as u32,
        }
    }
}

impl PredictorConfig {
    pub(crate) const ZERO: Self = Self {
        question: Question::Signal,
        discount: Discount::PerStep(0.0),
        longest_step: 0,
        readings: 0,
        encoding: Encoding::Raw,
        width: 0,
        depth: 0,
        activation: Activation::Relu,
        preset: Preset::Tracking,
        step_size: 0.0,
        trace_decay: 0.0,
        off_policy: false,
        anchored: false,
        persistence_only: false,
    };

    /// Predicts the future average of the last of `readings` readings.
    pub const fn signal(readings: usize, discount: Discount) -> Self {
        Self {
            question: Question::Signal,
            encoding: Encoding::Trends,
            anchored: true,
            ..Self::reward(readings, discount)
        }
    }

    /// Predicts the discounted sum of rewards from `readings` readings.
    pub const fn reward(readings: usize, discount: Discount) -> Self {
        Self {
            question: Question::Reward,
            discount,
            longest_step: discount.longest_step(),
            readings,
            encoding: Encoding::Standard,
            width: 16,
            depth: 1,
            step_size: 0.1,
            ..Self::ZERO
        }
    }

    /// The same question with the settings that suit a simulation.
    pub const fn stationary(self) -> Self {
        Self {
            preset: Preset::Stationary,
            width: 64,
            step_size: 0.5,
            trace_decay: 0.0,
            ..self
        }
    }

    /// The size of the network.
    pub const fn shape(&self) -> Shape {
        let inputs = match self.encoding {
            Encoding::Raw => self.readings,
            Encoding::Knots(knots) => self.readings.saturating_mul(knots),
            Encoding::Standard => self.readings.saturating_add(1),
            Encoding::Trends => self.readings.saturating_mul(3).saturating_add(1),
        };
        Shape::new(inputs, self.width, self.depth)
    }

    /// The storage that it needs to learn.
    pub const fn footprint(&self) -> Footprint {
        let frozen = self.frozen_footprint();
        let optional =
            self.averages() as usize + self.has_trace() as usize + self.off_policy as usize;
        // Learning keeps the features of the observation before.
        Footprint {
            copies: 1 + optional,
            extra: frozen.extra.saturating_add(frozen.shape.inputs),
            ..frozen
        }
    }

    /// The storage that it needs only to predict.
    pub const fn frozen_footprint(&self) -> Footprint {
        let shape = self.shape();
        Footprint {
            shape,
            copies: 1,
            extra: shape.inputs.saturating_add(self.scaling_words()),
        }
    }

    /// 1 − γ for a step of `elapsed` ticks, or `None` if such a step is a gap.
    pub(crate) fn termination(&self, elapsed: u32) -> Option<f32> {
        match self.discount {
            Discount::PerStep(discount) => Some(1.0 - discount),
            Discount::Horizon(_) if elapsed > self.longest_step.min(FORWARD_TICKS) => None,
            Discount::Horizon(horizon) => Some(-libm::expm1f(-(elapsed as f32) / horizon)),
        }
    }

    /// The question of a pipeline's first answer, or of its rewards if it has any.
    pub(crate) fn describing(design: &Design<'_>) -> Self {
        let sum = design.heads.iter().find(|head| head.kind == Head::SUM);
        let head = sum.or(design.heads.first());
        let horizon = head.and_then(|head| design.horizons.get(usize::from(head.horizon)));
        let discount = horizon.map_or(Discount::PerStep(0.0), |horizon| match horizon {
            Horizon { timed: 1, .. } => Discount::Horizon(horizon.length),
            _ if horizon.kind == Horizon::DISCOUNT => Discount::PerStep(1.0 - horizon.length),
            _ => Discount::PerStep(1.0),
        });
        let asking = match sum {
            Some(_) => Self::reward(design.inputs.len(), discount),
            None => Self::signal(design.inputs.len(), discount),
        };
        Self {
            longest_step: design.settings.longest_step,
            off_policy: design.settings.has(Settings::OFF_POLICY),
            ..asking
        }
    }

    /// The same, with the longest step filled in if it was left at zero.
    pub(crate) fn completed(mut self) -> Self {
        if self.longest_step == 0 {
            self.longest_step = self.discount.longest_step();
        }
        self
    }

    /// Words of scaling and history: six for each reading, and four for its trends.
    const fn scaling_words(&self) -> usize {
        self.readings.saturating_mul(6 + self.trend_words())
    }

    pub(crate) const fn trend_words(&self) -> usize {
        if matches!(self.encoding, Encoding::Trends) {
            4
        } else {
            0
        }
    }

    pub(crate) const fn averages(&self) -> bool {
        matches!(self.preset, Preset::Stationary)
    }

    pub(crate) const fn has_trace(&self) -> bool {
        self.trace_decay > 0.0
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.discount {
            Discount::PerStep(discount) => check_discount(discount)?,
            Discount::Horizon(ticks) => {
                Setting::Horizon.require(ticks > 0.0 && ticks.is_finite())?
            }
        }
        Setting::Knots.require(!matches!(self.encoding, Encoding::Knots(0 | 1)))?;
        Setting::Shape.require((1..=usize::from(u16::MAX)).contains(&self.readings))?;
        self.shape().check()?;
        Setting::StepSize.require(is_magnitude(self.step_size))?;
        Setting::TraceDecay.require((0.0..=1.0).contains(&self.trace_decay))?;
        Setting::Question.require(!self.anchored || self.question == Question::Signal)
    }
}

impl Field for Discount {
    fn put(&self, writer: &mut Writer<'_>) {
        let (Self::PerStep(value) | Self::Horizon(value)) = self;
        u8::from(matches!(self, Self::Horizon(_))).put(writer);
        value.put(writer);
    }

    fn get(reader: &mut Reader<'_>) -> Self {
        match (u8::get(reader), f32::get(reader)) {
            (0, discount) => Self::PerStep(discount),
            (1, horizon) => Self::Horizon(horizon),
            _ => {
                reader.reject();
                Self::PerStep(0.0)
            }
        }
    }
}

impl Field for Encoding {
    fn put(&self, writer: &mut Writer<'_>) {
        let (code, knots): (u8, usize) = match *self {
            Self::Raw => (0, 0),
            Self::Knots(knots) => (1, knots),
            Self::Standard => (2, 0),
            Self::Trends => (3, 0),
        };
        code.put(writer);
        knots.put(writer);
    }

    fn get(reader: &mut Reader<'_>) -> Self {
        match (u8::get(reader), usize::get(reader)) {
            (0, _) => Self::Raw,
            (1, knots) => Self::Knots(knots),
            (2, _) => Self::Standard,
            (3, _) => Self::Trends,
            _ => {
                reader.reject();
                Self::Raw
            }
        }
    }
}
