//! The settings of the papers' methods.

use super::schedule::Schedule;
use crate::codec::record;
use crate::error::is_magnitude;
use crate::network::Architecture;
use crate::{Activation, Error, Footprint, Setting, Shape};

/// Which update a [`Learner`](crate::Learner) makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Method {
    /// The projected semi-gradient step of Ke, Wen and Zhang: TD, Q-learning or minimax Q,
    /// according to each transition's [`Next`](crate::Next).
    SemiGradient,
    /// The primal-dual pair of Wai, Yang, Wang and Hong, which is stable off-policy.
    Gtd,
}

/// How the last layer is scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum OutputScale {
    /// By 1/√m, like the other layers. The spectrum of E[∇f ∇fᵀ] then settles with width.
    Once,
    /// By 1/m, as equations 3 and 4 of Ke, Wen and Zhang read.
    Twice,
}

/// The settings of a [`Learner`](crate::Learner). Start from [`td`](Self::td) or
/// [`gtd`](Self::gtd) and change the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct LearnerConfig {
    /// The update.
    pub method: Method,
    /// The network's size.
    pub shape: Shape,
    /// Its nonlinearity.
    pub activation: Activation,
    /// The scale of its output.
    pub output_scale: OutputScale,
    /// The variance of the first layer's initial weights. The other layers' is 1.
    pub initial_variance: f32,
    /// Start with pairs of equal units of opposite sign, so that f = 0, unlike in the papers.
    pub mirrored: bool,
    /// The step size (η or β).
    pub schedule: Schedule,
    /// The radius of the ball around the initial weights (ω). With infinity there is no
    /// projection, and the initial weights are not kept.
    pub radius: f32,
    /// GTD's regulariser (υ), which pulls the values toward zero.
    pub regulariser: f32,
    /// Answer with an average of the iterates, in which iterate k counts as k³, and not the last.
    /// It takes a copy of the weights.
    pub averaged: bool,
    /// Allow [`step_batch`](crate::Learner::step_batch), which takes a copy of the weights.
    /// GTD has no batches.
    pub batches: bool,
}

record!(
    enum Method {
        SemiGradient = 0,
        Gtd = 1,
    }
);
record!(
    enum OutputScale {
        Once = 0,
        Twice = 1,
    }
);
record!(LearnerConfig {
    method,
    shape,
    activation,
    output_scale,
    initial_variance,
    mirrored,
    schedule,
    radius,
    regulariser,
    averaged,
    batches
});

impl LearnerConfig {
    pub(crate) const ZERO: Self = Self {
        method: Method::SemiGradient,
        shape: Shape::EMPTY,
        activation: Activation::Relu,
        output_scale: OutputScale::Once,
        initial_variance: 0.0,
        mirrored: false,
        schedule: Schedule::constant(0.0),
        radius: 0.0,
        regulariser: 0.0,
        averaged: false,
        batches: false,
    };

    /// Projected TD, Q-learning or minimax Q: ReLU, weights from N(0, 1), a constant step of 0.1
    /// and a radius of 100.
    pub const fn td(shape: Shape) -> Self {
        Self {
            shape,
            initial_variance: 1.0,
            schedule: Schedule::constant(0.1),
            radius: 100.0,
            ..Self::ZERO
        }
    }

    /// Neural GTD: as [`td`](Self::td), with the first layer from N(0, 1/d) and no regulariser.
    pub const fn gtd(shape: Shape) -> Self {
        Self {
            method: Method::Gtd,
            initial_variance: 1.0 / shape.inputs as f32,
            ..Self::td(shape)
        }
    }

    /// The storage that it needs, with the initial weights in RAM.
    pub const fn footprint(&self) -> Footprint {
        let optional =
            self.averaged as usize + self.has_second() as usize + self.has_ball() as usize;
        Footprint {
            shape: self.shape,
            copies: 1 + optional,
            extra: 0,
        }
    }

    /// Whether there is GTD's dual network, or a copy in which to add up a batch.
    pub(crate) const fn has_second(&self) -> bool {
        matches!(self.method, Method::Gtd) || self.batches
    }

    pub(crate) const fn has_ball(&self) -> bool {
        self.radius < f32::INFINITY
    }

    pub(crate) fn architecture(&self, positive_units: usize) -> Architecture {
        let architecture = Architecture::new(self.shape, self.activation, positive_units);
        match self.output_scale {
            OutputScale::Once => architecture,
            OutputScale::Twice => architecture.scaled_twice(),
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.shape.check()?;
        self.schedule.checked()?;
        Setting::Scaling.require(is_magnitude(self.initial_variance))?;
        Setting::Radius.require(self.radius > 0.0)?;
        Setting::Regulariser.require(is_magnitude(self.regulariser))?;
        Setting::Method.require(!(self.batches && self.method == Method::Gtd))
    }
}
