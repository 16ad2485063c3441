//! The linear part of each head, learned by least squares with forgetting.
//!
//! **Regression on λ-returns.** A row's λ-return is its own prediction u plus the discounted sum of
//! the TD errors after it. So the row enters the regression at once with the target u, which leaves
//! the weights as they are, and each later TD error corrects all earlier targets through the trace:
//!
//! ```text
//! A ← βA + ω x′x′ᵀ      w ← w + A⁻¹ βz δ      z ← γλβ z + ω x′
//! ```
//!
//! A does not depend on the question, so all heads share it, and those of one horizon share a solve.
//!
//! **LSTD.** Where the returns bootstrap much, as off-policy, that iteration can be slow or diverge.
//! LSTD has no iteration: it keeps the inverse C of A = Σ ρ z (x − γx′)ᵀ, for each horizon.
//!
//! ```text
//! z ← γλ min(1, ρ) z + x      A ← βA + ρ z (x − γx′)ᵀ      w ← w + A⁻¹ ρ z δ
//! ```
//!
//! With [`Settings::WHOLE_RATIOS`], ρ is cut there only as far as keeps the trace from being heavy.
//!
//! **Outcomes.** A window or a value ahead learns from pending rows, by a Newton step on the log
//! likelihood. With g for its slope, h for its curvature and n for the rows that one stands for:
//!
//! ```text
//! w ← w + A⁻¹x n g / (1 + n h xᵀA⁻¹x)      A ← βA + n h x xᵀ
//! ```
//!
//! The second is left to regression if there is any. Otherwise a row that tells little makes little
//! be forgotten, so a quiet season does not erase what busy ones taught.
//!
//! **The penalty.** Forgetting would wind A down to nothing while a sensor is stuck. So the ridge
//! penalty that is forgotten is put back, one feature at a time.

use super::build::Build;
use super::clock::Transition;
use super::maths::{exceeds, flush, greatest, least};
use super::records::{Horizon, Settings};
use super::stages::{Linked, Stages};
use super::state::{Outcome, Renewal, Traces, Work, next_turn};
use super::words::at;
use crate::kernel::triangle::{self, ordered_dot};
use crate::kernel::{add_scaled, copy, dot, multiply, plus, times};
use crate::slices::{rows_mut, run, run_mut};

/// A transition that would leave LSTD's matrix this near to singular is passed over.
const NEAR_SINGULAR: f32 = 0.05;

/// A row with this curvature counts in full toward forgetting.
const TELLING: f32 = 0.25;

/// The weights of least squares, and all that they go on learning from.
pub(super) struct LeastSquares<'a> {
    /// `[head][solved feature]`: those in use, and those for the clock's other state.
    pub weights: &'a mut [f32],
    pub idle: &'a mut [f32],
    pub matrix: &'a mut [f32],
    pub eligibility: &'a mut [f32],
    pub previous: &'a mut [f32],
    pub renewal: &'a mut Renewal,
}

/// A row to learn from, and the step that led to it.
pub(super) struct Lesson<'a> {
    pub transition: Transition,
    pub features: &'a [f32],
    /// γ for each horizon.
    pub discounts: &'a [f32],
    /// ω.
    pub weight: f32,
}

#[inline]
fn is_lstd<L: Linked>(design: &Build<'_, L>) -> bool {
    !L::STAGES.has(Stages::REGRESSION) || design.has(Stages::LSTD, Settings::LSTD)
}

#[inline(always)]
fn is_sampled<L: Linked>(design: &Build<'_, L>) -> bool {
    design.samples() && design.settings.has(Settings::SAMPLED)
}

