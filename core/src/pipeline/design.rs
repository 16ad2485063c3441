//! A pipeline's constants, as tables of records in one array of words.

use bytemuck::{Pod, Zeroable};

use super::controller::{Controller, Grid};
use super::neural::Neural;
use super::records::{
    Code, Ending, Feature, Head, Horizon, Input, Period, Profile, Settings, Test,
};
use super::stages::Stages;
use super::terms::{Dynamics, Outlook, Term};
use super::words::{Table, first};
use crate::error::{Error, require};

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
    pub codes: u16,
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
    /// Its output weights for a clock that is not set, if it is [clockless](Settings::CLOCKLESS).
    pub clockless: &'a [f32],
    /// The values that stand for missing ones.
    pub codes: &'a [Code],
    /// One if the estimator is the [papers' network](Settings::PAPERS). It is stored after the
    /// settings, since the size of a state depends on it.
    pub neural: &'a [Neural],
    /// That network's initial weights θ₀ as `[layer][input][unit]`, unless its radius is infinite.
    pub origin: &'a [f32],
    /// Its inputs for each state, if they come from a [table](Neural::TABLE).
    pub table: &'a [f32],
    /// One for each horizon, if it has [events](Settings::EVENTS).
    pub tests: &'a [Test],
    /// One if it has [dynamics](Settings::DYNAMICS), stored like the papers' network.
    pub dynamics: &'a [Dynamics],
    /// Their terms.
    pub terms: &'a [Term],
    /// How they answer each head.
    pub outlooks: &'a [Outlook],
    /// One if it [chooses actions](Settings::CONTROLS). It is stored after `neural`, for the same reason.
    pub controller: &'a [Controller],
    /// The grids of its tables.
    pub grids: &'a [Grid],
    /// If it has [endings](Settings::ENDINGS), where an episode terminates and where it is cut short.
    pub endings: &'a [Ending],
}

