//! Where a learner keeps its numbers: arrays sized at compile time, or a caller's buffer.
//!
//! Both hand the same slices to the same engine, so they give the same bits.

use crate::error::require;
use crate::network::{Tape, Weights, WeightsMut};
use crate::pipeline::{Everything, Linked};
use crate::slices::{run, take};
use crate::{Error, Footprint, Shape};

/// The memory of a learner: [`Fixed`], [`Buffer`] or [`Embedded`](crate::embedded::Embedded).
/// This trait is sealed.
pub trait Storage: Memory {}

/// What the engine asks of a [`Storage`].
pub trait Memory {
    /// The stages of a pipeline that are linked.
    type Linked: Linked;
    /// A design that stays in flash.
    const DESIGN: Option<&'static [u32]> = None;

    /// Lays the memory out for `footprint`, or refuses and changes nothing.
    fn arrange(&mut self, footprint: Footprint) -> Result<(), Error>;
    /// The `copy`th set of weights.
    fn weights(&self, _copy: usize) -> Weights<'_> {
        Weights {
            first: &[],
            deeper: &[],
        }
    }
    /// The words beside the networks.
    fn extra(&self) -> &[f32];
    /// All of the memory, to be taken apart.
    fn pool(&mut self) -> Pool<'_>;
}

/// A learner's memory, from which it takes its copies of the weights and its tapes in turn.
pub struct Pool<'a> {
    shape: Shape,
    first: &'a mut [f32],
    deeper: &'a mut [f32],
    /// One tape for each copy.
    last: &'a mut [f32],
    earlier: &'a mut [f32],
    /// The tape for the next state.
    pub(crate) next_tape: Tape<'a>,
    pub(crate) extra: &'a mut [f32],
}

impl<'a> Pool<'a> {
    /// Memory with no networks in it.
    #[inline]
    pub(crate) fn flat(extra: &'a mut [f32]) -> Self {
        Self {
            shape: Shape::EMPTY,
            first: &mut [],
            deeper: &mut [],
            last: &mut [],
            earlier: &mut [],
            next_tape: Tape {
                last: &mut [],
                earlier: &mut [],
            },
            extra,
        }
    }

    #[inline]
    pub(crate) fn weights(&mut self) -> WeightsMut<'a> {
        let (first, deeper) = weight_lengths(self.shape);
        WeightsMut {
            first: take(&mut self.first, first),
            deeper: take(&mut self.deeper, deeper),
        }
    }

    /// The next copy of the weights, if the learner is set up to have it.
    #[inline]
    pub(crate) fn weights_if(&mut self, present: bool) -> Option<WeightsMut<'a>> {
        present.then(|| self.weights())
    }

    #[inline]
    pub(crate) fn tape(&mut self) -> Tape<'a> {
        let (last, earlier) = tape_lengths(self.shape);
        Tape {
            last: take(&mut self.last, last),
            earlier: take(&mut self.earlier, earlier),
        }
    }
}

fn weight_lengths(shape: Shape) -> (usize, usize) {
    (
        shape.inputs * shape.width,
        shape.deeper_layers() * shape.width * shape.width,
    )
}

fn tape_lengths(shape: Shape) -> (usize, usize) {
    (shape.width, 2 * shape.deeper_layers() * shape.width)
}

/// Storage sized at compile time, for firmware.
///
/// `DEEPER` counts the hidden layers after the first, and `COPIES` and `EXTRA` are those of the
/// learner's [`Footprint`]. The defaults suit projected TD with one hidden layer;
/// [`fixed!`](crate::fixed) works the parameters out for any learner.
#[derive(Clone, Debug)]
// A cache line, so that the host's widest vectors do not straddle two.
#[cfg_attr(target_arch = "x86_64", repr(C, align(64)))]
pub struct Fixed<
    const INPUTS: usize,
    const WIDTH: usize,
    const DEEPER: usize = 0,
    const COPIES: usize = 2,
    const EXTRA: usize = 0,
> {
    first: [[[f32; WIDTH]; INPUTS]; COPIES],
    deeper: [[[[f32; WIDTH]; WIDTH]; DEEPER]; COPIES],
    last: [[f32; WIDTH]; COPIES],
    earlier: [[[[f32; WIDTH]; 2]; DEEPER]; COPIES],
    next_last: [f32; WIDTH],
    next_earlier: [[[f32; WIDTH]; 2]; DEEPER],
    extra: [f32; EXTRA],
}

/// The [`Fixed`] type that holds a constant [`Footprint`].
///
/// ```
/// use tinytd::{Learner, LearnerConfig, Shape};
///
/// const CONFIG: LearnerConfig = LearnerConfig::gtd(Shape::new(4, 16, 2));
/// let mut learner: Learner<tinytd::fixed!(CONFIG.footprint())> = Learner::new(tinytd::Fixed::new());
/// learner.start(&CONFIG, &mut tinytd::rng(1))?;
/// # Ok::<(), tinytd::Error>(())
/// ```
#[macro_export]
macro_rules! fixed {
    ($footprint:expr) => {
        $crate::Fixed<
            { $footprint.shape.inputs },
            { $footprint.shape.width },
            { $footprint.shape.depth - 1 },
            { $footprint.copies },
            { $footprint.extra },
        >
    };
}

