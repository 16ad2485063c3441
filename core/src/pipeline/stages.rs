//! Which stages a design uses, so that firmware links no others.

use super::records::FeatureKind;

/// A set of stages and kinds of feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stages(pub u64);

impl Stages {
    /// The caller's ticks are read.
    pub const CLOCK: u64 = 1 << 16;
    /// Periods of the clock.
    pub const PERIODS: u64 = 1 << 17;
    /// Tables of changes over a period.
    pub const PROFILES: u64 = 1 << 18;
    /// Inputs that wrap.
    pub const DIRECTIONS: u64 = 1 << 19;
    /// Heads of averages.
    pub const AVERAGES: u64 = 1 << 20;
    /// Heads of sums of rewards.
    pub const SUMS: u64 = 1 << 21;
    /// Heads of chances and waits.
    pub const WINDOWS: u64 = 1 << 22;
    /// Least squares on λ-returns.
    pub const REGRESSION: u64 = 1 << 23;
    /// Least-squares TD.
    pub const LSTD: u64 = 1 << 24;
    /// The network.
    pub const NETWORK: u64 = 1 << 25;
    /// Its learning, by gradient TD.
    pub const GRADIENT: u64 = 1 << 26;
    /// Importance ratios.
    pub const OFF_POLICY: u64 = 1 << 27;
    /// Rows that wait for their outcomes.
    pub const PENDING: u64 = 1 << 28;
    /// Intervals.
    pub const INTERVALS: u64 = 1 << 29;
    /// Any learning at all. Every design has it, and frozen firmware takes it out.
    pub const LEARNING: u64 = 1 << 30;
    /// The papers' network.
    pub const PAPERS: u64 = 1 << 31;
    /// The choice of actions.
    pub const CONTROL: u64 = 1 << 35;
    /// The link of chances and waits, and tests that last or compare two inputs.
    pub const EVENTS: u64 = 1 << 32;
    /// Heads of values at a fixed time.
    pub const AHEAD: u64 = 1 << 33;
    /// One-step dynamics, for what an action would do.
    pub const DYNAMICS: u64 = 1 << 34;
    /// Finding the scales, for a model that was made with no log.
    pub const SURVEY: u64 = 1 << 36;
    /// Ends of episodes that the readings tell.
    pub const ENDINGS: u64 = 1 << 37;

    /// The member that stands for a kind of [`Feature`](super::Feature). They take the lowest sixteen
    /// bits, and the highest eight.
    pub const fn feature(kind: FeatureKind) -> u64 {
        match kind.0 {
            ..16 => 1 << kind.0,
            _ => 1 << (56 + (kind.0 & 7)),
        }
    }

    /// Whether it has any of `stages`.
    #[inline(always)]
    pub const fn has(self, stages: u64) -> bool {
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
    const STAGES: Stages = Stages(u64::MAX);
}
