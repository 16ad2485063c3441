//! Which learner a predictor runs, and where its words lie.

use bytemuck::{must_cast_slice, must_cast_slice_mut};

use super::Predictor;
use crate::pipeline::{FRONT, Outline, Pipeline};
use crate::{Error, PredictorConfig, Storage, v1};

#[derive(Clone, Debug)]
pub(super) enum Engine {
    /// The version-1 learner, whose arrays are in the storage.
    V1(v1::State),
    /// A pipeline whose design and state follow one another in the storage, with these lengths.
    Copied {
        config: PredictorConfig,
        design: usize,
        state: usize,
    },
    /// A pipeline whose design stays in flash. Every predictor has room for the first variant, so
    /// the state's first tables take that room, and only the words at the `back` need storage.
    InPlace {
        front: [u32; FRONT],
        used: u8,
        back: u32,
    },
}

impl Engine {
    pub const UNSTARTED: Self = Self::V1(v1::State::ZERO);
}

impl<S: Storage> Predictor<S> {
    #[inline(always)]
    pub(crate) fn v1(&mut self) -> Option<v1::Running<'_, S>> {
        match &mut self.engine {
            Engine::V1(state) if S::VERSION_1 => Some(v1::Running {
                state,
                storage: &mut self.storage,
            }),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn v1_state(&self) -> Option<&v1::State> {
        match &self.engine {
            Engine::V1(state) if S::VERSION_1 => Some(state),
            _ => None,
        }
    }

    /// Makes a call on the pipeline. A view is large, so it is lent and never moved.
    #[inline(always)]
    pub(crate) fn with_pipeline<R>(
        &mut self,
        call: impl FnOnce(&mut Pipeline<'_, S::Linked>) -> R,
    ) -> Result<R, Error> {
        if !S::PIPELINE {
            return Err(Error::NotStarted);
        }
        self.pipeline().as_mut().map(call).map_err(|error| *error)
    }

    #[inline(never)]
    pub(crate) fn pipeline(&mut self) -> Result<Pipeline<'_, S::Linked>, Error> {
        self.view()
    }

    /// Where this is inlined, the sizes of a design in flash become constants.
    #[inline(always)]
    pub(super) fn view(&mut self) -> Result<Pipeline<'_, S::Linked>, Error> {
        let (design, state) = self.words_mut().ok_or(Error::NotStarted)?;
        Pipeline::joining(design, state)
    }

    /// A pipeline's design, and the two parts of its state.
    #[inline]
    pub(crate) fn words(&self) -> Option<(&[u32], [&[u32]; 2])> {
        let words: &[u32] = must_cast_slice(self.storage.extra());
        match self.engine {
            Engine::Copied { design, state, .. }
                if S::PIPELINE && self.storage.design().is_none() =>
            {
                let (design, rest) = words.split_at_checked(design)?;
                Some((design, [&[], rest.get(..state)?]))
            }
            Engine::InPlace {
                ref front,
                used,
                back,
            } => {
                let (used, back) = S::PLACES.unwrap_or((used.into(), back as usize));
                let state = [front.get(..used)?, words.get(..back)?];
                Some((self.storage.design()?, state))
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn words_mut(&mut self) -> Option<(&[u32], [&mut [u32]; 2])> {
        let in_flash = self.storage.design();
        let words: &mut [u32] = must_cast_slice_mut(self.storage.pool().extra);
        match (&mut self.engine, in_flash) {
            (Engine::Copied { design, state, .. }, None) if S::PIPELINE => {
                let (design, rest) = words.split_at_mut_checked(*design)?;
                Some((design, [&mut [], rest.get_mut(..*state)?]))
            }
            (Engine::InPlace { front, used, back }, Some(design)) => {
                let (used, back) = S::PLACES.unwrap_or(((*used).into(), *back as usize));
                Some((design, [front.get_mut(..used)?, words.get_mut(..back)?]))
            }
            _ => None,
        }
    }

    #[inline(never)]
    pub(super) fn outline(&self) -> Option<(Outline, [&[u32]; 2])> {
        let (design, state) = self.words()?;
        Some((Outline::read(design.first_chunk()?).ok()?, state))
    }

    /// The length of a pipeline's state.
    pub(super) fn state_words(&self) -> usize {
        self.words()
            .map_or(0, |(_, [front, back])| front.len() + back.len())
    }

    /// Takes a state of so many words in itself and in the storage, for the design in flash.
    pub(crate) fn place(&mut self, front: usize, back: usize) {
        self.engine = Engine::InPlace {
            front: [0; FRONT],
            used: front as u8,
            back: back as u32,
        };
    }

    /// Clears a pipeline's `scratch`, and fills the rest of its state with `stored` words.
    pub(crate) fn fill(&mut self, scratch: usize, stored: &mut dyn FnMut() -> u32) {
        if let Some((_, [front, back])) = self.words_mut() {
            for (index, word) in front.iter_mut().chain(back).enumerate() {
                *word = if index < scratch { 0 } else { stored() };
            }
        }
    }
}
