//! The constants of the dynamics, which say what an action would do.

use bytemuck::{Pod, Zeroable};

/// The constants of the dynamics. The terms lie in this order: the constant, the levels of the
/// actions, of the inputs that respond and of those that are held, the trends, and the products.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Dynamics {
    /// Inputs that the device sets. Each reading is the setting since the last observation or, if
    /// readings are [held](super::Settings::HOLD), from this one on.
    pub actions: u8,
    /// Inputs whose changes are learned.
    pub responses: u8,
    /// The terms before the first trend, and before the first product.
    pub levels: u8,
    /// See `levels`.
    pub linear: u8,
    /// All the terms.
    pub terms: u8,
    /// Zeros.
    pub unused: [u8; 3],
    /// Its step and a usual row, in the pipeline's time.
    pub step: f32,
    /// See `step`.
    pub row: f32,
    /// The share of their memory that the weights lose at each step (1 − β).
    pub forgetting: f32,
    /// The ridge penalty, in steps.
    pub penalty: f32,
}

impl Dynamics {
    /// The most terms, which bounds the stack that a [`Future`](super::Future) takes.
    pub const MOST_TERMS: usize = 32;
    /// The most inputs that respond.
    pub const MOST_RESPONSES: usize = 8;

    /// The places of the actions among the terms.
    #[inline]
    pub fn action_terms(&self) -> core::ops::Range<usize> {
        1..1 + usize::from(self.actions)
    }

    /// The places of the inputs that respond.
    #[inline]
    pub fn response_terms(&self) -> core::ops::Range<usize> {
        let start = self.action_terms().end;
        start..start + usize::from(self.responses)
    }

    /// The words that it keeps of what was learned, of a series, and as scratch.
    #[inline(always)]
    pub(super) fn lengths(&self) -> [usize; 3] {
        let (terms, responses) = (usize::from(self.terms), usize::from(self.responses));
        [
            responses * (terms + 1) + terms * (terms + 1) / 2,
            terms + usize::from(self.actions) + 2,
            terms,
        ]
    }
}

/// One term of the [`Dynamics`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Term {
    /// A level's input, a trend's level, or a product's first factor.
    pub source: u16,
    /// A product's second factor.
    pub other: u16,
    /// The share of a trend that outlasts a step.
    pub keep: f32,
}

/// How the dynamics answer one head.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Outlook {
    /// Its input's place among those that respond.
    pub response: u32,
    /// How many steps it looks ahead, of which the last may be a part.
    pub steps: f32,
    /// The weight of the first step's change in a value, and the share of it that each next has.
    pub first: f32,
    /// See `first`.
    pub keep: f32,
    /// b and g: for a window, of the path's mean error, and otherwise of the interval's half-width.
    pub errors: [f32; 2],
}

impl Outlook {
    /// The most steps, which bounds the time of a call.
    pub const MOST_STEPS: f32 = 256.0;
}