impl LeastSquares<'_> {
    /// Sets the weights in use to zero, and the matrix to the penalty alone.
    #[inline(always)]
    pub fn reset<L: Linked>(&mut self, design: &Build<'_, L>) {
        let (size, penalty) = (design.solved(), design.settings.penalty);
        self.weights.fill(0.0);
        self.matrix.fill(0.0);
        self.eligibility.fill(0.0);
        for index in 0..size {
            if is_lstd(design) {
                for inverse in rows_mut(self.matrix, size * size) {
                    set(inverse, index * size + index, 1.0 / penalty);
                }
            } else {
                set(triangle::column(self.matrix, size, index), 0, penalty);
            }
        }
    }

    /// Each head's departure by the weights as they are.
    pub fn predict<L: Linked>(&self, design: &Build<'_, L>, features: &[f32], work: &mut [Work]) {
        for (index, work) in work.iter_mut().enumerate() {
            work.linear = ordered_dot(run(self.weights, index, design.solved()), features);
        }
    }

    /// Learns from `lesson`. The heads' departures in `work` stay those of the new weights.
    pub fn learn<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        lesson: &Lesson<'_>,
        (work, pasts): (&mut [Work], &mut [Traces]),
        spare: &mut [f32],
    ) {
        if design.solved() == 0 || is_sampled(design) {
            return;
        }
        // LSTD adds a row for each transition, and regression for each observation.
        let forgets = if is_lstd(design) {
            self.learn_lstd(design, lesson, work, spare);
            lesson.transition.linked
        } else {
            self.regress(design, lesson, (work, pasts), spare);
            !lesson.transition.terminal
        };
        if forgets {
            self.renew_penalty(design, 1.0, spare);
        }
    }

    fn regress<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        lesson: &Lesson<'_>,
        (work, pasts): (&mut [Work], &mut [Traces]),
        spare: &mut [f32],
    ) {
        let (size, settings) = (design.solved(), design.settings);
        let Lesson {
            transition, weight, ..
        } = *lesson;
        let (x, spare) = (run(lesson.features, 0, size), run_mut(spare, 0, size));
        let keep = 1.0 - settings.forgetting;
        if !transition.terminal {
            copy(spare, x);
            triangle::add_row(self.matrix, keep, spare, weight);
        }
        let horizons = design.horizons.iter().zip(lesson.discounts);
        let traces = rows_mut(self.eligibility, size);
        for (index, ((horizon, &discount), trace)) in horizons.zip(traces).enumerate() {
            if design.samples() && horizon.kind != Horizon::DISCOUNT {
                continue;
            }
            let decay = keep * discount * settings.trace_decay * least(transition.ratio, 1.0);
            if !transition.linked {
                trace.fill(0.0);
            }
            for ((z, &x), direction) in trace.iter_mut().zip(x).zip(&mut *spare) {
                *direction = *z;
                *z = flush(plus(times(decay, *z), times(weight, x)));
            }
            triangle::solve(self.matrix, spare);
            let effect = ordered_dot(spare, x);
            let heads = design.heads.iter().zip(rows_mut(self.weights, size));
            let pasts = work.iter_mut().zip(pasts.iter_mut());
            for ((head, weights), (work, past)) in heads.zip(pasts) {
                if usize::from(head.horizon) == index {
                    let error = work.cumulant + discount * work.linear - past.linear;
                    let step = flush(keep * transition.ratio * error);
                    add_scaled(weights, spare, step);
                    past.linear = flush(work.linear);
                    work.linear += step * effect;
                }
            }
        }
    }

    fn learn_lstd<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        lesson: &Lesson<'_>,
        work: &mut [Work],
        spare: &mut [f32],
    ) {
        let (size, settings, transition) = (design.solved(), design.settings, lesson.transition);
        let x = run(lesson.features, 0, size);
        let (direction, difference) = spare.split_at_mut_checked(size).unwrap_or_default();
        let difference = run_mut(difference, 0, size);
        let horizons = rows_mut(self.matrix, size * size).zip(rows_mut(self.eligibility, size));
        for (index, ((inverse, trace), &discount)) in horizons.zip(lesson.discounts).enumerate() {
            let mut decay = 0.0;
            if transition.linked {
                for ((difference, before), after) in
                    difference.iter_mut().zip(&*self.previous).zip(x)
                {
                    *difference = flush(before - discount * after);
                }
                multiply(inverse, trace, direction);
                let keep = 1.0 - settings.forgetting;
                let gain = add_to_inverse(inverse, keep, direction, difference, transition.ratio);
                let heads = design.heads.iter().zip(rows_mut(self.weights, size));
                for ((head, weights), work) in heads.zip(work.iter_mut()) {
                    if usize::from(head.horizon) == index {
                        let error = work.cumulant - ordered_dot(weights, difference);
                        add_scaled(weights, direction, flush(gain * error));
                        work.linear = ordered_dot(weights, x);
                    }
                }
                let cut = match design.has(Stages::OFF_POLICY, Settings::WHOLE_RATIOS) {
                    true => room_in(trace),
                    false => 1.0,
                };
                decay = discount * settings.trace_decay * least(transition.ratio, cut);
            }
            for (z, x) in trace.iter_mut().zip(x) {
                *z = flush(decay * *z + x);
            }
        }
        copy(self.previous, x);
    }

    /// Every so many rows, adds a row that says that one weight is zero. That feature's weights
    /// and its part of the factor are flushed too, which is often enough to keep them normal.
    /// Each call stands for so many `rows`.
    ///
    /// In regression the weights follow a row after the matrix. They move little in one row, and
    /// that halves what the slowest step has to add.
    #[inline(always)]
    fn renew_penalty<L: Linked>(&mut self, design: &Build<'_, L>, rows: f32, spare: &mut [f32]) {
        let (size, settings) = (design.solved(), design.settings);
        let turn = next_turn(&mut self.renewal.rows, settings.renewal.into());
        let last_turn = usize::from(settings.renews_in_two_rows());
        if turn > last_turn {
            return;
        }
        let feature = usize::from(self.renewal.feature);
        let rows_passed = f32::from(settings.renewal) * f32::from(settings.solved);
        let penalty = settings.penalty * settings.forgetting * rows_passed * rows;
        let (direction, unit) = spare.split_at_mut_checked(size).unwrap_or_default();
        let shrink = |weights: &mut [f32], direction: &[f32], gain: f32| {
            add_scaled(weights, direction, -gain * flush(at(weights, feature)));
            set(weights, feature, flush(at(weights, feature)));
        };
        if is_lstd(design) {
            let unit = run_mut(unit, 0, size);
            set_unit(unit, feature);
            for (index, inverse) in rows_mut(self.matrix, size * size).enumerate() {
                copy(direction, run(inverse, feature, size));
                let gain = add_to_inverse(inverse, 1.0, direction, unit, penalty);
                for (head, weights) in design.heads.iter().zip(rows_mut(self.weights, size)) {
                    if usize::from(head.horizon) == index {
                        shrink(weights, direction, gain);
                    }
                }
            }
        } else {
            if turn == 0 {
                set_unit(direction, feature);
                triangle::add_row(self.matrix, 1.0, direction, penalty);
                for entry in triangle::column(self.matrix, size, feature)
                    .iter_mut()
                    .skip(1)
                {
                    *entry = flush(*entry);
                }
            }
            if turn < last_turn {
                return;
            }
            set_unit(direction, feature);
            triangle::solve(self.matrix, direction);
            rows_mut(self.weights, size).for_each(|weights| shrink(weights, direction, penalty));
        }
        next_turn(&mut self.renewal.feature, size);
    }

    /// Moves the weights of each sampled head toward its outcome of a pending row with the features
    /// `x`, which stands for all the rows since the one before it.
    pub fn learn_outcomes<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        x: &[f32],
        outcomes: &[Outcome],
        spare: &mut [f32],
    ) {
        let (size, rows) = (design.solved(), design.settings.stride_rows);
        let (x, direction) = (run(x, 0, size), run_mut(spare, 0, size));
        copy(direction, x);
        triangle::solve(self.matrix, direction);
        let (leverage, mut weight) = (rows * ordered_dot(direction, x), 0.0);
        let heads = design.heads.iter().zip(rows_mut(self.weights, size));
        for ((head, weights), outcome) in heads.zip(outcomes) {
            if design.is_sampled(head) && outcome.is_kept() {
                let said = ordered_dot(weights, x);
                let [slope, curvature] = match design.is_linked(head) {
                    true => head.likelihood(said, outcome.value).map(flush),
                    false => [outcome.value - said, 1.0],
                };
                let gain = rows / (1.0 + curvature * leverage);
                add_scaled(weights, direction, flush(gain * slope));
                weight = greatest(weight, curvature);
            }
        }
        if is_sampled(design) && size > 0 {
            let counted = rows * least(1.0, weight * (1.0 / TELLING));
            let keep = 1.0 - least(0.5, design.settings.forgetting * counted);
            copy(direction, x);
            triangle::add_row(self.matrix, keep, direction, rows * weight);
            self.renew_penalty(design, counted, spare);
        }
    }
}

