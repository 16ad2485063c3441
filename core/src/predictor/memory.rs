//! Where a predictor's design and state lie.

use bytemuck::{must_cast_slice, must_cast_slice_mut};

use super::Predictor;
use crate::error::Error;
use crate::pipeline::{Outline, Pipeline, Settings};
use crate::shape::Footprint;
use crate::storage::Storage;

impl<S: Storage> Predictor<S> {
    /// The design and the state, once it has been started or loaded. A design in flash has all of the
    /// storage for its state, so the compiler can find every table.
    #[inline]
    pub(crate) fn words(&self) -> Option<[&[u32]; 2]> {
        let words = (self.state > 0).then(|| must_cast_slice(self.storage.extra()))?;
        match S::DESIGN {
            Some(design) => Some([design, words]),
            None => {
                let (design, rest) = words.split_at_checked(self.design)?;
                Some([design, rest.get(..self.state)?])
            }
        }
    }

    /// The same, to be changed. A design in flash is left out.
    #[inline(always)]
    pub(crate) fn words_mut(&mut self) -> Result<[&mut [u32]; 2], Error> {
        let words: &mut [u32] = must_cast_slice_mut(self.storage.pool().extra);
        let parts = match S::DESIGN {
            _ if self.state == 0 => None,
            Some(_) => Some([&mut [][..], words]),
            None => (words.get_mut(..self.design + self.state))
                .and_then(|words| words.split_at_mut_checked(self.design))
                .map(Into::into),
        };
        parts.ok_or(Error::NotStarted)
    }

    /// Lays the storage out for a model of so many `inputs`, with a design and a state of these
    /// lengths, and clears it. A refusal changes nothing.
    pub(crate) fn arrange(
        &mut self,
        inputs: usize,
        [design, state]: [usize; 2],
    ) -> Result<(), Error> {
        let design = if S::DESIGN.is_some() { 0 } else { design };
        (self.storage).arrange(Footprint::flat(inputs, design + state))?;
        (self.design, self.state) = (design, state);
        self.storage.pool().extra.fill(0.0);
        Ok(())
    }

    /// Where this is inlined, the sizes of a design in flash become constants.
    #[inline(always)]
    pub(super) fn view(&mut self) -> Result<Pipeline<'_, S::Linked>, Error> {
        let [design, state] = self.words_mut()?;
        Pipeline::linking(S::DESIGN.unwrap_or(design), state)
    }

    #[inline(never)]
    pub(crate) fn pipeline(&mut self) -> Result<Pipeline<'_, S::Linked>, Error> {
        self.view()
    }

    /// Makes a call on the pipeline. A view is large, so it is lent and never moved.
    #[inline(always)]
    pub(crate) fn with_pipeline<R>(
        &mut self,
        call: impl FnOnce(&mut Pipeline<'_, S::Linked>) -> R,
    ) -> Result<R, Error> {
        self.pipeline().as_mut().map(call).map_err(|error| *error)
    }

    /// The outline of the design, and the state.
    #[inline(never)]
    pub(super) fn outline(&self) -> Option<(Outline, &[u32])> {
        let [design, state] = self.words()?;
        Some((Outline::read(design.first_chunk()?).ok()?, state))
    }

    /// Whether the design has `flag`, and lies in RAM where it can be changed.
    #[inline(always)]
    pub(super) fn has_draft(&self, flag: u32) -> bool {
        S::DESIGN.is_none()
            && (self.words()).is_some_and(|[words, _]| Settings::flagged(words, flag))
    }
}
