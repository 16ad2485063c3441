//! Each head's answer if the actions were held from now on, by rolling the dynamics forward.
//!
//! The path's error after n steps is taken to be e (b + (g + d) n). Here e is the recent error of one
//! step, b and g are measured on the log, and d is the weights' own doubt along this path. Errors at
//! different steps go together, so the chance that a test has held by some step is the greatest of
//! its chances at each.

use super::dynamics::{Future, Plant};
use super::events::{LEAST_CHANCE, odds_times};
use super::maths::{clip, flush, greatest, least, within};
use super::records::{Feature, Head};
use super::stages::{Linked, Stages};
use super::terms::{Dynamics, Outlook};
use super::view::Pipeline;
use super::words::at;
use crate::error::{Error, Setting, check_finite, check_length, require};

/// A path with more doubt than this rests on less evidence than one step gives, and has no answer.
const MOST_DOUBT: f32 = 1.0;
/// Doubt counts this many times over, since the errors that it rests on are not independent.
const CAUTION: f32 = 3.0;
/// A logistic curve of this slope, in mean errors, is close to the normal distribution's.
const SLOPE: f32 = 1.36;
/// No path is surer than this, in spreads.
const LEAST_ERROR: f32 = 1e-4;

impl Outlook {
    /// The share of each step that counts.
    fn parts(&self) -> impl Iterator<Item = f32> + use<> {
        let lefts = core::iter::successors(Some(self.steps), |left| Some(left - 1.0));
        lefts
            .take_while(|&left| left > 0.0)
            .map(|left| least(1.0, left))
    }

    /// The error after so many `steps`, in errors of one.
    fn error(&self, doubt: f32, steps: f32) -> f32 {
        self.errors[0] + (self.errors[1] + CAUTION * doubt) * steps
    }
}

/// An answer, and the ends of its interval.
type Answer = (f32, [f32; 2]);

/// One call's question.
struct Supposal<'a> {
    plant: &'a Plant<'a>,
    start: Future<'a>,
    /// The actions as they were given, and as levels.
    actions: &'a [f32],
    levels: &'a [f32],
}

