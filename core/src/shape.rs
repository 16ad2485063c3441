//! The size of a network, and of the memory that a learner takes.

use core::fmt;

/// The size of a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Shape {
    /// Features that it takes (d).
    pub inputs: usize,
    /// Units in each hidden layer (m).
    pub width: usize,
    /// Hidden layers, which is also the number of weight matrices (L).
    pub depth: usize,
}

impl Shape {
    /// The most weights that a network may have, so that every size fits a 32-bit target.
    pub const MAX_WEIGHTS: usize = 1 << 26;

    pub(crate) const EMPTY: Self = Self::new(0, 0, 0);

    /// A network of `depth` hidden layers of `width` units.
    pub const fn new(inputs: usize, width: usize, depth: usize) -> Self {
        Self {
            inputs,
            width,
            depth,
        }
    }

    /// How many weights the network has. The count saturates rather than overflows.
    pub const fn weights(self) -> usize {
        let rows = self
            .deeper_layers()
            .saturating_mul(self.width)
            .saturating_add(self.inputs);
        rows.saturating_mul(self.width)
    }

    /// Layers after the first.
    pub(crate) const fn deeper_layers(self) -> usize {
        self.depth.saturating_sub(1)
    }

    /// Inputs of the matrix `layer`.
    pub(crate) const fn fan_in(self, layer: usize) -> usize {
        if layer == 0 { self.inputs } else { self.width }
    }

    /// Words that one forward pass leaves for the backward pass.
    pub(crate) const fn tape(self) -> usize {
        self.deeper_layers()
            .saturating_mul(2)
            .saturating_add(1)
            .saturating_mul(self.width)
    }
}

/// Writes the layers' sizes, such as `16-64-1`.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.inputs)?;
        (0..self.depth).try_for_each(|_| write!(f, "-{}", self.width))?;
        f.write_str("-1")
    }
}

/// The storage that a learner needs. [`fixed!`](crate::fixed) turns it into a type, and
/// [`words`](Self::words) sizes a [`Buffer`](crate::Buffer).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Footprint {
    /// The network's size.
    pub shape: Shape,
    /// Copies of the weights: the network itself, and a trace, an average and so on.
    pub copies: usize,
    /// Words beside the networks. A [`Predictor`](crate::Predictor) has all of its words here, and a
    /// shape with no width.
    pub extra: usize,
}

impl Footprint {
    pub(crate) const EMPTY: Self = Self {
        shape: Shape::EMPTY,
        copies: 0,
        extra: 0,
    };

    /// That of a pipeline with so many `inputs`, in so many `words`.
    pub(crate) const fn flat(inputs: usize, words: usize) -> Self {
        Self {
            shape: Shape::new(inputs, 0, 1),
            copies: 0,
            extra: words,
        }
    }

    /// The size in `f32` words. The count saturates rather than overflows.
    pub const fn words(self) -> usize {
        // Each copy has a tape, and one more serves the next state.
        let copy = self.shape.weights().saturating_add(self.shape.tape());
        let networks = copy
            .saturating_mul(self.copies)
            .saturating_add(self.shape.tape());
        networks.saturating_add(self.extra)
    }

    /// The same learner with its initial weights in flash, in an [`Origin`](crate::Origin).
    /// This applies to a [`Learner`](crate::Learner) with a finite radius.
    pub const fn without_origin(self) -> Self {
        Self {
            copies: self.copies.saturating_sub(1),
            ..self
        }
    }
}
