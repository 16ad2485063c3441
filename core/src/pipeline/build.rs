//! A design as the stages see it: its constants, and which stages are compiled in.

use core::marker::PhantomData;
use core::ops::Deref;

use super::design::Design;
use super::records::{Head, Horizon, Settings};
use super::stages::{Linked, Stages};

/// Each question here is a constant `false` where `L` leaves its stage out, so the code that it
/// guards takes no flash.
pub(super) struct Build<'a, L> {
    design: Design<'a>,
    linked: PhantomData<L>,
}

impl<'a, L> Deref for Build<'a, L> {
    type Target = Design<'a>;

    #[inline(always)]
    fn deref(&self) -> &Design<'a> {
        &self.design
    }
}

impl<'a, L: Linked> Build<'a, L> {
    #[inline(always)]
    pub fn new(design: Design<'a>) -> Self {
        Self {
            design,
            linked: PhantomData,
        }
    }

    /// Whether `stage` is linked, and the design has `flag`.
    #[inline(always)]
    pub fn has(&self, stage: u64, flag: u32) -> bool {
        L::STAGES.has(stage) && self.settings.has(flag)
    }

    #[inline(always)]
    pub fn is_paced(&self) -> bool {
        self.has(Stages::CLOCK, Settings::PACED)
    }

    #[inline(always)]
    pub fn is_surveyed(&self) -> bool {
        self.has(Stages::SURVEY, Settings::SURVEYED)
    }

    #[inline(always)]
    pub fn is_vigilant(&self) -> bool {
        self.settings.has(Settings::VIGILANT)
    }

    #[inline(always)]
    pub fn has_network(&self) -> bool {
        self.has(Stages::NETWORK, Settings::NETWORK)
    }

    #[inline(always)]
    pub fn has_intervals(&self) -> bool {
        L::STAGES.has(Stages::INTERVALS) && self.settings.miss_rate > 0.0
    }

    #[inline(always)]
    pub fn has_pending(&self) -> bool {
        L::STAGES.has(Stages::PENDING) && self.settings.pending > 0
    }

    #[inline(always)]
    pub fn is_average(&self, head: &Head) -> bool {
        L::STAGES.has(Stages::AVERAGES) && head.kind == Head::AVERAGE
    }

    #[inline(always)]
    pub fn is_sum(&self, head: &Head) -> bool {
        L::STAGES.has(Stages::SUMS) && head.kind == Head::SUM
    }

    #[inline(always)]
    pub fn is_window(&self, head: &Head) -> bool {
        L::STAGES.has(Stages::WINDOWS) && head.waits()
    }

    /// Whether a head is a value at a fixed time.
    #[inline(always)]
    pub fn is_ahead(&self, head: &Head) -> bool {
        L::STAGES.has(Stages::AHEAD) && self.horizon_of(head).kind == Horizon::AHEAD
    }

    /// Whether a head learns from the outcomes of pending rows, and not from TD errors.
    #[inline(always)]
    pub fn is_sampled(&self, head: &Head) -> bool {
        self.is_window(head) || self.is_ahead(head)
    }

    /// Whether any head may.
    #[inline(always)]
    pub fn samples(&self) -> bool {
        L::STAGES.has(Stages::WINDOWS | Stages::AHEAD)
    }

    /// The features that least squares covers.
    #[inline(always)]
    pub fn solved(&self) -> usize {
        self.settings.solved.into()
    }

    #[inline]
    pub fn horizon_of(&self, head: &Head) -> &'a Horizon {
        self.horizon(head.horizon.into())
    }

    #[inline]
    pub fn horizon(&self, index: usize) -> &'a Horizon {
        const NONE: &Horizon = &bytemuck::zeroed();
        self.design.horizons.get(index).unwrap_or(NONE)
    }

    /// The share of a horizon that one row takes, by the first head.
    #[inline]
    pub fn recency(&self) -> f32 {
        self.heads.first().map_or(1.0, |head| head.recency)
    }

    /// The length of a step of so many `ticks`: in ticks if `timed`, and otherwise one row.
    #[inline(always)]
    pub fn length_of(&self, timed: bool, ticks: u32) -> f32 {
        if L::STAGES.has(Stages::CLOCK) && timed {
            ticks as f32
        } else {
            1.0
        }
    }

    /// Whether `value` is one of the design's codes for a missing value of `input`.
    #[inline]
    pub fn is_missing_code(&self, input: u32, value: f32) -> bool {
        (self.codes.iter()).any(|code| code.input == input && code.value == value)
    }
}
