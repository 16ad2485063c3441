//! The constants of the papers' network as a stage.

use bytemuck::{Pod, Zeroable};

use crate::error::{Error, Setting, is_magnitude};
use crate::game::MAX_ACTIONS;
use crate::network::{Architecture, Tape, Weights, WeightsMut};
use crate::slices::{run_mut, take};
use crate::{Activation, LearnerConfig, Method, Shape};

/// The activations that plain C can match, by their stored numbers.
const ACTIVATIONS: [Activation; 6] = [
    Activation::Relu,
    Activation::FastElu,
    Activation::FastSigmoid,
    Activation::FastTanh,
    Activation::FastGelu,
    Activation::FastSoftplus,
];
/// With no larger scale, finite features give finite inputs.
const LARGEST_SCALE: f32 = 1e9;

/// The constants of the papers' network and of its steps. A design with the flag
/// [`PAPERS`](super::Settings::PAPERS) has one of these, and a network for each head.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Neural {
    /// One of this type's constants from [`TD`](Self::TD) on.
    pub method: u8,
    /// One of those from [`SCALED`](Self::SCALED) on.
    pub encoding: u8,
    /// The number of its [`activation`](Self::activation).
    pub activation: u8,
    /// Hidden layers (L).
    pub depth: u8,
    /// Units in each of them (m).
    pub width: u32,
    /// The output weights are +1 for this many units, and −1 for the rest.
    pub positive_units: u32,
    /// The inputs that a state takes. The network has such a block for each action.
    pub block: u32,
    /// The cells along each feature of a grid, or the rows of a table.
    pub cells: u32,
    /// The actions, or 1 for the values of states. In a game, pairs: action · `replies` + reply.
    pub actions: u32,
    /// The opponent's actions, or 1.
    pub replies: u16,
    /// The mean number of rows that a step spans.
    pub span: u16,
    /// What [`SCALED`](Self::SCALED) features are multiplied by.
    pub input_scale: f32,
    /// What scales the output of each layer but the last: 1/√m.
    pub layer_scale: f32,
    /// What scales the last layer's.
    pub output_scale: f32,
    /// The step size (η or β).
    pub step_size: f32,
    /// The most that η‖x‖² may be, so that a step from an unusual row cannot overshoot.
    pub largest_step: f32,
    /// The radius of the ball around the initial weights (ω). It may be infinite.
    pub radius: f32,
    /// GTD's regulariser (υ).
    pub regulariser: f32,
}

impl Neural {
    /// Projected TD, for the values of states.
    pub const TD: u8 = 0;
    /// Neural GTD.
    pub const GTD: u8 = 1;
    /// TD for the values of states and actions. The last feature is the action's cell.
    pub const PAIRS: u8 = 2;
    /// Q-learning.
    pub const Q: u8 = 3;
    /// Minimax Q in mixed strategies.
    pub const MINIMAX: u8 = 4;
    /// Minimax Q in pure strategies.
    pub const MAXIMIN: u8 = 5;

    /// The network's inputs are the features times a constant.
    pub const SCALED: u8 = 0;
    /// They are the features at unit length.
    pub const UNIT: u8 = 1;
    /// They are one-hot over a grid of the features, each from 0 to 1.
    pub const GRID: u8 = 2;
    /// They are the row of the design's table at the only feature's cell.
    pub const TABLE: u8 = 3;

    /// The network and the steps of a [`Learner`](crate::Learner), on the features as they are and
    /// at its first step size. An exact activation becomes its [`fast`](Activation::fast) twin.
    pub fn of(config: &LearnerConfig, positive_units: usize) -> Self {
        let (shape, architecture) = (config.shape, config.architecture(positive_units));
        let earlier = ACTIVATIONS
            .iter()
            .take_while(|&&one| one != config.activation.fast());
        Self {
            method: match config.method {
                Method::SemiGradient => Self::TD,
                Method::Gtd => Self::GTD,
            },
            encoding: Self::SCALED,
            activation: earlier.count() as u8,
            depth: shape.depth.try_into().unwrap_or(0),
            width: shape.width as u32,
            positive_units: positive_units as u32,
            block: shape.inputs as u32,
            cells: 0,
            actions: 1,
            replies: 1,
            span: 1,
            input_scale: 1.0,
            layer_scale: architecture.layer_scale,
            output_scale: architecture.output_scale,
            step_size: config.schedule.step_size(0),
            largest_step: f32::MAX,
            radius: config.radius,
            regulariser: config.regulariser,
        }
    }

    /// The network's size.
    #[inline]
    pub const fn shape(&self) -> Shape {
        let inputs = (self.block as usize).saturating_mul(self.actions as usize);
        Shape::new(inputs, self.width as usize, self.depth as usize)
    }

