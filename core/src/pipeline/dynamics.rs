//! How the readings move in one step under the device's actions, learned by least squares.
//!
//! The *terms* x are a constant, the levels of some inputs, their trends, and products of those. The
//! change of each input that *responds* is a weighted sum of them:
//!
//! ```text
//! A ← βA + x xᵀ      w ← w + A⁻¹x (Δy − w·x)
//! ```
//!
//! This needs no probabilities, as long as the controller sees only what is logged. The terms are the
//! whole state of the plant, so a [`Future`] is a copy of them that is rolled on.

use bytemuck::{Pod, Zeroable};

use super::build::Build;
use super::clock::Interval;
use super::guard::Guard;
use super::maths::{approach, clip, flush, greatest, least};
use super::records::{Feature, Settings};
use super::stages::Linked;
use super::terms::{Dynamics, Term};
use super::words::at;
use crate::kernel::triangle::{self, ordered_dot};
use crate::kernel::{add_scaled, sqrt};
use crate::slices::{copy, rows_mut, run};

/// A step that took this many times its length is not learned from.
const LONGEST_STEP: f32 = 3.0;
/// The usual error is that of the last so many steps.
const ERROR_STEPS: f32 = 256.0;
/// Nothing is forgotten while the actions stand still, as a heater does in summer. An action whose
/// trend is this large, in spreads, is in full use.
const IN_USE: f32 = 0.25;
/// Steps that were measured in other scales are forgotten this many times as fast as those move.
const STALE: f32 = 2.0;

/// How far a series has come in the present step.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stride {
    pub elapsed: f32,
    /// Whether all its rows can be learned from, and whether the last call's readings were believed.
    pub is_sound: u16,
    pub is_known: u16,
}

/// The dynamics, with what they have learned.
pub(super) struct Plant<'a> {
    pub constants: &'a Dynamics,
    pub terms: &'a [Term],
    /// `[response][term]`.
    weights: &'a mut [f32],
    /// Each response's mean error over one step, in spreads.
    pub errors: &'a mut [f32],
    /// The packed LDLᵀ factor of A.
    matrix: &'a mut [f32],
    /// The terms as the step began, but for the actions of the step before.
    x: &'a mut [f32],
    /// Each action's level, summed over the time since then.
    sums: &'a mut [f32],
    pub stride: &'a mut Stride,
    spare: &'a mut [f32],
}

impl<'a> Plant<'a> {
    #[inline(always)]
    pub fn new(
        constants: &'a Dynamics,
        terms: &'a [Term],
        [learned, history, spare]: [&'a mut [f32]; 3],
    ) -> Option<Self> {
        let responses = usize::from(constants.responses);
        let (weights, learned) = learned.split_at_mut_checked(responses * terms.len())?;
        let (errors, matrix) = learned.split_at_mut_checked(responses)?;
        let (x, history) = history.split_at_mut_checked(terms.len())?;
        let (sums, stride) = history.split_last_chunk_mut::<2>()?;
        Some(Self {
            constants,
            terms,
            weights,
            errors,
            matrix,
            x,
            sums,
            stride: bytemuck::must_cast_mut(stride),
            spare,
        })
    }

    /// Forgets all that was learned.
    pub fn reset(&mut self) {
        self.weights.fill(0.0);
        self.errors.fill(0.0);
        self.matrix.fill(0.0);
        self.steady_matrix();
        self.stride.is_sound = 0;
    }

    /// Forgets the series.
    pub fn begin(&mut self) {
        self.x.fill(0.0);
        self.sums.fill(0.0);
        *self.stride = Stride::default();
    }

    /// Takes the row that `step` led to. It `teaches` unless learning is off or the step is broken.
    /// `unsettled` is how far a survey has moved the scales at this row.
    pub fn take_row<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        guard: &Guard<'_>,
        step: &Interval,
        (teaches, unsettled): (bool, f32),
    ) {
        let (constants, terms) = (self.constants, self.terms);
        if !step.follows {
            // With no past, the plant is taken to be at rest.
            self.begin();
            let levels = self.x.iter_mut().zip(terms).take(constants.levels.into());
            for (place, (x, term)) in levels.enumerate() {
                *x = if place == 0 {
                    1.0
                } else {
                    level(design, guard, term)
                };
            }
            self.stride.is_sound = 1;
            return;
        }
        for (sum, term) in self.sums.iter_mut().zip(terms.iter().skip(1)) {
            *sum = flush(*sum + step.length * setting(design, guard, term));
        }
        self.stride.elapsed += step.length;
        self.stride.is_sound &= u16::from(teaches);
        let elapsed = self.stride.elapsed;
        if elapsed < constants.step - 0.5 * constants.row {
            return;
        }

        let steps = elapsed / constants.step;
        for (place, sum) in constants.action_terms().zip(&mut *self.sums) {
            shift(
                constants,
                terms,
                self.x,
                place,
                flush(*sum / elapsed),
                steps,
            );
            *sum = 0.0;
        }
        multiply_out(constants, terms, self.x);
        if self.stride.is_sound != 0 && steps < LONGEST_STEP {
            self.learn(|term| level(design, guard, term), steps, unsettled);
        }
        catch_up(
            constants,
            terms,
            self.x,
            |term| level(design, guard, term),
            steps,
        );
        (self.stride.elapsed, self.stride.is_sound) = (0.0, 1);
    }