impl<L: Linked> Pipeline<'_, L> {
    /// Writes each head's answer, and as many of their `intervals` as there is room for, if the
    /// [actions](Dynamics::actions) were held at these values from the last observation on. Nothing
    /// changes.
    ///
    /// Where what was learned cannot tell, the answer is NaN and the result is [`Error::Unknown`].
    pub fn what_if(
        &self,
        actions: &[f32],
        answers: &mut [f32],
        intervals: &mut [[f32; 2]],
    ) -> Result<(), Error> {
        let plant = self.plant().ok_or(Error::Setting(Setting::Question))?;
        check_length(actions, plant.constants.actions.into())?;
        check_length(answers, self.design.heads.len())?;
        check_finite(actions)?;
        let start = self.future().ok_or(Error::NonFinite)?;
        let (mut levels, mut is_familiar) = ([0.0; Dynamics::MOST_RESPONSES], true);
        for ((level, &action), term) in levels
            .iter_mut()
            .zip(actions)
            .zip(plant.terms.iter().skip(1))
        {
            let input = usize::from(term.source);
            let record = self.design.inputs.get(input).copied().unwrap_or_default();
            let is_in_range = (record.familiar[0] <= action && action <= record.familiar[1])
                || (self.design.is_surveyed() && record.is_open());
            is_familiar &= is_in_range && self.guard.gain(input) > 0.0;
            *level = self.level(input, action);
        }
        let supposal = Supposal {
            plant,
            start,
            actions,
            levels: &levels,
        };

        let (mut is_known, mut window) = (true, None);
        let heads = self.design.heads.iter().zip(self.design.outlooks);
        for (index, ((head, outlook), answer)) in heads.zip(answers).enumerate() {
            let said = match window {
                _ if !is_familiar => None,
                _ if !self.design.is_window(head) => self.value_if(&supposal, head, outlook),
                Some((horizon, both)) if horizon == head.horizon => of_kind(head, both),
                _ => {
                    let both = self.window_if(&supposal, head, outlook);
                    window = Some((head.horizon, both));
                    of_kind(head, both)
                }
            };
            is_known &= said.is_some();
            let ends;
            (*answer, ends) = said.unwrap_or((f32::NAN, [f32::NAN; 2]));
            if let Some(interval) = intervals.get_mut(index) {
                *interval = ends;
            }
        }
        require(is_known, Error::Unknown)
    }

    /// The plant at the last observation, unless that was refused or the design has no dynamics.
    pub fn future(&self) -> Option<Future<'_>> {
        let plant = self
            .plant()
            .filter(|plant| plant.stride.is_known != 0 && self.is_running())?;
        let since = if self.design.is_paced() {
            self.clock.elapsed()
        } else {
            0
        };
        Some(plant.future(&self.design, &self.guard, since as f32))
    }

    /// The mean error of one step of each input that responds, in spreads.
    pub fn step_errors(&self) -> &[f32] {
        self.plant().map_or(&[], |plant| plant.errors)
    }

    /// A `reading` of an input in spreads from its centre, as a [`Future`] has it.
    pub fn level(&self, input: usize, reading: f32) -> f32 {
        clip(
            self.guard.level(&self.design, input, reading),
            Feature::CLIP,
        )
    }

    #[inline(always)]
    fn plant(&self) -> Option<&Plant<'_>> {
        self.plant
            .as_ref()
            .filter(|_| L::STAGES.has(Stages::DYNAMICS))
    }

    /// An average or a value ahead is the present reading plus a weighted sum of the changes to come.
    fn value_if(&self, supposal: &Supposal<'_>, head: &Head, outlook: &Outlook) -> Option<Answer> {
        let (mut future, place) = (supposal.start.clone(), supposal.place(outlook));
        let (mut departure, mut steps, mut weight) = (0.0, 0.0, outlook.first);
        for part in outlook.parts() {
            let before = future.level(place);
            future.step(supposal.levels);
            departure += part * weight * flush(future.level(place) - before);
            steps += part * weight;
            weight = flush(weight * outlook.keep);
        }
        let (doubt, gain) = (future.doubt(), self.guard.gain(head.input.into()));
        let width = supposal.error(outlook) * outlook.error(doubt, steps);
        let (reading, [low, high]) = (at(self.guard.readings, head.input.into()), head.bounds);
        let (low, high) = (least(low, reading), greatest(high, reading));
        let value = |departure: f32| within(reading + flush(departure) / gain, low, high);
        (doubt < MOST_DOUBT && gain > 0.0).then(|| {
            (
                value(departure),
                [value(departure - width), value(departure + width)],
            )
        })
    }

    /// The chance of a window's event, and the wait for it as a share of the window.
    fn window_if(
        &self,
        supposal: &Supposal<'_>,
        head: &Head,
        outlook: &Outlook,
    ) -> Option<[Answer; 2]> {
        let (design, index) = (&self.design, usize::from(head.horizon));
        let (test, place) = (design.test_of(index), supposal.place(outlook));
        let (horizon, mut value) = design.tested(index, self.guard.readings);
        for (&action, term) in supposal
            .actions
            .iter()
            .zip(supposal.plant.terms.iter().skip(1))
        {
            if u32::from(term.source) == test.against {
                value = at(self.guard.readings, horizon.input as usize) - action;
            }
        }
        let mut held = if horizon.holds(value) {
            self.guard.sight().held(index)
        } else {
            -1.0
        };
        if held >= test.lasting {
            return Some([(1.0, [1.0; 2]), (0.0, [0.0; 2])]);
        }
        let gain = self.guard.gain(horizon.input as usize);
        let threshold = supposal.start.level(place) + clip((horizon.threshold - value) * gain, 1e3);
        let beyond = |future: &Future<'_>| flush(horizon.way() * (future.level(place) - threshold));

        // What comes after the event does not matter, so it adds no doubt.
        let mut future = supposal.start.clone();
        for _ in outlook.parts() {
            future.step(supposal.levels);
            if beyond(&future) > 0.0 && test.lasting.to_bits() == 0 {
                break;
            }
        }
        let doubt = future.doubt();
        if !(doubt < MOST_DOUBT && gain > 0.0) {
            return None;
        }

        let (constants, tail) = (supposal.plant.constants, 0.5 * design.settings.miss_rate);
        let length = horizon.length / outlook.steps;
        // An event within a step of several rows comes, in the mean, this much before its end.
        let early = 0.5 * (1.0 - constants.row / constants.step);
        let mut future = supposal.start.clone();
        let (mut chance, mut wait, mut steps, mut ends) = (0.0, 0.0, 0.0, [0.0; 2]);
        for part in outlook.parts() {
            future.step(supposal.levels);
            steps += part;
            wait += part * (1.0 - sharpened(chance));
            for (end, share) in ends.iter_mut().zip([tail, 1.0 - tail]) {
                *end = if chance <= share { steps } else { *end };
            }
            let z =
                SLOPE * beyond(&future) / (supposal.error(outlook) * outlook.error(doubt, steps));
            // A test that must last is timed from when it may have begun to hold.
            held = if z < -1.0 {
                -1.0
            } else if held < 0.0 {
                0.0
            } else {
                held + length
            };
            if held >= test.lasting || test.lasting.to_bits() == 0 {
                chance = greatest(chance, odds_times(0.5, z));
            }
            if chance > 1.0 - LEAST_CHANCE {
                break;
            }
        }
        let wait = within((wait - early * sharpened(chance)) / outlook.steps, 0.0, 1.0);
        let [soonest, latest] =
            [ends[0] - 2.0 * early, ends[1]].map(|end| within(end / outlook.steps, 0.0, 1.0));
        let (chance, miss) = (
            within(
                greatest(chance, 1.0 - wait),
                LEAST_CHANCE,
                1.0 - LEAST_CHANCE,
            ),
            2.0 * tail,
        );
        let outcomes = [
            if chance > 1.0 - miss { chance } else { 0.0 },
            if chance < miss { chance } else { 1.0 },
        ];
        Some([
            (chance, outcomes),
            (wait, [least(soonest, wait), greatest(latest, wait)]),
        ])
    }
}

impl Supposal<'_> {
    /// The place of an outlook's input among the terms.
    fn place(&self, outlook: &Outlook) -> usize {
        self.plant.constants.response_terms().start + usize::from(outlook.response as u8)
    }

    /// e.
    fn error(&self, outlook: &Outlook) -> f32 {
        greatest(
            LEAST_ERROR,
            at(self.plant.errors, outlook.response as usize),
        )
    }
}

/// A head's own of a window's two answers.
fn of_kind(head: &Head, both: Option<[Answer; 2]>) -> Option<Answer> {
    let [chance, (wait, ends)] = both?;
    let window = head.bounds[1];
    Some(if head.kind == Head::CHANCE {
        chance
    } else {
        (wait * window, ends.map(|end| end * window))
    })
}

/// The `chance` that errors of half the size would give. They are cautious, so the long tail that they
/// give a wait would make it late.
fn sharpened(chance: f32) -> f32 {
    let (yes, no) = (
        flush(chance) * flush(chance),
        (1.0 - chance) * (1.0 - chance),
    );
    yes / (yes + no)
}