impl<const I: usize, const M: usize, const D: usize, const C: usize, const X: usize>
    Fixed<I, M, D, C, X>
{
    /// The shape of the networks that it holds.
    pub const SHAPE: Shape = Shape::new(I, M, D + 1);

    /// All zeros, so that a static of it takes no flash.
    pub const fn new() -> Self {
        Self {
            first: [[[0.0; M]; I]; C],
            deeper: [[[[0.0; M]; M]; D]; C],
            last: [[0.0; M]; C],
            earlier: [[[[0.0; M]; 2]; D]; C],
            next_last: [0.0; M],
            next_earlier: [[[0.0; M]; 2]; D],
            extra: [0.0; X],
        }
    }
}

impl<const I: usize, const M: usize, const D: usize, const C: usize, const X: usize> Default
    for Fixed<I, M, D, C, X>
{
    fn default() -> Self {
        Self::new()
    }
}

impl<const I: usize, const M: usize, const D: usize, const C: usize, const X: usize> Storage
    for Fixed<I, M, D, C, X>
{
}

impl<const I: usize, const M: usize, const D: usize, const C: usize, const X: usize> Memory
    for Fixed<I, M, D, C, X>
{
    type Linked = Everything;

    fn arrange(&mut self, footprint: Footprint) -> Result<(), Error> {
        require(
            footprint.shape == Self::SHAPE,
            Error::Shape {
                needed: footprint.shape,
            },
        )?;
        let fits = footprint.copies <= C && footprint.extra <= X;
        require(
            fits,
            Error::Capacity {
                needed: footprint.words(),
            },
        )
    }

    fn weights(&self, copy: usize) -> Weights<'_> {
        Weights {
            first: run(self.first.as_flattened().as_flattened(), copy, I * M),
            deeper: run(
                self.deeper.as_flattened().as_flattened().as_flattened(),
                copy,
                D * M * M,
            ),
        }
    }

    fn extra(&self) -> &[f32] {
        &self.extra
    }

    #[inline(always)]
    fn pool(&mut self) -> Pool<'_> {
        Pool {
            shape: Self::SHAPE,
            first: self.first.as_flattened_mut().as_flattened_mut(),
            deeper: self
                .deeper
                .as_flattened_mut()
                .as_flattened_mut()
                .as_flattened_mut(),
            last: self.last.as_flattened_mut(),
            earlier: self
                .earlier
                .as_flattened_mut()
                .as_flattened_mut()
                .as_flattened_mut(),
            next_tape: Tape {
                last: &mut self.next_last,
                earlier: self.next_earlier.as_flattened_mut().as_flattened_mut(),
            },
            extra: &mut self.extra,
        }
    }
}

/// Storage for a shape known only at run time, in a caller's slice or vector of at least
/// [`Footprint::words`] words.
///
/// ```
/// use tinytd::{Buffer, Learner, LearnerConfig, Shape};
///
/// let config = LearnerConfig::td(Shape::new(4, 16, 1));
/// let mut learner = Learner::new(Buffer::new(vec![0.0; config.footprint().words()]));
/// learner.start(&config, &mut tinytd::rng(1))?;
/// # Ok::<(), tinytd::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Buffer<B> {
    words: B,
    footprint: Footprint,
}

impl<B: AsRef<[f32]> + AsMut<[f32]>> Buffer<B> {
    /// Takes `words`, whatever they hold.
    pub const fn new(words: B) -> Self {
        Self {
            words,
            footprint: Footprint::EMPTY,
        }
    }
}

impl<B: AsRef<[f32]> + AsMut<[f32]>> Storage for Buffer<B> {}

impl<B: AsRef<[f32]> + AsMut<[f32]>> Memory for Buffer<B> {
    type Linked = Everything;

    fn arrange(&mut self, footprint: Footprint) -> Result<(), Error> {
        let needed = footprint.words();
        require(
            needed <= self.words.as_ref().len(),
            Error::Capacity { needed },
        )?;
        self.footprint = footprint;
        Ok(())
    }

    fn weights(&self, copy: usize) -> Weights<'_> {
        let (first, deeper) = weight_lengths(self.footprint.shape);
        let words = self.words.as_ref();
        let after_first = words
            .get(self.footprint.copies * first..)
            .unwrap_or_default();
        Weights {
            first: run(words, copy, first),
            deeper: run(after_first, copy, deeper),
        }
    }

    fn extra(&self) -> &[f32] {
        let end = self.footprint.words();
        self.words
            .as_ref()
            .get(end - self.footprint.extra..end)
            .unwrap_or_default()
    }

    #[inline(always)]
    fn pool(&mut self) -> Pool<'_> {
        let Footprint {
            shape,
            copies,
            extra,
        } = self.footprint;
        let (first, deeper) = weight_lengths(shape);
        let (last, earlier) = tape_lengths(shape);
        let words = &mut self.words.as_mut();
        Pool {
            shape,
            first: take(words, copies * first),
            deeper: take(words, copies * deeper),
            last: take(words, copies * last),
            earlier: take(words, copies * earlier),
            next_tape: Tape {
                last: take(words, last),
                earlier: take(words, earlier),
            },
            extra: take(words, extra),
        }
    }
}