    /// Learns that the terms led to each input's `level` in so many `steps`.
    fn learn(&mut self, level: impl Fn(&Term) -> f32, steps: f32, unsettled: f32) {
        let (constants, x) = (self.constants, &*self.x);
        let trends = self.terms.iter().zip(x).take(constants.linear.into());
        let mut activity = 0.0;
        for (term, trend) in trends.skip(constants.levels.into()) {
            if term.source <= constants.actions.into() {
                activity = greatest(activity, trend.abs());
            }
        }
        let keep = 1.0 - constants.forgetting * least(1.0, activity * (1.0 / IN_USE));
        let keep = keep - least(0.5, STALE * unsettled * (constants.step / constants.row));
        copy(self.spare, x);
        triangle::add_row(self.matrix, keep, self.spare, 1.0);
        self.steady_matrix();
        let x = &*self.x;
        copy(self.spare, x);
        triangle::solve(self.matrix, self.spare);

        // The first pivot counts the steps so far, so a young mean is a plain one.
        let rate = greatest(
            1.0 / ERROR_STEPS,
            2.0 / (1.0 + greatest(1.0, at(self.matrix, 0))),
        );
        let responses = self
            .terms
            .iter()
            .zip(x)
            .skip(constants.response_terms().start);
        let records = rows_mut(self.weights, x.len()).zip(&mut *self.errors);
        for ((weights, usual), (term, before)) in records.zip(responses) {
            let change = (level(term) - before) / steps;
            let error = clip(change - ordered_dot(weights, x), Feature::CLIP);
            add_scaled(weights, self.spare, error);
            weights
                .iter_mut()
                .for_each(|weight| *weight = flush(*weight));
            approach(usual, error.abs(), rate);
        }
    }

    /// Keeps each pivot from winding down past the penalty, and every entry out of the subnormals.
    fn steady_matrix(&mut self) {
        self.matrix
            .iter_mut()
            .for_each(|entry| *entry = flush(*entry));
        for index in 0..self.terms.len() {
            if let Some(pivot) = triangle::column(self.matrix, self.terms.len(), index).first_mut()
            {
                *pivot = greatest(*pivot, self.constants.penalty);
            }
        }
    }

    /// The plant at the last call, which came `since` the last row.
    pub fn future<L: Linked>(
        &self,
        design: &Build<'_, L>,
        guard: &Guard<'_>,
        since: f32,
    ) -> Future<'_> {
        let (constants, terms) = (self.constants, self.terms);
        let mut x = [0.0; Dynamics::MOST_TERMS];
        copy(&mut x, self.x);
        let elapsed = self.stride.elapsed + since;
        let steps = elapsed / constants.step;
        if elapsed > 0.0 {
            let actions = self.sums.iter().zip(terms.iter().skip(1));
            for (place, (sum, term)) in constants.action_terms().zip(actions) {
                let mean = (sum + since * setting(design, guard, term)) / elapsed;
                shift(constants, terms, &mut x, place, flush(mean), steps);
            }
        }
        catch_up(
            constants,
            terms,
            &mut x,
            |term| level(design, guard, term),
            steps,
        );
        Future {
            constants,
            terms,
            weights: self.weights,
            matrix: self.matrix,
            x,
            sum: [0.0; Dynamics::MOST_TERMS],
            steps: 0.0,
        }
    }
}