/// The most features that least squares covers, which keeps a state's size within 32 bits.
pub(super) const MOST_SOLVED: u16 = 2048;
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
        clockless: &[],
        codes: &[],
        neural: &[],
        origin: &[],
        table: &[],
        tests: &[],
        dynamics: &[],
        terms: &[],
        outlooks: &[],
        controller: &[],
        grids: &[],
        endings: &[],
    };

    /// The stored form.
    pub fn words(&self) -> impl Iterator<Item = u32> + use<'a> {
        let counts: [u32; size_of::<Counts>() / 4] = bytemuck::cast(self.counts());
        let tables: [&[u32]; 21] = [
            bytemuck::must_cast_slice(core::slice::from_ref(self.settings)),
            bytemuck::must_cast_slice(self.neural),
            bytemuck::must_cast_slice(self.dynamics),
            bytemuck::must_cast_slice(self.controller),
            bytemuck::must_cast_slice(self.inputs),
            bytemuck::must_cast_slice(self.features),
            bytemuck::must_cast_slice(self.periods),
            bytemuck::must_cast_slice(self.profiles),
            bytemuck::must_cast_slice(self.horizons),
            bytemuck::must_cast_slice(self.heads),
            bytemuck::must_cast_slice(self.hidden),
            bytemuck::must_cast_slice(self.output),
            bytemuck::must_cast_slice(self.clockless),
            bytemuck::must_cast_slice(self.codes),
            bytemuck::must_cast_slice(self.origin),
            bytemuck::must_cast_slice(self.table),
            bytemuck::must_cast_slice(self.tests),
            bytemuck::must_cast_slice(self.terms),
            bytemuck::must_cast_slice(self.outlooks),
            bytemuck::must_cast_slice(self.grids),
            bytemuck::must_cast_slice(self.endings),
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
        let neural: &[Neural] = words.table(settings.has(Settings::PAPERS).into());
        let is_bounded = |neural: &Neural| neural.is_bounded(counts.heads.into());
        require(neural.first().is_none_or(is_bounded), Error::Corrupt)?;
        let dynamics: &[Dynamics] = words.table(settings.has(Settings::DYNAMICS).into());
        let controller: &[Controller] = words.table(settings.has(Settings::CONTROLS).into());
        require(
            controller.iter().all(Controller::is_bounded),
            Error::Corrupt,
        )?;
        let design = Self {
            controller,
            neural,
            dynamics,
            settings,
            inputs: words.table(counts.inputs.into()),
            features: words.table(counts.features.into()),
            periods: words.table(counts.periods.into()),
            profiles: words.table(counts.profiles.into()),
            horizons: words.table(counts.horizons.into()),
            heads: words.table(counts.heads.into()),
            hidden: words.table(constant(hidden, Settings::HIDDEN_LEARNS)),
            output: words.table(constant(output, Settings::OUTPUT_LEARNS)),
            clockless: words.table(if settings.has(Settings::CLOCKLESS) {
                output
            } else {
                0
            }),
            codes: words.table(counts.codes.into()),
            origin: words.table(neural.first().map_or(0, Neural::origin_length)),
            table: words.table(neural.first().map_or(0, Neural::table_length)),
            tests: words
                .table(usize::from(counts.horizons) * usize::from(settings.has(Settings::EVENTS))),
            terms: words.table(dynamics.first().map_or(0, |it| it.terms.into())),
            outlooks: words.table(usize::from(counts.heads) * dynamics.len()),
            grids: words.table(controller.first().map_or(0, |it| it.grids.into())),
            endings: words.table(2 * usize::from(settings.has(Settings::ENDINGS))),
        };
        Ok((design, counts))
    }

    pub(super) fn counts(&self) -> Counts {
        let features = self.features.len() as u16;
        let replays = self
            .stages()
            .has(Stages::WINDOWS | Stages::AHEAD | Stages::GRADIENT);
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
            codes: self.codes.len() as u16,
        }
    }

    /// Whether any of its heads takes rewards.
    pub fn sums_rewards(&self) -> bool {
        self.heads.iter().any(|head| head.kind == Head::SUM)
    }

    /// The actions that it chooses among or, in a game, the pairs of them. Zero if it only predicts.
    pub fn actions(&self) -> usize {
        match self.controller.first() {
            Some(controller) => controller.actions.into(),
            None => self.neural.first().map_or(0, |neural| neural.choices()[0]),
        }
    }

    /// The stages that it uses.
    pub fn stages(&self) -> Stages {
        let settings = self.settings;
        let heads = |kind| self.heads.iter().any(|head| head.kind == kind);
        let clock = settings.has(Settings::TIMED)
            || settings.longest_step != 0
            || self.periods.iter().any(|period| period.timed != 0)
            || self.horizons.iter().any(|horizon| horizon.timed != 0);
        let (solves, lstd) = (settings.solved > 0, settings.has(Settings::LSTD));
        let wraps = self.inputs.iter().any(|input| input.turn > 0.0);
        let stages = [
            (Stages::CLOCK, clock),
            (Stages::SURVEY, settings.has(Settings::SURVEYED)),
            (Stages::PERIODS, !self.periods.is_empty()),
            (Stages::PROFILES, !self.profiles.is_empty()),
            (Stages::DIRECTIONS, wraps),
            (Stages::AVERAGES, heads(Head::AVERAGE)),
            (Stages::SUMS, heads(Head::SUM)),
            (Stages::WINDOWS, self.heads.iter().any(Head::waits)),
            (Stages::REGRESSION, solves && !lstd),
            (Stages::LSTD, solves && lstd),
            (Stages::NETWORK, settings.has(Settings::NETWORK)),
            (Stages::GRADIENT, settings.has(Settings::OUTPUT_LEARNS)),
            (Stages::OFF_POLICY, settings.has(Settings::OFF_POLICY)),
            (Stages::PENDING, settings.pending > 0),
            (Stages::INTERVALS, settings.miss_rate > 0.0),
            (Stages::PAPERS, settings.has(Settings::PAPERS)),
            (Stages::EVENTS, settings.has(Settings::EVENTS)),
            (
                Stages::AHEAD,
                self.horizons.iter().any(|it| it.kind == Horizon::AHEAD),
            ),
            (Stages::DYNAMICS, settings.has(Settings::DYNAMICS)),
            (Stages::CONTROL, settings.has(Settings::CONTROLS)),
            (Stages::ENDINGS, settings.has(Settings::ENDINGS)),
            (Stages::LEARNING, true),
        ];
        let features = self.features.iter();
        let features = features.map(|feature| (Stages::feature(feature.kind), true));
        let used = features.chain(stages).filter(|&(_, used)| used);
        Stages(used.fold(0, |all, (stage, _)| all | stage))
    }

    /// The first version of the model file that can hold it.
    pub fn version(&self) -> u16 {
        let is_plain = self.settings.flags < Settings::PACED
            && self.codes.is_empty()
            && !self.stages().has(Stages::AHEAD)
            && self.features.iter().all(|it| it.kind.0 <= Feature::REACH.0);
        if is_plain { 2 } else { 3 }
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
