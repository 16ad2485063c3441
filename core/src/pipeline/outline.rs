//! What can be read of a pipeline without a view of all of it.

use super::controller::Controller;
use super::design::{Counts, Design, MOST_SOLVED, MOST_UNITS};
use super::neural::Neural;
use super::records::Settings;
use super::state::{Common, Counters, Layout, State};
use super::words::words_in;
use crate::error::{Error, require};

/// The sizes that the first words of a design give.
pub(crate) struct Outline {
    pub inputs: usize,
    pub heads: usize,
    pub layout: Layout,
}

impl Outline {
    /// Every design has so many words, with a `Neural` and a `Controller`, with `Dynamics`, which are
    /// shorter, or with none.
    const WORDS: usize = words_in::<Counts>()
        + words_in::<Settings>()
        + words_in::<Neural>()
        + words_in::<Controller>();

    /// Reads the start of a design that may not have been checked.
    pub fn of(start: &[u32; Self::WORDS]) -> Result<Self, Error> {
        Self::read(start)
    }

    /// The same in line, where it comes to nothing if the design is a constant.
    #[inline(always)]
    pub fn read(start: &[u32; Self::WORDS]) -> Result<Self, Error> {
        let (design, counts) = Design::view(start)?;
        let settings = design.settings;
        let bounded =
            settings.solved <= MOST_SOLVED && settings.units.max(settings.pending) <= MOST_UNITS;
        require(bounded, Error::Corrupt)?;
        Ok(Self {
            inputs: counts.inputs.into(),
            heads: counts.heads.into(),
            layout: State::of(counts, &design, Default::default()).1,
        })
    }
}

/// The counters of a state that starts with `scratch` words, whether learning is switched on, and
/// whether its clock is still to be set.
pub(crate) fn peek(state: &[u32], scratch: usize) -> (Counters, bool, bool) {
    let words = state
        .get(scratch..)
        .and_then(<[u32]>::first_chunk::<{ words_in::<Common>() }>);
    let common = words.map_or(
        &const { bytemuck::zeroed::<Common>() },
        bytemuck::must_cast_ref,
    );
    (
        common.counters,
        common.learning != 0,
        common.clock_unset != 0,
    )
}
