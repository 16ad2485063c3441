//! From readings and their history to features.

use super::build::Build;
use super::clock::{Clock, Interval};
use super::events::windows_to_go;
use super::guard::Guard;
use super::maths::{clip, decay, flush, greatest, least, logarithm, significant, sine};
use super::profiles::{Place, Profiles};
use super::records::{Feature, FeatureKind, Settings};
use super::stages::{Linked, Stages};
use super::words::at;
use crate::kernel::{plus, times};

pub(super) struct Features<'a> {
    /// The features, and then room for the hidden units.
    pub values: &'a mut [f32],
    /// A word for each feature that remembers.
    pub memories: &'a mut [f32],
    pub profiles: Profiles<'a>,
}

impl Features<'_> {
    /// Moves the history on by `step`, and writes the features. With `steady` readings, it writes
    /// those that they would have after holding for long, and leaves the history alone.
    pub fn update<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        (guard, clock): (&Guard<'_>, &Clock<'_>),
        step: &Interval,
        steady: Option<&[f32]>,
    ) {
        let linked = |kind| L::STAGES.has(Stages::feature(kind));
        let timed = design.has(Stages::CLOCK, Settings::TIMED);
        let partial = step.partial.filter(|_| design.is_paced());
        let (clockless, readings) = (clock.is_unset(design), steady.unwrap_or(guard.readings));
        let (mut slots, mut trend, mut activity) = (self.memories.iter_mut(), 0.0, 0.0);
        if steady.is_some() {
            slots = [].iter_mut();
        }
        for (index, feature) in design.features.iter().enumerate() {
            let Feature {
                kind, parameter, ..
            } = *feature;
            let source = usize::from(feature.source);

            let gain = || guard.gain(source);
            let change = || at(guard.changes, source);
            let level = || guard.level(design, source, at(readings, source));
            let place = || Place::of(design, source, clock, step);
            let mut remember = |kind, change: f32| {
                let keep = match timed {
                    false => parameter,
                    true if design.settings.has(Settings::EXPONENTIAL) => {
                        decay(step.length / parameter)
                    }
                    true => parameter / (parameter + step.length),
                };
                let keep = match kind {
                    Feature::SINCE if step.follows => keep,
                    _ => least(step.most_kept, keep),
                };
                slots
                    .next()
                    .map_or(0.0, |kept| recall(kept, kind, keep, change, partial))
            };

            let quantity = match kind {
                Feature::TREND | Feature::BAND => {
                    let faster = if kind == Feature::BAND { trend } else { 0.0 };
                    trend = remember(Feature::TREND, change());
                    times(trend - faster, gain())
                }
                Feature::LEVEL | Feature::RAMP | Feature::TENT => level(),
                Feature::ACTIVITY if linked(Feature::ACTIVITY) => {
                    activity = remember(Feature::ACTIVITY, change());
                    activity * gain()
                }
                Feature::AVERAGE if linked(Feature::AVERAGE) => {
                    level() - remember(Feature::AVERAGE, change()) * gain()
                }
                Feature::PRODUCT if linked(Feature::PRODUCT) => {
                    at(self.values, source) * at(self.values, parameter as usize)
                }
                Feature::DIRECTION if linked(Feature::DIRECTION) => {
                    let turn = design.inputs.get(source).map_or(1.0, |input| input.turn);
                    sine(at(readings, source) / turn + parameter)
                }
                Feature::SINE | Feature::COSINE if L::STAGES.has(Stages::PERIODS) => {
                    let lead = if kind == Feature::COSINE { 0.25 } else { 0.0 };
                    sine(parameter * clock.turns(design, source, step.ago) + lead)
                }
                Feature::AHEAD if linked(Feature::AHEAD) => self.profiles.ahead(place(), parameter),
                Feature::BEHIND if linked(Feature::BEHIND) => remember(
                    Feature::BEHIND,
                    if clockless {
                        0.0
                    } else {
                        self.profiles.expected(place())
                    },
                ),
                Feature::AGE if linked(Feature::AGE) => clock.times.age,
                Feature::REACH if linked(Feature::REACH) => {
                    design.reach(source, readings, parameter, trend)
                }
                Feature::SINCE if linked(Feature::SINCE) => remember(
                    Feature::SINCE,
                    u8::from(design.has_come(source, guard.sight())).into(),
                ),
                Feature::SHARE if linked(Feature::SHARE) => remember(
                    Feature::SHARE,
                    u8::from(design.holds(source, readings)).into(),
                ),
                Feature::DISTANCE if linked(Feature::DISTANCE) => {
                    logarithm(design.distance(source, readings)[0] + parameter)
                }
                Feature::APPROACH | Feature::CLEARANCE
                    if linked(Feature::APPROACH) || linked(Feature::CLEARANCE) =>
                {
                    let [distance, way] = design.distance(source, readings);
                    let speed = if kind == Feature::APPROACH {
                        way * trend
                    } else {
                        activity
                    };
                    logarithm(windows_to_go(distance, parameter, speed))
                }
                Feature::HELD if linked(Feature::HELD) => match design.holds(source, readings) {
                    true => guard.sight().held(source),
                    false => 0.0,
                },
                Feature::WITHIN if linked(Feature::WITHIN) => {
                    self.profiles.within(place(), parameter)
                }
                _ => 1.0,
            };
            let scaled = times(quantity - feature.centre, feature.gain);
            if let Some(value) = self.values.get_mut(index) {
                *value = match kind {
                    _ if clockless && feature.is_of_clock() => 0.0,
                    Feature::TENT if linked(Feature::TENT) => {
                        flush(greatest(0.0, 1.0 - scaled.abs()))
                    }
                    Feature::RAMP if linked(Feature::RAMP) => clip(scaled, 1.0),
                    _ => clip(scaled, Feature::CLIP),
                };
            }
        }
    }
}

/// What a feature remembers after a step, of which it `keep`s a share, with this `change`.
///
/// A trend is kept as a difference, since an average near 101,325 could not move by 0.001. At a
/// glance it has faded by the `partial` step, so a steady slope gives the same at any moment.
#[inline(always)]
fn recall(kept: &mut f32, kind: FeatureKind, keep: f32, change: f32, partial: Option<f32>) -> f32 {
    match (partial, kind) {
        (Some(_), Feature::ACTIVITY | Feature::BEHIND | Feature::SINCE | Feature::SHARE) => {
            return *kept;
        }
        (Some(part), _) => return significant((1.0 - part * (1.0 - keep)) * *kept + keep * change),
        (None, Feature::SINCE) => *kept = flush(greatest(change, keep * *kept)),
        (None, Feature::ACTIVITY | Feature::SHARE) => {
            *kept = significant(change.abs() + keep * (*kept - change.abs()))
        }
        (None, _) => *kept = significant(times(keep, plus(*kept, change))),
    }
    *kept
}
