//! Which parts of the C a model uses. The templates' conditions and the sizes both rest on this.

use serde::Serialize;
use tinytd::pipeline::{Design, FeatureKind, Horizon, Settings, Stages};

use super::neural::Kind;
use crate::cost;

/// The kinds of feature, by their numbers.
pub(super) const KINDS: [&str; 23] = [
    "CONSTANT",
    "LEVEL",
    "TREND",
    "BAND",
    "AVERAGE",
    "ACTIVITY",
    "RAMP",
    "TENT",
    "PRODUCT",
    "DIRECTION",
    "SINE",
    "COSINE",
    "AHEAD",
    "BEHIND",
    "AGE",
    "REACH",
    "SINCE",
    "SHARE",
    "DISTANCE",
    "APPROACH",
    "CLEARANCE",
    "HELD",
    "WITHIN",
];

#[derive(Serialize)]
pub(super) struct Uses {
    pub learning: bool,
    pub kinds: Vec<&'static str>,
    /// How many features keep a word of history.
    pub memories: usize,
    pub directions: bool,
    pub codes: bool,
    /// Whether its readings tell where episodes end.
    pub marked_ends: bool,
    pub vigilant: bool,
    /// Whether its scales are in its state.
    pub surveyed: bool,
    /// Whether it is vigilant and learns.
    pub excursions: bool,

    /// Whether ticks matter at all.
    pub clock: bool,
    /// Whether a long step is a gap.
    pub gaps: bool,
    /// Whether the features' memories are in ticks.
    pub timed: bool,
    pub exponential: bool,
    pub timed_discounts: bool,
    pub timed_windows: bool,
    pub paced: bool,
    pub periods: bool,
    /// Whether any is in ticks, and whether any is in rows.
    pub timed_periods: bool,
    pub counted_periods: bool,
    pub clockless: bool,
    pub profiles: bool,

    pub averages: bool,
    pub sums: bool,
    /// Either of those.
    pub discounts: bool,
    pub windows: bool,
    /// Whether those answer through the link, and have tests.
    pub events: bool,
    /// Whether they can be dormant.
    pub dormant: bool,
    /// Whether a head is a value at a fixed time.
    pub ahead: bool,
    /// That or a window: whether any head learns from pending rows, and whether the matrix does too.
    pub samples: bool,
    pub sampled: bool,
    /// Whether such heads fall back on simple rules.
    pub judges: bool,
    pub dynamics: bool,
    /// Whether a window waits for the end of an episode.
    pub ends: bool,
    /// Whether some windows may include others.
    pub nested_windows: bool,
    /// Whether waits fall back on straight lines, sums on their means, and any head on its anchor.
    pub lines: bool,
    pub lenient: bool,
    pub claims: bool,
    pub hold: bool,
    pub intervals: bool,
    pub off_policy: bool,
    pub whole_ratios: bool,

    pub solves: bool,
    pub lstd: bool,
    pub network: bool,
    pub units: bool,
    /// Whether those weights are in the state, which they stay when it is frozen.
    pub output_learns: bool,
    pub hidden_learns: bool,
    /// The papers' network, if that is the estimator.
    pub neural: Option<Kind>,
    pub control: Option<super::control::Kind>,
    pub pending: bool,
    /// Whether rows wait even while it is frozen.
    pub watches_frozen: bool,
    /// Whether a pending row keeps its features.
    pub replays: bool,
    /// The length of the vector of scratch at the end of the state.
    pub spare: usize,
    /// Whether a step has products enough to be worth the assembly's flash on a Cortex-M0 at `-Os`.
    pub busy: bool,
}

impl Uses {
    pub fn of(design: &Design<'_>, learning: bool) -> Self {
        let (settings, stages) = (design.settings, design.stages());
        let kinds = (0..).zip(KINDS);
        let kinds = kinds.filter(|&(kind, _)| stages.has(Stages::feature(FeatureKind(kind))));
        let timed = |discounts| {
            let mut timed = design.horizons.iter().filter(|horizon| horizon.timed != 0);
            timed.any(|horizon| (horizon.kind == Horizon::DISCOUNT) == discounts)
        };
        let (lstd, output_learns) = (stages.has(Stages::LSTD), stages.has(Stages::GRADIENT));
        let solved = usize::from(settings.solved) * (1 + usize::from(lstd));
        let units = usize::from(settings.units) * usize::from(output_learns);
        let vigilant = settings.has(Settings::VIGILANT);
        let watches_frozen = stages.has(Stages::PENDING) && settings.watches_frozen();
        let windows = design
            .horizons
            .iter()
            .filter(|x| !matches!(x.kind, Horizon::DISCOUNT | Horizon::AHEAD));
        let samples = stages.has(Stages::WINDOWS | Stages::AHEAD);
        let lenient = vigilant && stages.has(Stages::SUMS) && !stages.has(Stages::OFF_POLICY);
        Self {
            busy: cost::is_busy(design, learning),
            learning,
            lines: vigilant && stages.has(Stages::WINDOWS),
            events: stages.has(Stages::EVENTS),
            dormant: vigilant && stages.has(Stages::EVENTS),
            ahead: stages.has(Stages::AHEAD),
            samples,
            sampled: settings.has(Settings::SAMPLED),
            judges: vigilant && samples,
            dynamics: stages.has(Stages::DYNAMICS),
            lenient,
            claims: lenient || stages.has(Stages::AVERAGES),
            neural: design.neural.first().map(Kind::of),
            control: super::control::Kind::of(design),
            codes: !design.codes.is_empty(),
            marked_ends: !design.endings.is_empty(),
            vigilant,
            surveyed: settings.has(Settings::SURVEYED),
            excursions: vigilant && learning,
            paced: settings.has(Settings::PACED),
            timed_periods: design.periods.iter().any(|period| period.timed != 0),
            counted_periods: design.periods.iter().any(|period| period.timed == 0),
            clockless: settings.has(Settings::CLOCKLESS),
            nested_windows: vigilant && windows.count() > 1,
            watches_frozen,
            kinds: kinds.map(|(_, name)| name).collect(),
            memories: design.features.iter().filter(|x| x.remembers()).count(),
            directions: stages.has(Stages::DIRECTIONS),
            clock: stages.has(Stages::CLOCK),
            gaps: settings.longest_step != 0,
            timed: settings.has(Settings::TIMED),
            exponential: settings.has(Settings::EXPONENTIAL),
            timed_discounts: timed(true),
            timed_windows: timed(false),
            periods: stages.has(Stages::PERIODS),
            profiles: stages.has(Stages::PROFILES),
            averages: stages.has(Stages::AVERAGES),
            sums: stages.has(Stages::SUMS),
            discounts: stages.has(Stages::AVERAGES | Stages::SUMS),
            windows: stages.has(Stages::WINDOWS),
            ends: design.horizons.iter().any(|x| x.kind == Horizon::END),
            hold: settings.has(Settings::HOLD),
            intervals: stages.has(Stages::INTERVALS),
            off_policy: stages.has(Stages::OFF_POLICY),
            whole_ratios: stages.has(Stages::OFF_POLICY) && settings.has(Settings::WHOLE_RATIOS),
            solves: solved > 0,
            lstd,
            network: stages.has(Stages::NETWORK),
            units: settings.units > 0,
            output_learns,
            hidden_learns: settings.has(Settings::HIDDEN_LEARNS) && settings.units > 0,
            pending: watches_frozen || (learning && stages.has(Stages::PENDING)),
            replays: learning && (samples || output_learns),
            spare: if learning { solved.max(units) } else { 0 },
        }
    }
}
