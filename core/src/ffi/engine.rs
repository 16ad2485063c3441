//! What a handle runs. Its calls go through a table, so that a program links only the kinds of
//! model that it starts.

use crate::error::require;
use crate::model::Persist;
use crate::network::Weights;
use crate::pipeline::Everything;
use crate::storage::{Memory, Pool};
use crate::{Buffer, Error, Footprint, Health, Learner, Predictor, Storage};

/// The rest of the caller's buffer.
pub(super) type Words = Buffer<&'static mut [f32]>;

/// Those words for the version-1 predictor alone.
pub(super) struct Version1(pub Words);

/// Those words for the back of a pipeline's state, and its design where it lies.
pub(super) struct Version2 {
    pub design: &'static [u32],
    pub words: &'static mut [f32],
}

impl Storage for Version1 {}

impl Memory for Version1 {
    const VERSION_1: bool = true;
    const PIPELINE: bool = false;
    type Linked = Everything;

    fn arrange(&mut self, footprint: Footprint) -> Result<(), Error> {
        self.0.arrange(footprint)
    }

    fn weights(&self, copy: usize) -> Weights<'_> {
        self.0.weights(copy)
    }

    fn extra(&self) -> &[f32] {
        self.0.extra()
    }

    #[inline(always)]
    fn pool(&mut self) -> Pool<'_> {
        self.0.pool()
    }
}

impl Storage for Version2 {}

impl Memory for Version2 {
    const VERSION_1: bool = false;
    const PIPELINE: bool = true;
    type Linked = Everything;

    fn design(&self) -> Option<&'static [u32]> {
        Some(self.design)
    }

    fn arrange(&mut self, footprint: Footprint) -> Result<(), Error> {
        let needed = footprint.extra;
        require(needed <= self.words.len(), Error::Capacity { needed })
    }

    fn extra(&self) -> &[f32] {
        self.words
    }

    fn pool(&mut self) -> Pool<'_> {
        Pool::flat(self.words)
    }
}

/// A running model of any kind.
pub(super) trait Engine: Persist {
    fn predictor(&mut self) -> Option<&mut dyn Predicts> {
        None
    }

    fn learner(&mut self) -> Option<&mut Learner<Words>> {
        None
    }

    /// The design that it reads where it lies.
    fn design(&self) -> &[u32] {
        &[]
    }
}

impl Engine for Learner<Words> {
    fn learner(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}

impl<S: Storage> Engine for Predictor<S> {
    fn predictor(&mut self) -> Option<&mut dyn Predicts> {
        Some(self)
    }

    fn design(&self) -> &[u32] {
        self.words().map_or(&[], |(design, _)| design)
    }
}

/// Declares methods of `Predictor` as a trait, and forwards each.
macro_rules! predicts {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        /// A predictor with any storage.
        pub(super) trait Predicts {
            $(fn $name(&mut self, $($argument: $type),*) $(-> $result)?;)*
        }

        impl<S: Storage> Predicts for Predictor<S> {
            $(fn $name(&mut self, $($argument: $type),*) $(-> $result)? {
                Predictor::$name(self, $($argument),*)
            })*
        }
    };
}

predicts! {
    fn observe(readings: &[f32], ticks: u32) -> Result<f32, Error>;
    fn value(readings: &[f32]) -> Result<f32, Error>;
    fn answers() -> &[f32];
    fn interval(index: usize) -> Option<[f32; 2]>;
    fn surprise() -> Option<f32>;
    fn reward(reward: f32) -> Result<(), Error>;
    fn importance_ratio(ratio: f32) -> Result<(), Error>;
    fn terminate();
    fn gap();
    fn begin_series();
    fn set_clock(ticks: u64, rows: u64);
    fn set_learning(learning: bool) -> Result<(), Error>;
    fn health() -> Health;
    fn fingerprint(scratch: &mut [f32]) -> Result<u32, Error>;
}
