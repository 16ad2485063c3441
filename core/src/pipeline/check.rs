//! Refuses a design whose parts do not fit together.

use super::design::{Design, MOST_SOLVED, MOST_UNITS};
use super::neural::Neural;
use super::records::{
    Code, Ending, Feature, Head, Horizon, Input, LIMIT, Period, Profile, RUNAWAY, Settings, Test,
};
use super::stages::Stages;
use super::terms::{Dynamics, Outlook, Term};
use crate::error::{Error, Setting, is_magnitude, require};

/// The most answers.
const MOST_HEADS: usize = 32;

impl<'a> Design<'a> {
    /// Reads words that were checked before.
    pub(crate) fn unchecked(words: &'a [u32]) -> Result<Self, Error> {
        Ok(Self::view(words)?.0)
    }

    /// Reads and checks the words that [`words`](Self::words) gave.
    pub fn parse(words: &'a [u32]) -> Result<Self, Error> {
        let (design, _) = Self::view(words)?;
        design.check()?;
        require(design.words().eq(words.iter().copied()), Error::Corrupt)?;
        Ok(design)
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
                && self.clockless.len()
                    == if settings.has(Settings::CLOCKLESS) {
                        output
                    } else {
                        0
                    }
                && self.codes.len() <= usize::from(u16::MAX)
                && crate::kernel::all_finite(self.clockless)
                && crate::kernel::all_finite(self.hidden)
                && crate::kernel::all_finite(self.output),
        )?;
        self.check_settings()?;
        self.check_neural()?;
        self.check_dynamics()?;
        let is_test = |test: &Test| {
            [test.lasting, test.remote].into_iter().all(is_magnitude)
                && (1e-3..=1.0).contains(&test.span)
                && test
                    .faith
                    .iter()
                    .all(|faith| (0.0..=1.0).contains(faith) && !faith.is_subnormal())
                && (test.against == Test::PLAIN.against
                    || (test.against as usize) < self.inputs.len())
        };
        let tests = self.horizons.len() * usize::from(settings.has(Settings::EVENTS));
        Setting::Horizon.require(self.tests.len() == tests && self.tests.iter().all(is_test))?;
        self.check_controller()?;
        let is_ending = |ending: &Ending| {
            (ending.input as usize) < self.inputs.len()
                && (ending.range.iter()).all(|it| it.is_finite() && !it.is_subnormal())
        };
        let endings = 2 * usize::from(settings.has(Settings::ENDINGS));
        Setting::Shape
            .require(self.endings.len() == endings && self.endings.iter().all(is_ending))?;
        let is_code = |code: &Code| {
            code.value.is_finite()
                && (code.input == Code::REWARD || (code.input as usize) < self.inputs.len())
        };
        Setting::Scaling
            .require(self.inputs.iter().all(is_input) && self.codes.iter().all(is_code))?;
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
            settings.flags & !Settings::KNOWN == 0
                && (settings.adaptation > 0.0 || !settings.has(Settings::SURVEYED))
                && needs(Settings::PACED, Settings::TIMED)
                && !(settings.has(Settings::PACED) && settings.usual_steps[0] == 0)
                && !(settings.has(Settings::PACED) && settings.has(Settings::OFF_POLICY))
                && !(settings.has(Settings::CLOCKLESS) && self.periods.is_empty())
                && needs(Settings::HIDDEN_LEARNS, Settings::OUTPUT_LEARNS)
                && needs(Settings::OUTPUT_LEARNS, Settings::NETWORK)
                && (settings.units == 0 || settings.has(Settings::NETWORK))
                && !(settings.has(Settings::SAMPLED)
                    && self.horizons.iter().any(|it| it.kind == Horizon::DISCOUNT))
                && (!settings.has(Settings::EVENTS) || stages.has(Stages::WINDOWS))
                && !(stages.has(Stages::WINDOWS | Stages::AHEAD)
                    && settings.has(Settings::LSTD | Settings::OFF_POLICY | Settings::PAPERS)),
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

    fn check_neural(&self) -> Result<(), Error> {
        let settings = self.settings;
        let neural = self.neural.first();
        Setting::Shape.require(
            self.neural.len() == usize::from(settings.has(Settings::PAPERS))
                && self.origin.len() == neural.map_or(0, Neural::origin_length)
                && self.table.len() == neural.map_or(0, Neural::table_length)
                && crate::kernel::all_finite(self.origin)
                && crate::kernel::all_finite(self.table),
        )?;
        let Some(neural) = neural else {
            return Ok(());
        };
        let is_added = |head: &Head| head.share >= 1.0 || !settings.has(Settings::NETWORK);
        Setting::Method.require(
            settings.solved == 0
                && !settings.has(Settings::OUTPUT_LEARNS)
                && self.heads.iter().all(is_added)
                && (neural.span == 1 || !settings.has(Settings::OFF_POLICY))
                && !(neural.controls()
                    && (settings.has(Settings::NETWORK) || !self.sums_rewards())),
        )?;
        neural.check(self.features.len(), self.heads.len())
    }

