//! A pipeline's constants, as tables of records in one array of words.

use bytemuck::{Pod, Zeroable};

use super::records::{Feature, Head, Horizon, Input, Period, Profile, Settings};
use super::stages::Stages;
use super::words::{Table, first};
use crate::error::{Error, Setting, is_magnitude, require};

/// The lengths of a design's tables. They are its first record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Counts {
    pub inputs: u16,
    pub features: u16,
    /// Features that keep a word of history.
    pub memories: u16,
    /// Bins of all profiles.
    pub bins: u16,
    pub periods: u8,
    pub profiles: u8,
    pub horizons: u8,
    pub heads: u8,
    /// The features that a pending row keeps: all, or none if nothing learns from them.
    pub replayed: u16,
    pub unused: u16,
}

/// All that is constant in a pipeline. Start from [`EMPTY`](Self::EMPTY) and fill the tables in,
/// or let `tinytd fit` do it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Design<'a> {
    /// What holds for all stages.
    pub settings: &'a Settings,
    /// One for each reading.
    pub inputs: &'a [Input],
    /// The features, with those that least squares covers first.
    pub features: &'a [Feature],
    /// The periods of the clock.
    pub periods: &'a [Period],
    /// The tables of changes over a period.
    pub profiles: &'a [Profile],
    /// The discounts and windows.
    pub horizons: &'a [Horizon],
    /// One for each answer.
    pub heads: &'a [Head],
    /// The network's hidden weights as `[feature][unit]`, unless they learn.
    pub hidden: &'a [f32],
    /// Its output weights as `[head][feature, then unit]`, unless they learn.
    pub output: &'a [f32],
}

/// The most features that least squares covers, which keeps a state's size within 32 bits.
pub(super) const MOST_SOLVED: u16 = 2048;
/// The most answers.
const MOST_HEADS: usize = 32;
/// The most hidden units, and the most pending rows.
pub(super) const MOST_UNITS: u16 = 1024;

impl<'a> Design<'a> {
    /// A design with nothing in it.
    pub const EMPTY: Self = Self {
        settings: &bytemuck::zeroed(),
        inputs: &[],
        features: &[],
        periods: &[],
        profiles: &[],
        horizons: &[],
        heads: &[],
        hidden: &[],
        output: &[],
    };

    /// Reads and checks the words that [`words`](Self::words) gave.
    pub fn parse(words: &'a [u32]) -> Result<Self, Error> {
        let (design, _) = Self::view(words)?;
        design.check()?;
        require(design.words().eq(words.iter().copied()), Error::Corrupt)?;
        Ok(design)
    }

