//! The second stage: from readings and their history to features.

use super::Pipeline;
use super::guard::significant;
use super::maths::{clip, flush, greatest, least, sine};
use super::records::{Feature, Profile, Settings};
use super::stages::{Linked, Stages};
use super::words::at;

/// A profile's coming changes are added until their weight is this small.
const FAINTEST: f32 = 0.02;

/// Where in its period a profile stands.
#[derive(Clone, Copy, Default)]
struct Place {
    bin: usize,
    /// The share of a bin that the last step took, and that is still to come.
    span: f32,
    rest: f32,
}

/// The step that led to an observation, as the moving averages need it.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub ticks: u32,
    /// In rows or, if the pipeline is timed, in ticks.
    pub length: f32,
    /// The most that a moving average may keep. Early in a run that makes it a plain mean.
    pub most_kept: f32,
}

impl<L: Linked> Pipeline<'_, L> {
    /// Moves the history on by `step`, and writes the features. With `steady` readings, it writes
    /// those that they would have after holding for long, and leaves the history alone.
    pub(super) fn encode(&mut self, step: Interval, steady: Option<&[f32]>) {
        let linked = |kind| L::STAGES.has(Stages::feature(kind));
        let timed = L::STAGES.has(Stages::CLOCK) && self.design.settings.has(Settings::TIMED);
        let memories = core::mem::take(&mut self.state.memories);
        let (mut slots, mut trend) = (memories.iter_mut(), 0.0);
        if steady.is_some() {
            slots = [].iter_mut();
        }
        for (index, feature) in self.design.features.iter().enumerate() {
            let Feature {
                kind, parameter, ..
            } = *feature;
            let source = usize::from(feature.source);

            let gain = || self.state.scalers.get(source).map_or(0.0, |it| it.gain);
            let reading = || at(steady.unwrap_or(self.state.readings), source);
            let change = || at(self.state.changes, source);
            let mut remember = |change: f32, of_size: bool| {
                let keep = if timed {
                    parameter / (parameter + step.length)
                } else {
                    parameter
                };
                let keep = least(step.most_kept, keep);
                slots.next().map_or(0.0, |kept: &mut f32| {
                    // A trend is kept as a difference, since an average near 101,325 could not
                    // move by 0.001.
                    *kept = significant(match of_size {
                        true => change.abs() + keep * (*kept - change.abs()),
                        false => keep * (*kept + change),
                    });
                    *kept
                })
            };

            let quantity = match kind {
                Feature::TREND | Feature::BAND => {
                    let faster = if kind == Feature::BAND { trend } else { 0.0 };
                    trend = remember(change(), false);
                    (trend - faster) * gain()
                }
                Feature::LEVEL | Feature::RAMP | Feature::TENT => self.level(source, reading()),
                Feature::ACTIVITY if linked(Feature::ACTIVITY) => remember(change(), true) * gain(),
                Feature::AVERAGE if linked(Feature::AVERAGE) => {
                    self.level(source, reading()) - remember(change(), false) * gain()
                }
                Feature::PRODUCT if linked(Feature::PRODUCT) => {
                    at(self.state.features, source) * at(self.state.features, parameter as usize)
                }
                Feature::DIRECTION if linked(Feature::DIRECTION) => {
                    let turn = self
                        .design
                        .inputs
                        .get(source)
                        .map_or(1.0, |input| input.turn);
                    sine(reading() / turn + parameter)
                }
                Feature::SINE | Feature::COSINE if L::STAGES.has(Stages::PERIODS) => {
                    let lead = if kind == Feature::COSINE { 0.25 } else { 0.0 };
                    sine(parameter * self.turns(source) + lead)
                }
                Feature::AHEAD if linked(Feature::AHEAD) => {
                    self.ahead(source, step.ticks, parameter)
                }
                Feature::BEHIND if linked(Feature::BEHIND) => {
                    remember(self.expected(source, step.ticks), false)
                }
                Feature::AGE if linked(Feature::AGE) => self.run.age,
                Feature::REACH if linked(Feature::REACH) => self.reach(source, parameter, trend),
                _ => 1.0,
            };
            let scaled = (quantity - feature.centre) * feature.gain;
            if let Some(place) = self.state.features.get_mut(index) {
                *place = match kind {
                    Feature::TENT if linked(Feature::TENT) => {
                        flush(greatest(0.0, 1.0 - scaled.abs()))
                    }
                    Feature::RAMP if linked(Feature::RAMP) => clip(scaled, 1.0),
                    _ => clip(scaled, Feature::CLIP),
                };
            }
        }
        self.state.memories = memories;
    }

    #[inline]
    fn level(&self, input: usize, reading: f32) -> f32 {
        match (self.state.scalers.get(input), self.design.inputs.get(input)) {
            (Some(scaler), Some(input)) => scaler.level(input, reading),
            _ => 0.0,
        }
    }

    /// The share of a window that is left when its input meets the threshold, if it goes on moving
    /// by `trend` in each `span` of the window.
    fn reach(&self, horizon: usize, span: f32, trend: f32) -> f32 {
        let Some(horizon) = self.design.horizons.get(horizon) else {
            return 0.0;
        };
        let distance = horizon.threshold - at(self.state.readings, horizon.input as usize);
        let needed = significant(span * significant(distance));
        let nears = needed.is_sign_negative() == trend.is_sign_negative();
        if nears && needed.abs() < trend.abs() {
            (trend - needed) / trend
        } else {
            0.0
        }
    }

    /// How far a period has come, from 0 to 1. Half a tick keeps whole rows off the edges of bins.
    fn turns(&self, period: usize) -> f32 {
        match (
            self.state.phases.get(period),
            self.design.periods.get(period),
        ) {
            (Some(&phase), Some(period)) => (phase as f32 + 0.5) / period.length as f32,
            _ => 0.0,
        }
    }

    fn place(&self, profile: &Profile, ticks: u32) -> Place {
        let Some(period) = self.design.periods.get(usize::from(profile.period)) else {
            return Place::default();
        };
        let bins = f32::from(profile.bins);
        let position = self.turns(profile.period.into()) * bins;
        let bin = (position as u16).min(profile.bins.saturating_sub(1));
        let span = Self::length_of(period.timed != 0, ticks) * bins / period.length as f32;
        Place {
            bin: bin.into(),
            span,
            rest: greatest(0.0, (f32::from(bin) + 1.0 - position) - span),
        }
    }

    /// The change that a profile expected of the last step.
    fn expected(&self, profile: usize, ticks: u32) -> f32 {
        self.design.profiles.get(profile).map_or(0.0, |profile| {
            let place = self.place(profile, ticks);
            place.span * at(self.state.bins, usize::from(profile.start) + place.bin)
        })
    }

    /// The sum of a profile's coming changes, with the `discount` for each bin.
    fn ahead(&self, profile: usize, ticks: u32, discount: f32) -> f32 {
        let Some(profile) = self.design.profiles.get(profile) else {
            return 0.0;
        };
        let (start, bins) = (usize::from(profile.start), usize::from(profile.bins));
        let Place { mut bin, rest, .. } = self.place(profile, ticks);
        let mut sum = rest * at(self.state.bins, start + bin);
        let mut weight = 1.0 - rest * (1.0 - discount);
        for _ in 0..bins {
            bin = if bin + 1 < bins { bin + 1 } else { 0 };
            sum += weight * at(self.state.bins, start + bin);
            weight *= discount;
            if weight < FAINTEST {
                break;
            }
        }
        sum
    }

    /// Moves the present bin of each profile toward the last step's change. A young profile
    /// takes the plain mean.
    pub(super) fn learn_profiles(&mut self, ticks: u32) {
        for (index, profile) in self.design.profiles.iter().enumerate() {
            let (input, Place { bin, span, .. }) =
                (usize::from(profile.input), self.place(profile, ticks));
            let gain = self
                .state
                .scalers
                .get(input)
                .map_or(0.0, |scaler| scaler.gain);
            let change = clip(at(self.state.changes, input) * gain, Feature::CLIP);
            let mean = self.state.bins.get_mut(usize::from(profile.start) + bin);
            if let (Some(mean), Some(cycles)) = (mean, self.state.cycles.get_mut(index)) {
                let rate = greatest(profile.rate, 1.0 / (1.0 + *cycles));
                *mean = flush(*mean + rate * (change - span * *mean) / greatest(1.0, span));
                *cycles += span / f32::from(profile.bins);
            }
        }
    }
}