    fn check_dynamics(&self) -> Result<(), Error> {
        let dynamics = self.dynamics.first();
        Setting::Shape.require(
            self.dynamics.len() == usize::from(self.settings.has(Settings::DYNAMICS))
                && self.terms.len() == dynamics.map_or(0, |it| it.terms.into())
                && self.outlooks.len() == self.dynamics.len() * self.heads.len(),
        )?;
        let Some(it) = dynamics else {
            return Ok(());
        };
        let [levels, linear, terms] = [it.levels, it.linear, it.terms].map(usize::from);
        let is_term = |(place, term): (usize, &Term)| match usize::from(term.source) {
            source if place < levels => source < self.inputs.len(),
            source if place < linear => source < levels && term.keep > 0.0 && term.keep < 1.0,
            source => source.max(term.other.into()) < place,
        };
        let is_outlook = |(outlook, head): (&Outlook, &Head)| {
            outlook.response < it.responses.into()
                && outlook.steps > 0.0
                && outlook.steps <= Outlook::MOST_STEPS
                && is_share(outlook.first)
                && is_share(outlook.keep)
                && outlook
                    .errors
                    .iter()
                    .all(|error| (0.0..=RUNAWAY).contains(error))
                && outlook.errors[1] >= 1e-3
                && head.kind != Head::SUM
                && self
                    .horizons
                    .get(usize::from(head.horizon))
                    .is_some_and(|horizon| {
                        !head.waits() || (horizon.tests() && self.settings.has(Settings::EVENTS))
                    })
        };
        let counts = 1..=Dynamics::MOST_RESPONSES;
        Setting::Shape.require(
            counts.contains(&it.actions.into())
                && counts.contains(&it.responses.into())
                && [
                    it.response_terms().end,
                    levels,
                    linear,
                    terms,
                    Dynamics::MOST_TERMS,
                ]
                .is_sorted()
                && [1e-6, it.row, it.step, LIMIT].is_sorted()
                && (0.0..=0.5).contains(&it.forgetting)
                && (1e-6..=1e6).contains(&it.penalty)
                && self.terms.iter().enumerate().all(is_term)
                && self.outlooks.iter().zip(self.heads).all(is_outlook)
                && !self.settings.has(Settings::PAPERS | Settings::OFF_POLICY),
        )
    }

    fn check_controller(&self) -> Result<(), Error> {
        let (settings, stages) = (self.settings, self.stages());
        let controls = settings.has(Settings::CONTROLS);
        Setting::Shape.require(self.controller.len() == usize::from(controls))?;
        let Some(controller) = self.controller.first() else {
            return Setting::Shape
                .require(self.grids.is_empty() && !settings.has(Settings::SUPPORTED));
        };
        let is_q =
            |it: &Neural| it.method == Neural::Q && it.actions == u32::from(controller.actions);
        let others = Settings::NETWORK | Settings::OFF_POLICY | Settings::VIGILANT;
        Setting::Method.require(
            matches!(self.heads, [head] if head.kind == Head::SUM && head.offset == 0.0)
                && matches!(self.horizons, [horizon] if horizon.timed == 0)
                && self.neural.iter().all(is_q)
                && !settings.has(others | Settings::PACED | Settings::CLOCKLESS)
                && !stages.has(Stages::REGRESSION | Stages::LSTD | Stages::PENDING),
        )?;
        controller.check(self.grids, self.features.len())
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
                && usize::from(profile.input) < self.inputs.len() + self.tests.len()
                && usize::from(profile.period) < self.periods.len()
                && is_share(profile.rate)
        };
        Setting::Horizon
            .require(self.periods.iter().all(is_period) && self.profiles.iter().all(is_profile))
    }

    fn is_feature(&self, index: usize, feature: &Feature) -> bool {
        let sources = match feature.kind {
            Feature::CONSTANT | Feature::AGE => 1,
            Feature::LEVEL
            | Feature::TREND
            | Feature::BAND
            | Feature::AVERAGE
            | Feature::ACTIVITY
            | Feature::RAMP
            | Feature::TENT
            | Feature::DIRECTION => self.inputs.len(),
            Feature::PRODUCT if (feature.parameter as usize) < index => index,
            Feature::SINE | Feature::COSINE => self.periods.len(),
            Feature::AHEAD | Feature::BEHIND | Feature::WITHIN => self.profiles.len(),
            Feature::REACH => self.horizons.len(),
            Feature::DISTANCE if feature.parameter < f32::MIN_POSITIVE => 0,
            Feature::SINCE
            | Feature::SHARE
            | Feature::DISTANCE
            | Feature::APPROACH
            | Feature::CLEARANCE
            | Feature::HELD => self.tests.len(),
            _ => 0,
        };
        let timed = self.settings.has(Settings::TIMED);
        let largest = match feature.kind {
            Feature::PRODUCT | Feature::SINE | Feature::COSINE | Feature::WITHIN => {
                f32::from(u16::MAX)
            }
            Feature::DISTANCE => LIMIT,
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
            && horizon.kind.0 <= Horizon::AHEAD.0
            && horizon.timed < 2
            && (horizon.input as usize) < self.inputs.len()
            && !horizon.threshold.is_nan()
    }

    fn is_head(&self, head: &Head) -> bool {
        let horizon = self.horizons.get(usize::from(head.horizon));
        let suits = |horizon: &Horizon| match horizon.kind {
            Horizon::DISCOUNT => !head.waits(),
            Horizon::AHEAD => head.kind == Head::AVERAGE,
            _ => head.waits(),
        };
        let has_odds = (1e-6..=1.0 - 1e-6).contains(&head.offset);
        horizon.is_some_and(suits)
            && (has_odds || !(head.waits() && self.settings.has(Settings::EVENTS)))
            && head.kind.0 <= Head::TIME.0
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
            .all(|size| (0.0..=RUNAWAY).contains(&size))
    }
}

fn is_input(input: &Input) -> bool {
    let ([floor, ceiling], [low, high]) = (input.fence, input.familiar);
    [-LIMIT, floor, low, high, ceiling, LIMIT].is_sorted()
        && input.centre.abs() <= LIMIT
        && is_magnitude(input.spread)
        && is_magnitude(input.turn)
}

fn is_share(value: f32) -> bool {
    (0.0..=1.0).contains(&value)
}
