//! Which stages a design uses, so that firmware links no others.

use super::records::FeatureKind;

/// A set of stages and kinds of feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stages(pub u32);

impl Stages {
    /// The caller's ticks are read.
    pub const CLOCK: u32 = 1 << 16;
    /// Periods of the clock.
    pub const PERIODS: u32 = 1 << 17;
    /// Tables of changes over a period.
    pub const PROFILES: u32 = 1 << 18;
    /// Inputs that wrap.
    pub const DIRECTIONS: u32 = 1 << 19;
    /// Heads of averages.
    pub const AVERAGES: u32 = 1 << 20;
    /// Heads of sums of rewards.
    pub const SUMS: u32 = 1 << 21;
    /// Heads of chances and waits.
    pub const WINDOWS: u32 = 1 << 22;
    /// Least squares on λ-returns.
    pub const REGRESSION: u32 = 1 << 23;
    /// Least-squares TD.
    pub const LSTD: u32 = 1 << 24;
    /// The network.
    pub const NETWORK: u32 = 1 << 25;
    /// Its learning, by gradient TD.
    pub const GRADIENT: u32 = 1 << 26;
    /// Importance ratios.
    pub const OFF_POLICY: u32 = 1 << 27;
    /// Rows that wait for their outcomes.
    pub const PENDING: u32 = 1 << 28;
    /// Intervals.
    pub const INTERVALS: u32 = 1 << 29;
    /// Any learning at all. Every design has it, and frozen firmware takes it out.
    pub const LEARNING: u32 = 1 << 30;
    /// The papers' network.
    pub const PAPERS: u32 = 1 << 31;

    /// The member that stands for a kind of [`Feature`](super::Feature).
    pub const fn feature(kind: FeatureKind) -> u32 {
        1 << (kind.0 & 15)
    }

    /// Whether it has any of `stages`.
    #[inline(always)]
    pub const fn has(self, stages: u32) -> bool {
        self.0 & stages != 0
    }
}

/// Names the stages that are compiled in.
pub trait Linked {
    /// All that the design uses. Others would be passed over in silence.
    const STAGES: Stages;
}

/// Links every stage, for a design that is known only at run time.
#[derive(Clone, Copy, Debug)]
pub struct Everything;

impl Linked for Everything {
    const STAGES: Stages = Stages(u32::MAX);
}
