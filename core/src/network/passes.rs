//! The forward and backward passes.
//!
//! Each layer's gradient is the outer product of its input and a signal, so the passes keep only
//! those two vectors for each layer, on a tape, and no gradient is ever stored.

use super::{Weights, WeightsMut};
use crate::kernel::Signs;
use crate::slices::{run, run_mut};
use crate::{Activation, Shape, kernel};

/// All of a network but its weights.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Architecture {
    pub shape: Shape,
    pub activation: Activation,
    /// The output weights b are +1 for this many units and −1 for the rest. Units are
    /// interchangeable, so sorting them by sign loses nothing and saves storing b.
    pub positive: usize,
    /// 1/√m, which scales every layer's output but the last.
    pub layer_scale: f32,
    /// What scales the last layer's.
    pub output_scale: f32,
}

/// What a forward pass leaves for the backward pass.
pub(crate) struct Tape<'a> {
    /// For each unit of the last layer its sum, then what its slope needs, then its signal.
    pub last: &'a mut [f32],
    /// For each earlier layer the same, followed by its outputs.
    pub earlier: &'a mut [f32],
}

/// ∇f at one input, as a finished backward pass leaves it.
#[derive(Clone, Copy)]
pub(crate) struct Gradient<'a> {
    shape: Shape,
    /// The signal's values, if it is these or zero at each unit.
    gated: Option<Signs>,
    input: &'a [f32],
    last: &'a [f32],
    earlier: &'a [f32],
}

/// ∇f at one input, worked out only as far as a move along it needs.
#[derive(Clone, Copy)]
pub(crate) struct Direction<'a> {
    /// If it is gated, then `last` tells only where the signal is zero.
    gradient: Gradient<'a>,
    /// At least ‖∇f‖.
    pub norm_bound: f32,
}

/// The part of a tape that belongs to one layer.
struct Stage<'a> {
    /// What the slopes of the layer before need; empty for the first layer.
    before: &'a mut [f32],
    /// The outputs of the layer before; empty for the first layer.
    input: &'a [f32],
    sums: &'a mut [f32],
    /// Empty for the last layer.
    outputs: &'a mut [f32],
}

impl Tape<'_> {
    /// A copy to hand to a function that is not inlined, so that the original can stay in registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Tape<'_> {
        Tape {
            last: self.last,
            earlier: self.earlier,
        }
    }

    #[inline(always)]
    fn stage(&mut self, shape: Shape, layer: usize) -> Stage<'_> {
        let width = shape.width;
        let (done, rest) = self
            .earlier
            .split_at_mut_checked(2 * layer * width)
            .unwrap_or_default();
        let previous = run_mut(done, layer.saturating_sub(1), 2 * width);
        let (before, input) = previous.split_at_mut_checked(width).unwrap_or_default();
        let (sums, outputs) = match run_mut(rest, 0, 2 * width).split_at_mut_checked(width) {
            Some(own) => own,
            None => (&mut *self.last, Default::default()),
        };
        Stage {
            before,
            input,
            sums,
            outputs,
        }
    }
}

impl Architecture {
    pub const EMPTY: Self = Self {
        shape: Shape::EMPTY,
        activation: Activation::Relu,
        positive: 0,
        layer_scale: 0.0,
        output_scale: 0.0,
    };

    pub fn new(shape: Shape, activation: Activation, positive: usize) -> Self {
        let scale = 1.0 / kernel::sqrt(shape.width as f32);
        Self {
            shape,
            activation,
            positive,
            layer_scale: scale,
            output_scale: scale,
        }
    }

    /// Divides the output by √m a second time.
    pub fn scaled_twice(self) -> Self {
        Self {
            output_scale: self.layer_scale * self.layer_scale,
            ..self
        }
    }

    pub fn is_empty(&self) -> bool {
        self.shape.depth == 0
    }

    #[inline]
    fn signs(&self) -> Signs {
        Signs {
            positive: self.positive,
            scale: self.output_scale,
        }
    }

