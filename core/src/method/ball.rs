//! Projection onto the ball around the initial weights.

use bytemuck::{Pod, Zeroable};

use crate::Error;
use crate::codec::record;
use crate::error::require;
use crate::network::{Weights, WeightsMut};

/// No sane step is this long, and 2⁶⁴ of them cannot make a weight infinite.
const LONGEST_STEP: f32 = 1e12;
/// Covers the rounding of a norm over millions of weights.
const MARGIN: f32 = 1.001;

/// Initial weights (θ₀) that stay in flash, which saves a copy of the weights in RAM.
///
/// The parameters are those of [`Fixed`](crate::Fixed). `tinytd export` writes one of these.
#[derive(Clone, Debug)]
pub struct Origin<const INPUTS: usize, const WIDTH: usize, const DEEPER: usize = 0> {
    first: [[f32; WIDTH]; INPUTS],
    deeper: [[[f32; WIDTH]; WIDTH]; DEEPER],
    pub(crate) positive_units: usize,
}

impl<const I: usize, const M: usize, const D: usize> Origin<I, M, D> {
    /// Takes each layer as `[unit][input]`. The output weights are +1 for the first
    /// `positive_units` units of the last layer, and −1 for the rest.
    pub const fn new(
        first: &[[f32; I]; M],
        deeper: &[[[f32; M]; M]; D],
        positive_units: usize,
    ) -> Self {
        let mut origin = Self {
            first: transposed(first),
            deeper: [[[0.0; M]; M]; D],
            positive_units,
        };
        let mut layer = 0;
        while layer < D {
            origin.deeper[layer] = transposed(&deeper[layer]);
            layer += 1;
        }
        origin
    }

    pub(crate) fn weights(&self) -> Weights<'_> {
        Weights {
            first: self.first.as_flattened(),
            deeper: self.deeper.as_flattened().as_flattened(),
        }
    }
}

const fn transposed<const R: usize, const C: usize>(matrix: &[[f32; C]; R]) -> [[f32; R]; C] {
    let mut result = [[0.0; R]; C];
    let mut row = 0;
    while row < R {
        let mut column = 0;
        while column < C {
            result[column][row] = matrix[row][column];
            column += 1;
        }
        row += 1;
    }
    result
}

/// The set that the weights must stay in.
#[derive(Clone, Copy)]
pub(crate) struct Ball<'a> {
    pub centre: Weights<'a>,
    pub radius: f32,
}

/// An upper bound on ‖θ − θ₀‖, so that the norm is computed only when it could exceed the radius.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Reach {
    bound: f32,
}

record!(Reach { bound });

/// Refuses a step whose length shows that the values have diverged.
pub(crate) fn check_step(length: f32) -> Result<f32, Error> {
    require(length <= LONGEST_STEP, Error::Diverged)?;
    Ok(length)
}

impl Reach {
    pub const ZERO: Self = Self { bound: 0.0 };
    /// For weights that may lie anywhere, so that the next step measures them.
    pub const UNKNOWN: Self = Self { bound: 1e30 };

    /// Projects `weights`, which have just moved by at most `length`, and tells if that moved them.
    #[inline(always)]
    pub fn project(&mut self, weights: &mut WeightsMut<'_>, ball: Ball<'_>, length: f32) -> bool {
        // Rounding can double the change of a weight, and can lose a small term of this sum.
        self.bound = (self.bound + 2.0 * length) * (1.0 + 2.0 * f32::EPSILON);
        self.bound > ball.radius && self.measure(weights.reborrow(), ball)
    }

    /// Projects `weights` from their true distance, which becomes the bound.
    #[inline(never)]
    fn measure(&mut self, mut weights: WeightsMut<'_>, ball: Ball<'_>) -> bool {
        let distance = weights.view().distance(ball.centre);
        let outside = distance > ball.radius;
        if outside {
            weights.shrink_toward(ball.centre, ball.radius / distance);
        }
        self.bound = MARGIN * distance.min(ball.radius);
        outside
    }
}
