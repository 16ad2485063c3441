//! A design in RAM that is written in place, as a chip has no heap to build one on.

use core::mem::offset_of;

use super::design::{Counts, Design};
use super::neural::Neural;
use super::records::{Feature, Head, Horizon, Input, Settings};
use super::stages::Linked;
use super::state::Scaler;
use super::view::Pipeline;
use super::words::{Cursor, words_in};
use crate::error::Error;

/// The tables of a design with one question and no periods.
pub(crate) struct Draft<'a> {
    pub settings: &'a mut Settings,
    /// The papers' network, if the settings have one.
    pub neural: &'a mut [Neural],
    pub inputs: &'a mut [Input],
    pub features: &'a mut [Feature],
    pub horizon: &'a mut Horizon,
    pub head: &'a mut Head,
    /// The network's output weights, if they do not learn.
    pub output: &'a mut [f32],
}

impl<'a> Draft<'a> {
    /// The words of a design with no tables but these.
    pub const fn words(inputs: usize, features: usize) -> usize {
        let singles = words_in::<Counts>() + words_in::<Settings>();
        let question = words_in::<Horizon>() + words_in::<Head>();
        singles + inputs * words_in::<Input>() + features * words_in::<Feature>() + question
    }

    /// Lays out `words` that are all zeros. `memories` counts the features that will remember.
    pub fn new(
        words: &'a mut [u32],
        settings: Settings,
        [inputs, features, memories]: [u16; 3],
    ) -> Result<Self, Error> {
        let replays = settings.has(Settings::OUTPUT_LEARNS);
        let front = &mut Cursor::new(words);
        *front.record()? = Counts {
            inputs,
            features,
            memories,
            horizons: 1,
            heads: 1,
            replayed: if replays { features } else { 0 },
            ..Counts::default()
        };
        *front.record()? = settings;
        Self::open(words)
    }

    /// Finds the tables of words that were laid out by [`new`](Self::new).
    #[inline(never)]
    pub fn open(words: &'a mut [u32]) -> Result<Self, Error> {
        let mut words = Cursor::new(words);
        let (counts, settings): (&mut Counts, &mut Settings) = (words.record()?, words.record()?);
        Ok(Self {
            neural: words.table(settings.has(Settings::PAPERS).into()),
            settings,
            inputs: words.table(counts.inputs.into()),
            features: words.table(counts.features.into()),
            horizon: words.record()?,
            head: words.record()?,
            output: words.table(counts.features.into()),
        })
    }

    /// Sets the share of its error that a step of either network removes.
    pub fn set_step_size(&mut self, step_size: f32) {
        self.settings.step_size = step_size;
        for neural in &mut *self.neural {
            // The step is always cut to this, so it depends on no unit. ‖∇f‖² is about ‖x‖² / 2.
            (neural.step_size, neural.largest_step) = (1.0, 2.0 * step_size);
        }
    }

    /// For each word of `design`, the bits that say what it is asked and what its shape is. The rest
    /// are scales and rates.
    pub fn shaping_words(design: &[u32]) -> Result<impl Fn(usize) -> u32, Error> {
        let (view, _) = Design::view(design)?;
        let place = |table: *const u32| (table.addr().wrapping_sub(design.as_ptr().addr())) / 4;
        let settings = words_in::<Counts>();
        let (neural, has_neural) = (place(view.neural.as_ptr().cast()), !view.neural.is_empty());
        let features = place(view.features.as_ptr().cast());
        let (horizon, head) = (
            place(view.horizons.as_ptr().cast()),
            place(view.heads.as_ptr().cast()),
        );
        Ok(move |index: usize| {
            let is_shape = index <= settings
                || (has_neural && (neural..neural + 2).contains(&index))
                || ((features..horizon).contains(&index)
                    && (index - features).is_multiple_of(words_in::<Feature>()))
                || (horizon..=head).contains(&index);
            match index == offset_of!(Settings, flags) / 4 + settings {
                true => !(Settings::SURVEYING | Settings::EXPONENTIAL),
                false if is_shape => u32::MAX,
                false => 0,
            }
        })
    }
}

impl Settings {
    /// Whether the design in `words` has `flag`.
    #[inline(always)]
    pub(crate) const fn flagged(words: &[u32], flag: u32) -> bool {
        const PLACE: usize = words_in::<Counts>() + offset_of!(Settings, flags) / 4;
        words.len() > PLACE && words[PLACE] & flag != 0
    }
}

/// What the holder of a draft reads and sets in its state.
impl<L: Linked> Pipeline<'_, L> {
    /// Standardises the input at `index` by (reading − `centre`) · `gain`, until it adapts.
    pub(crate) fn place(&mut self, index: usize, centre: f32, gain: f32) {
        let input = self.design.inputs.get(index);
        if let (Some(scaler), Some(input)) = (self.guard.scalers.get_mut(index), input) {
            *scaler = Scaler::placed(input, centre, gain);
        }
    }

    /// γ of the last step.
    pub(crate) fn last_discount(&self) -> f32 {
        self.heads.discounts.first().copied().unwrap_or(1.0)
    }

    /// Whether any reward so far was other than zero.
    pub(crate) fn knows_rewards(&self) -> bool {
        *self.rewards.known != [0.0; 2]
    }
}
