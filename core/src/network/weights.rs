//! Views of one copy of a network's weights.

use crate::slices::{copy, run, run_mut};
use crate::{Shape, kernel};

/// One copy of the weights. Each matrix is stored as `[input][unit]`.
#[derive(Clone, Copy, Debug)]
pub struct Weights<'a> {
    pub(crate) first: &'a [f32],
    /// The square matrices after the first, end to end.
    pub(crate) deeper: &'a [f32],
}

/// One copy of the weights, to be changed.
pub(crate) struct WeightsMut<'a> {
    pub first: &'a mut [f32],
    pub deeper: &'a mut [f32],
}

impl<'a> Weights<'a> {
    #[inline]
    pub(crate) fn matrix(self, shape: Shape, layer: usize) -> &'a [f32] {
        match layer {
            0 => self.first,
            _ => run(self.deeper, layer - 1, shape.width * shape.width),
        }
    }

    pub(crate) fn distance(self, other: Weights<'_>) -> f32 {
        let first = kernel::squared_distance(self.first, other.first);
        kernel::sqrt(first + kernel::squared_distance(self.deeper, other.deeper))
    }

    /// The weights in the order that users and files see, `[layer][unit][input]`.
    pub(crate) fn in_order(self, shape: Shape) -> impl Iterator<Item = f32> + 'a {
        positions(shape).map(move |(layer, index)| {
            // Adding zero turns −0, which depends on whether a kernel skips zero terms, into +0.
            self.matrix(shape, layer)
                .get(index)
                .map_or(0.0, |weight| weight + 0.0)
        })
    }
}

impl WeightsMut<'_> {
    /// A copy to hand to a function that is not inlined, so that the original can stay in registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> WeightsMut<'_> {
        WeightsMut {
            first: self.first,
            deeper: self.deeper,
        }
    }

    #[inline]
    pub fn view(&self) -> Weights<'_> {
        Weights {
            first: self.first,
            deeper: self.deeper,
        }
    }

    #[inline]
    pub fn matrix(&mut self, shape: Shape, layer: usize) -> &mut [f32] {
        match layer {
            0 => self.first,
            _ => run_mut(self.deeper, layer - 1, shape.width * shape.width),
        }
    }

    /// Sets each weight to `next(layer)`, in the order `[layer][unit][input]`.
    pub fn fill_in_order(&mut self, shape: Shape, next: &mut dyn FnMut(usize) -> f32) {
        for (layer, index) in positions(shape) {
            if let Some(weight) = self.matrix(shape, layer).get_mut(index) {
                *weight = next(layer);
            }
        }
    }

    pub fn clear(&mut self) {
        self.first.fill(0.0);
        self.deeper.fill(0.0);
    }

    pub fn assign(&mut self, other: Weights<'_>) {
        self.combine(other, copy);
    }

    /// `self += step · direction`.
    pub fn add_scaled(&mut self, direction: Weights<'_>, step: f32) {
        self.combine(direction, |values, direction| {
            kernel::add_scaled(values, direction, step)
        });
    }

    /// `self = anchor + keep · (self − anchor)`.
    pub fn shrink_toward(&mut self, anchor: Weights<'_>, keep: f32) {
        self.combine(anchor, |values, anchor| {
            kernel::shrink_toward(values, anchor, keep)
        });
    }

    /// `self += rate · (target − self)`.
    pub fn approach(&mut self, target: Weights<'_>, rate: f32) {
        self.combine(target, |values, target| {
            kernel::approach(values, target, rate)
        });
    }

    fn combine(&mut self, other: Weights<'_>, kernel: impl Fn(&mut [f32], &[f32])) {
        kernel(self.first, other.first);
        if !self.deeper.is_empty() {
            kernel(self.deeper, other.deeper);
        }
    }
}

impl<'a> From<WeightsMut<'a>> for Weights<'a> {
    fn from(weights: WeightsMut<'a>) -> Self {
        Self {
            first: weights.first,
            deeper: weights.deeper,
        }
    }
}

/// The layer and the index in its matrix of every weight, in the order `[layer][unit][input]`.
fn positions(shape: Shape) -> impl Iterator<Item = (usize, usize)> {
    let (mut layer, mut unit, mut input) = (0, 0, 0);
    core::iter::from_fn(move || {
        if input == shape.fan_in(layer) {
            (unit, input) = (unit + 1, 0);
        }
        if unit == shape.width {
            (layer, unit) = (layer + 1, 0);
        }
        input += 1;
        (layer < shape.depth).then_some((layer, (input - 1) * shape.width + unit))
    })
}