/// The largest ratio that `trace` can carry and not be heavy, and at least 1.
fn room_in(trace: &[f32]) -> f32 {
    let size = trace.iter().fold(1.0, |size, z| greatest(size, z.abs()));
    greatest(1.0, Settings::HEAVY_TRACE / size)
}

/// `value`, or zero if it is within 2⁻⁵⁰ of that. An inverse shrinks as rows add up, so it needs
/// more room than [`flush`] leaves.
#[inline]
fn flush_finely(value: f32) -> f32 {
    const TINY: f32 = f32::from_bits((127 - 50) << 23);
    if exceeds(value, TINY) { value } else { 0.0 }
}

/// A ← `keep` · A + `weight` · z vᵀ by Sherman and Morrison's formula, given `direction` = A⁻¹z. The
/// inverse is stored transposed. Gives the g for which the new A⁻¹ z `weight` is g · `direction`.
fn add_to_inverse(
    inverse: &mut [f32],
    keep: f32,
    direction: &mut [f32],
    v: &[f32],
    weight: f32,
) -> f32 {
    direction.iter_mut().for_each(|x| *x = flush_finely(*x));
    let denominator = keep + weight * dot(v, direction);
    if !exceeds(denominator, NEAR_SINGULAR) {
        return 0.0;
    }
    let (gain, growth) = (weight / denominator, 1.0 / keep);
    for column in rows_mut(inverse, v.len()) {
        let step = flush_finely(gain * dot(v, column));
        for (entry, direction) in column.iter_mut().zip(&*direction) {
            *entry = flush_finely(growth * (*entry - step * direction));
        }
    }
    gain
}

fn set(values: &mut [f32], index: usize, value: f32) {
    if let Some(place) = values.get_mut(index) {
        *place = value;
    }
}

fn set_unit(values: &mut [f32], index: usize) {
    values.fill(0.0);
    set(values, index, 1.0);
}