    /// With one layer of ReLU units, each unit's signal is its output weight or zero.
    #[inline]
    pub(super) fn gated_signs(&self) -> Option<Signs> {
        (self.shape.depth == 1 && self.activation == Activation::Relu).then(|| self.signs())
    }

    /// f(x).
    #[inline]
    pub fn forward(&self, weights: Weights<'_>, input: &[f32], tape: &mut Tape<'_>) -> f32 {
        if self.shape.depth == 1 {
            kernel::multiply(weights.first, input, tape.last);
        } else {
            self.run_layers(weights, input, tape.reborrow());
        }
        kernel::read_out(self.activation, tape.last, self.signs())
    }

    /// f at both inputs, with one read of the weights. The second tape serves a backward pass only
    /// if it `keeps_next`.
    #[inline(always)]
    pub fn forward_pair(
        &self,
        weights: Weights<'_>,
        inputs: [&[f32]; 2],
        [tape, next_tape]: [&mut Tape<'_>; 2],
        keeps_next: bool,
    ) -> [f32; 2] {
        if !kernel::SHARES_READS {
            // The chips with no tuned kernels are those with the least flash for a second pass.
            return [
                self.forward(weights, inputs[0], tape),
                self.forward(weights, inputs[1], next_tape),
            ];
        }
        if self.shape.depth == 1 {
            kernel::multiply_pair(weights.first, inputs, [tape.last, next_tape.last]);
        } else {
            self.run_layers_twice(weights, inputs, tape.reborrow(), next_tape.reborrow());
        }
        if let Some(values) =
            kernel::read_pair(self.activation, [tape.last, next_tape.last], self.signs())
        {
            return values;
        }
        [
            kernel::read_out(self.activation, tape.last, self.signs()),
            match keeps_next {
                true => kernel::read_out(self.activation, next_tape.last, self.signs()),
                false => kernel::read_value(self.activation, next_tape.last, self.signs()),
            },
        ]
    }

    /// Runs `input` up to the sums of the last layer. One layer needs none of this slicing.
    #[inline(never)]
    fn run_layers(&self, weights: Weights<'_>, input: &[f32], mut tape: Tape<'_>) {
        for layer in 0..self.shape.depth {
            let stage = tape.stage(self.shape, layer);
            let input = if layer == 0 { input } else { stage.input };
            kernel::multiply(weights.matrix(self.shape, layer), input, stage.sums);
            self.activate(stage);
        }
    }

    /// The same for two inputs.
    #[inline(never)]
    fn run_layers_twice(
        &self,
        weights: Weights<'_>,
        [x, y]: [&[f32]; 2],
        mut tape: Tape<'_>,
        mut next_tape: Tape<'_>,
    ) {
        for layer in 0..self.shape.depth {
            let (a, b) = (
                tape.stage(self.shape, layer),
                next_tape.stage(self.shape, layer),
            );
            let (x, y) = if layer == 0 {
                (x, y)
            } else {
                (a.input, b.input)
            };
            kernel::multiply_pair(weights.matrix(self.shape, layer), [x, y], [a.sums, b.sums]);
            self.activate(a);
            self.activate(b);
        }
    }

    /// Works out a layer's outputs, unless it is the last.
    #[inline(always)]
    fn activate(&self, stage: Stage<'_>) {
        if !stage.outputs.is_empty() {
            kernel::activate(self.activation, stage.sums, stage.outputs, self.layer_scale);
        }
    }

    /// ∇f(x), from the tape of a forward pass with the same weights and input.
    #[inline(always)]
    pub fn backward<'a>(
        &self,
        weights: Weights<'_>,
        input: &'a [f32],
        tape: &'a mut Tape<'_>,
    ) -> Gradient<'a> {
        kernel::last_signal(self.activation, tape.last, self.signs());
        if self.shape.depth > 1 {
            self.find_earlier_signals(weights, tape.reborrow());
        }
        self.gradient(input, tape)
    }

    #[inline(never)]
    fn find_earlier_signals(&self, weights: Weights<'_>, mut tape: Tape<'_>) {
        for layer in (1..self.shape.depth).rev() {
            let stage = tape.stage(self.shape, layer);
            let matrix = weights.matrix(self.shape, layer);
            kernel::earlier_signal(
                self.activation,
                matrix,
                stage.sums,
                stage.before,
                self.layer_scale,
            );
        }
    }

    /// As [`backward`](Self::backward), for a step that only moves the weights along ∇f(x).
    #[inline(always)]
    pub fn direction<'a>(
        &self,
        weights: Weights<'_>,
        input: &'a [f32],
        tape: &'a mut Tape<'_>,
    ) -> Direction<'a> {
        if self.gated_signs().is_some() {
            // The forward pass has left the gates, and the signal is longest when all are open.
            let squares = self.shape.width as f32 * kernel::dot(input, input);
            let norm_bound = self.output_scale * kernel::sqrt(squares);
            return Direction {
                gradient: self.gradient(input, tape),
                norm_bound,
            };
        }
        let gradient = self.backward(weights, input, tape);
        Direction {
            gradient,
            norm_bound: kernel::sqrt(gradient.squared_norm()),
        }
    }

    #[inline]
    fn gradient<'a>(&self, input: &'a [f32], tape: &'a Tape<'_>) -> Gradient<'a> {
        Gradient {
            shape: self.shape,
            gated: self.gated_signs(),
            input,
            last: tape.last,
            earlier: tape.earlier,
        }
    }
}