    /// The stored form.
    pub fn words(&self) -> impl Iterator<Item = u32> + use<'a> {
        let counts: [u32; size_of::<Counts>() / 4] = bytemuck::cast(self.counts());
        let tables: [&[u32]; 9] = [
            bytemuck::must_cast_slice(core::slice::from_ref(self.settings)),
            bytemuck::must_cast_slice(self.inputs),
            bytemuck::must_cast_slice(self.features),
            bytemuck::must_cast_slice(self.periods),
            bytemuck::must_cast_slice(self.profiles),
            bytemuck::must_cast_slice(self.horizons),
            bytemuck::must_cast_slice(self.heads),
            bytemuck::must_cast_slice(self.hidden),
            bytemuck::must_cast_slice(self.output),
        ];
        counts
            .into_iter()
            .chain(tables.into_iter().flatten().copied())
    }

    /// Finds the tables. Those of a design that was never checked may give nonsense, but no fault.
    #[inline(always)]
    pub(super) fn view(mut words: &'a [u32]) -> Result<(Self, &'a Counts), Error> {
        let counts: &Counts = first(&mut words)?;
        let settings: &Settings = first(&mut words)?;
        let (hidden, output) = counts.network(settings);
        let constant = |count, learns| if settings.has(learns) { 0 } else { count };
        let design = Self {
            settings,
            inputs: words.table(counts.inputs.into()),
            features: words.table(counts.features.into()),
            periods: words.table(counts.periods.into()),
            profiles: words.table(counts.profiles.into()),
            horizons: words.table(counts.horizons.into()),
            heads: words.table(counts.heads.into()),
            hidden: words.table(constant(hidden, Settings::HIDDEN_LEARNS)),
            output: words.table(constant(output, Settings::OUTPUT_LEARNS)),
        };
        Ok((design, counts))
    }

    pub(super) fn counts(&self) -> Counts {
        let features = self.features.len() as u16;
        let replays = self.stages().has(Stages::WINDOWS | Stages::GRADIENT);
        let memories = self.features.iter().filter(|feature| feature.remembers());
        Counts {
            inputs: self.inputs.len() as u16,
            features,
            memories: memories.count() as u16,
            bins: (self.profiles.last()).map_or(0, |last| last.start.saturating_add(last.bins)),
            periods: self.periods.len() as u8,
            profiles: self.profiles.len() as u8,
            horizons: self.horizons.len() as u8,
            heads: self.heads.len() as u8,
            replayed: if replays { features } else { 0 },
            unused: 0,
        }
    }

    /// Refuses a design whose parts do not fit together.
    pub fn check(&self) -> Result<(), Error> {
        let settings = self.settings;
        let (hidden, output) = self.counts().network(settings);
        let constant = |count, learns| if settings.has(learns) { 0 } else { count };
        let tables = [self.periods.len(), self.profiles.len(), self.horizons.len()];
        Setting::Shape.require(
            (1..=usize::from(u16::MAX)).contains(&self.inputs.len())
                && (1..=usize::from(u16::MAX)).contains(&self.features.len())
                && (1..=MOST_HEADS).contains(&self.heads.len())
                && tables.iter().all(|&length| length <= MOST_HEADS)
                && usize::from(settings.solved) <= self.features.len()
                && settings.solved <= MOST_SOLVED
                && settings.units.max(settings.pending) <= MOST_UNITS
                && self.hidden.len() == constant(hidden, Settings::HIDDEN_LEARNS)
                && self.output.len() == constant(output, Settings::OUTPUT_LEARNS)
                && crate::kernel::all_finite(self.hidden)
                && crate::kernel::all_finite(self.output),
        )?;
        self.check_settings()?;
        Setting::Scaling.require(self.inputs.iter().all(is_input))?;
        let mut features = self.features.iter().enumerate();
        Setting::Shape.require(features.all(|(index, feature)| self.is_feature(index, feature)))?;
        self.check_clock()?;
        Setting::Horizon.require(self.horizons.iter().all(|horizon| self.is_horizon(horizon)))?;
        Setting::Question.require(self.heads.iter().all(|head| self.is_head(head)))
    }

    fn check_settings(&self) -> Result<(), Error> {
        let settings = self.settings;
        let stages = self.stages();
        let needs = |flag, other| !settings.has(flag) || settings.has(other);
        Setting::Method.require(
            settings.flags < 2 * Settings::HIDDEN_LEARNS
                && needs(Settings::HIDDEN_LEARNS, Settings::OUTPUT_LEARNS)
                && needs(Settings::OUTPUT_LEARNS, Settings::NETWORK)
                && (settings.units == 0 || settings.has(Settings::NETWORK))
                && !(stages.has(Stages::WINDOWS)
                    && settings.has(Settings::LSTD | Settings::OFF_POLICY)),
        )?;
        Setting::TraceDecay.require(is_share(settings.trace_decay))?;
        let shares = [settings.step_size, settings.adaptation, settings.miss_rate];
        Setting::StepSize.require(
            shares.into_iter().all(is_share)
                && (0.0..=0.5).contains(&settings.forgetting)
                && (1e-9..=1e9).contains(&settings.penalty)
                && is_magnitude(settings.stride)
                && is_magnitude(settings.stride_rows),
        )
    }

    fn check_clock(&self) -> Result<(), Error> {
        let is_period = |period: &Period| (1..1 << 31).contains(&period.length) && period.timed < 2;
        let mut start = 0;
        let is_profile = |profile: &Profile| {
            let follows = usize::from(profile.start) == start;
            start += usize::from(profile.bins);
            follows
                && profile.bins > 0
                && start <= usize::from(u16::MAX)
                && usize::from(profile.input) < self.inputs.len()
                && usize::from(profile.period) < self.periods.len()
                && is_share(profile.rate)
        };
        Setting::Horizon
            .require(self.periods.iter().all(is_period) && self.profiles.iter().all(is_profile))
    }

    fn is_feature(&self, index: usize, feature: &Feature) -> bool {
        let sources = match feature.kind {
            Feature::CONSTANT | Feature::AGE => 1,
            Feature::LEVEL..=Feature::TENT | Feature::DIRECTION => self.inputs.len(),
            Feature::PRODUCT if (feature.parameter as usize) < index => index,
            Feature::SINE | Feature::COSINE => self.periods.len(),
            Feature::AHEAD | Feature::BEHIND => self.profiles.len(),
            Feature::REACH => self.horizons.len(),
            _ => 0,
        };
        let timed = self.settings.has(Settings::TIMED);
        let largest = match feature.kind {
            Feature::PRODUCT | Feature::SINE | Feature::COSINE => f32::from(u16::MAX),
            _ if feature.remembers() && timed => f32::MAX,
            _ => 1.0,
        };
        usize::from(feature.source) < sources
            && (0.0..=largest).contains(&feature.parameter)
            && feature.centre.is_finite()
            && feature.gain.is_finite()
    }

    fn is_horizon(&self, horizon: &Horizon) -> bool {
        let length = match (horizon.kind, horizon.timed) {
            (Horizon::DISCOUNT, 0) => is_share(horizon.length),
            _ => horizon.length > 0.0 && horizon.length.is_finite(),
        };
        length
            && horizon.kind <= Horizon::AT_LEAST
            && horizon.timed < 2
            && (horizon.input as usize) < self.inputs.len()
            && !horizon.threshold.is_nan()
    }

    fn is_head(&self, head: &Head) -> bool {
        let horizon = self.horizons.get(usize::from(head.horizon));
        horizon.is_some_and(|horizon| head.waits() == (horizon.kind != Horizon::DISCOUNT))
            && head.kind <= Head::TIME
            && usize::from(head.input) < self.inputs.len()
            && head.offset.is_finite()
            && head.gain > 0.0
            && head.gain.is_finite()
            && head.bounds[0] <= head.bounds[1]
            && is_share(head.recency)
            && [
                head.share,
                head.penalty,
                head.activity,
                head.error,
                head.quantile,
            ]
            .into_iter()
            .chain(head.expected)
            .all(|size| (0.0..=super::heads::RUNAWAY).contains(&size))
    }
}

impl Counts {
    /// How many hidden and output weights the network has.
    #[inline(always)]
    pub fn network(&self, settings: &Settings) -> (usize, usize) {
        if !settings.has(Settings::NETWORK) {
            return (0, 0);
        }
        let (features, units) = (usize::from(self.features), usize::from(settings.units));
        (
            features * units,
            usize::from(self.heads) * (features + units),
        )
    }
}

fn is_input(input: &Input) -> bool {
    let ([floor, ceiling], [low, high]) = (input.fence, input.familiar);
    let limit = super::LIMIT;
    [-limit, floor, low, high, ceiling, limit].is_sorted()
        && input.centre.abs() <= limit
        && is_magnitude(input.spread)
        && is_magnitude(input.turn)
}

fn is_share(value: f32) -> bool {
    (0.0..=1.0).contains(&value)
}