    /// Its nonlinearity.
    #[inline]
    pub fn activation(&self) -> Activation {
        let known = ACTIVATIONS.get(usize::from(self.activation));
        known.copied().unwrap_or(Activation::Relu)
    }

    /// Whether it chooses among actions, and so must be told which was taken.
    #[inline]
    pub const fn controls(&self) -> bool {
        self.method >= Self::Q
    }

    /// The rows that a step spans: from 1 to 2 · `span` − 1, evenly by the bits of `hash`. A fixed
    /// number could fall in with a cycle of the world, and see only one part of it.
    #[inline]
    pub fn draw_span(&self, hash: u32) -> u32 {
        let choices = (2 * u32::from(self.span)).saturating_sub(1);
        1 + (((hash >> 17) * choices) >> 15)
    }

    /// Whether the networks of so many `heads` have sizes that fit 32 bits.
    #[inline]
    pub(super) fn is_bounded(&self, heads: usize) -> bool {
        let weights = self.shape().weights().saturating_mul(heads);
        let sizes = [
            weights,
            self.table_length(),
            self.shape().inputs,
            self.shape().tape(),
        ];
        sizes.into_iter().all(|size| size <= Shape::MAX_WEIGHTS)
            && self.actions as usize <= Shape::MAX_WEIGHTS
    }

    /// Refuses constants that do not fit each other, or so many `features` and `heads`.
    pub(super) fn check(&self, features: usize, heads: usize) -> Result<(), Error> {
        let (actions, replies) = (self.actions as usize, usize::from(self.replies));
        self.shape().check()?;
        Setting::Shape.require(
            self.is_bounded(heads)
                && self.encodes(features)
                && self.positive_units <= self.width
                && usize::from(self.activation) < ACTIVATIONS.len(),
        )?;
        let is_game = (1..=MAX_ACTIONS).contains(&replies)
            && actions.checked_rem(replies) == Some(0)
            && actions <= MAX_ACTIONS * replies;
        Setting::Method.require(match self.method {
            Self::TD | Self::GTD => actions == 1 && replies == 1 && self.span > 0,
            Self::PAIRS => replies == 1 && self.span > 0,
            Self::Q => replies == 1 && self.span == 1 && heads == 1,
            Self::MINIMAX | Self::MAXIMIN => is_game && self.span == 1 && heads == 1,
            _ => false,
        })?;
        let scales = [self.input_scale, self.layer_scale, self.output_scale];
        Setting::Scaling.require(
            scales
                .iter()
                .all(|scale| (0.0..=LARGEST_SCALE).contains(scale)),
        )?;
        Setting::StepSize
            .require(is_magnitude(self.step_size) && is_magnitude(self.largest_step))?;
        Setting::Radius.require(self.radius > 0.0)?;
        Setting::Regulariser.require(is_magnitude(self.regulariser))
    }

    /// The length of θ₀ in a design. With no ball there is none.
    #[inline]
    pub(super) fn origin_length(&self) -> usize {
        match self.radius.is_finite() {
            true => self.shape().weights(),
            false => 0,
        }
    }

    /// The lengths of the actions' values and of the policy.
    #[inline]
    pub(super) const fn choices(&self) -> [usize; 2] {
        match self.actions.checked_div(self.replies as u32) {
            Some(moves) if self.controls() => [self.actions as usize, moves as usize],
            _ => [0; 2],
        }
    }

    #[inline]
    pub(super) fn architecture(&self) -> Architecture {
        Architecture {
            shape: self.shape(),
            activation: self.activation(),
            positive: self.positive_units as usize,
            layer_scale: self.layer_scale,
            output_scale: self.output_scale,
        }
    }

    #[inline]
    pub(super) fn view<'a>(&self, weights: &'a [f32]) -> Weights<'a> {
        let first = self.shape().inputs * self.shape().width;
        let (first, deeper) = weights.split_at_checked(first).unwrap_or_default();
        Weights { first, deeper }
    }

    /// One head's part of a table of `weights`.
    #[inline]
    pub(super) fn view_mut<'a>(&self, weights: &'a mut [f32], head: usize) -> WeightsMut<'a> {
        let shape = self.shape();
        let mut deeper = run_mut(weights, head, shape.weights());
        let first = take(&mut deeper, shape.inputs * shape.width);
        WeightsMut { first, deeper }
    }

    #[inline]
    pub(super) fn take_tape<'a>(&self, scratch: &mut &'a mut [f32]) -> Tape<'a> {
        let mut earlier = take(scratch, self.shape().tape());
        let last = take(&mut earlier, self.shape().width);
        Tape { last, earlier }
    }
}