impl Direction<'_> {
    /// `weights += step · ∇f`.
    #[inline(always)]
    pub fn add_to(self, weights: &mut WeightsMut<'_>, step: f32) {
        self.gradient.add_to(weights, step);
    }
}

impl<'a> Gradient<'a> {
    /// The input and the signal whose outer product is each layer's part of the gradient.
    #[inline]
    fn factors(self) -> impl Iterator<Item = (usize, &'a [f32], &'a [f32])> {
        let earlier = move |index| run(self.earlier, index, self.shape.width);
        (0..self.shape.depth).map(move |layer| {
            let input = if layer == 0 {
                self.input
            } else {
                earlier(2 * layer - 1)
            };
            let signal = if layer + 1 == self.shape.depth {
                self.last
            } else {
                earlier(2 * layer)
            };
            (layer, input, signal)
        })
    }

    /// ‖∇f‖².
    #[inline]
    pub fn squared_norm(self) -> f32 {
        match self.shape.depth {
            1 => kernel::dot(self.input, self.input) * kernel::dot(self.last, self.last),
            _ => self.squared_norm_of_layers(),
        }
    }

    #[inline(never)]
    fn squared_norm_of_layers(self) -> f32 {
        self.factors().fold(0.0, |sum, (_, input, signal)| {
            sum + kernel::dot(input, input) * kernel::dot(signal, signal)
        })
    }

    /// `weights += step · ∇f`.
    #[inline(always)]
    pub fn add_to(self, weights: &mut WeightsMut<'_>, step: f32) {
        match self.gated {
            Some(signs) => kernel::add_gated(weights.first, self.input, self.last, signs, step),
            None if self.shape.depth == 1 => {
                kernel::add_outer(weights.first, self.input, self.last, step)
            }
            None => self.add_each_layer(weights.reborrow(), step),
        }
    }

    #[inline(never)]
    fn add_each_layer(self, mut weights: WeightsMut<'_>, step: f32) {
        for (layer, input, signal) in self.factors() {
            kernel::add_outer(weights.matrix(self.shape, layer), input, signal, step);
        }
    }

    /// Every component, in the order `[layer][unit][input]`.
    pub fn in_order(self) -> impl Iterator<Item = f32> + 'a {
        self.factors().flat_map(|(_, input, signal)| {
            signal
                .iter()
                .flat_map(move |signal| input.iter().map(move |input| signal * input))
        })
    }
}