/// The readings that would follow some actions, a step at a time.
#[derive(Clone)]
pub struct Future<'a> {
    constants: &'a Dynamics,
    terms: &'a [Term],
    weights: &'a [f32],
    matrix: &'a [f32],
    x: [f32; Dynamics::MOST_TERMS],
    /// The sum of the terms of the steps so far, and how many those are.
    sum: [f32; Dynamics::MOST_TERMS],
    steps: f32,
}

impl Future<'_> {
    /// Goes one step on, with each action at a level: in spreads from its centre.
    pub fn step(&mut self, actions: &[f32]) {
        let (constants, terms, x) = (self.constants, self.terms, &mut self.x);
        for (place, &action) in constants.action_terms().zip(actions) {
            shift(constants, terms, x, place, action, 1.0);
        }
        multiply_out(constants, terms, x);
        for (sum, x) in self.sum.iter_mut().zip(&*x).take(terms.len()) {
            *sum += x;
        }
        self.steps += 1.0;

        let mut changes = [0.0; Dynamics::MOST_RESPONSES];
        for (index, change) in changes
            .iter_mut()
            .take(constants.responses.into())
            .enumerate()
        {
            *change = ordered_dot(run(self.weights, index, terms.len()), x);
        }
        let others = constants.response_terms().start..constants.levels.into();
        for (index, place) in others.enumerate() {
            let level = clip(at(x, place) + at(&changes, index), Feature::CLIP);
            shift(constants, terms, x, place, level, 1.0);
        }
    }

    /// The level of the input whose term is at `place`.
    #[inline]
    pub fn level(&self, place: usize) -> f32 {
        at(&self.x, place)
    }

    /// The standard error of the mean change so far, over the error of one step: √(x̄ᵀA⁻¹x̄).
    pub fn doubt(mut self) -> f32 {
        let (size, share) = (self.terms.len(), 1.0 / greatest(1.0, self.steps));
        for (mean, direction) in self.sum.iter_mut().zip(&mut self.x).take(size) {
            *mean = flush(*mean * share);
            *direction = *mean;
        }
        let direction = self.x.get_mut(..size).unwrap_or_default();
        triangle::solve(self.matrix, direction);
        sqrt(flush(ordered_dot(direction, &self.sum).abs()))
    }
}

/// The level of a term's input at the last call.
#[inline]
fn level<L: Linked>(design: &Build<'_, L>, guard: &Guard<'_>, term: &Term) -> f32 {
    let input = usize::from(term.source);
    clip(
        guard.level(design, input, at(guard.readings, input)),
        Feature::CLIP,
    )
}

/// The level that an action has had since the last row.
fn setting<L: Linked>(design: &Build<'_, L>, guard: &Guard<'_>, term: &Term) -> f32 {
    let input = usize::from(term.source);
    let mut reading = at(guard.readings, input);
    if design.settings.has(Settings::HOLD) {
        reading -= at(guard.changes, input);
    }
    clip(guard.level(design, input, reading), Feature::CLIP)
}

/// Moves the level at `place` to a `new` one in so many `steps`, and its trends with it.
fn shift(constants: &Dynamics, terms: &[Term], x: &mut [f32], place: usize, new: f32, steps: f32) {
    let Some(old) = x.get_mut(place) else {
        return;
    };
    let change = new - core::mem::replace(old, new);
    let trends = x.iter_mut().zip(terms).take(constants.linear.into());
    for (trend, term) in trends.skip(constants.levels.into()) {
        if usize::from(term.source) == place {
            let keep = match steps.to_bits() == 1.0_f32.to_bits() {
                true => term.keep,
                false => term.keep / (term.keep + steps * (1.0 - term.keep)),
            };
            *trend = flush(keep * (*trend + change));
        }
    }
}

/// Moves every input but the actions to its `level`.
fn catch_up(
    constants: &Dynamics,
    terms: &[Term],
    x: &mut [f32],
    level: impl Fn(&Term) -> f32,
    steps: f32,
) {
    let levels = terms.iter().enumerate().take(constants.levels.into());
    for (place, term) in levels.skip(constants.response_terms().start) {
        shift(constants, terms, x, place, level(term), steps);
    }
}

fn multiply_out(constants: &Dynamics, terms: &[Term], x: &mut [f32]) {
    for (place, term) in terms.iter().enumerate().skip(constants.linear.into()) {
        let product = at(x, term.source.into()) * at(x, term.other.into());
        if let Some(value) = x.get_mut(place) {
            *value = clip(product, Feature::CLIP * Feature::CLIP);
        }
    }
}
