//! A model that is compiled into firmware. `tinytd export --rust` writes the code that uses this.

use core::marker::PhantomData;

use crate::error::require;
use crate::pipeline::Linked;
use crate::storage::{Memory, Pool};
use crate::{Error, Footprint, Predictor, Storage};

/// A pipeline in flash, with the stages that it needs.
pub trait Factory: Linked {
    /// The words of its design.
    const DESIGN: &'static [u32];
    /// The words of its state after the scratch, as they leave the factory.
    const STATE: &'static [u32];
}

/// The storage of the model `F`, whose design stays in flash. It has the `WORDS` of its state.
#[derive(Clone, Debug)]
pub struct Embedded<F, const WORDS: usize> {
    words: [f32; WORDS],
    factory: PhantomData<F>,
}

impl<F, const WORDS: usize> Embedded<F, WORDS> {
    /// All zeros, so that a static of it takes no flash.
    pub const fn new() -> Self {
        Self {
            words: [0.0; WORDS],
            factory: PhantomData,
        }
    }
}

impl<F, const WORDS: usize> Default for Embedded<F, WORDS> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Factory, const WORDS: usize> Storage for Embedded<F, WORDS> {}

impl<F: Factory, const WORDS: usize> Memory for Embedded<F, WORDS> {
    type Linked = F;
    const DESIGN: Option<&'static [u32]> = Some(F::DESIGN);

    fn arrange(&mut self, footprint: Footprint) -> Result<(), Error> {
        let (shape, needed) = (footprint.shape, footprint.extra);
        require(shape.width == 0, Error::Shape { needed: shape })?;
        require(needed <= WORDS, Error::Capacity { needed })
    }

    fn extra(&self) -> &[f32] {
        &self.words
    }

    fn pool(&mut self) -> Pool<'_> {
        Pool::flat(&mut self.words)
    }
}

impl<F: Factory, const WORDS: usize> Predictor<Embedded<F, WORDS>> {
    /// Takes the state that the model left the factory with. Unlike [`load`](Self::load), it links
    /// no reader of model files.
    pub fn reset(&mut self) -> Result<(), Error> {
        self.arrange(0, [0, WORDS])?;
        let [_, state] = self.words_mut()?;
        let stored = state.iter_mut().skip(WORDS.saturating_sub(F::STATE.len()));
        stored
            .zip(F::STATE)
            .for_each(|(word, stored)| *word = *stored);
        Ok(())
    }
}

/// The `N` words of `model` from the byte at `start`, for the constants of a [`Factory`].
///
/// # Panics
///
/// If the model ends before them, which in a constant is an error of the build.
pub const fn words<const N: usize>(model: &[u8], start: usize) -> [u32; N] {
    let stored = model.split_at(start).1.as_chunks().0;
    let (mut words, mut index) = ([0; N], 0);
    while index < N {
        words[index] = u32::from_le_bytes(stored[index]);
        index += 1;
    }
    words
}

/// The same for `N` bytes, such as the labels.
///
/// # Panics
///
/// As [`words`] does.
pub const fn bytes<const N: usize>(model: &[u8], start: usize) -> [u8; N] {
    *model
        .split_at(start)
        .1
        .first_chunk()
        .expect("the model ends")
}
