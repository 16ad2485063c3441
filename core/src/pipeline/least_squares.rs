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
//! **The penalty.** Forgetting would wind A down to nothing while a sensor is stuck. So the ridge
//! penalty that is forgotten is put back, one feature at a time.

use super::Pipeline;
use super::guard::next_turn;
use super::maths::{exceeds, flush, least};
use super::records::{Horizon, Settings};
use super::stages::{Linked, Stages};
use super::step::Transition;
use super::words::at;
use crate::kernel::triangle::{self, ordered_dot};
use crate::kernel::{add_scaled, copy, dot, multiply};
use crate::slices::{rows_mut, run, run_mut};

/// A transition that would leave LSTD's matrix this near to singular is passed over.
const NEAR_SINGULAR: f32 = 0.05;

impl<L: Linked> Pipeline<'_, L> {
    #[inline]
    fn solved(&self) -> usize {
        self.design.settings.solved.into()
    }

    #[inline]
    fn is_lstd(&self) -> bool {
        !L::STAGES.has(Stages::REGRESSION)
            || (L::STAGES.has(Stages::LSTD) && self.design.settings.has(Settings::LSTD))
    }

    /// Sets the weights to zero and the matrix to the penalty alone.
    pub(super) fn reset_least_squares(&mut self) {
        let (size, penalty) = (self.solved(), self.design.settings.penalty);
        self.state.weights.fill(0.0);
        self.state.matrix.fill(0.0);
        for index in 0..size {
            if self.is_lstd() {
                for inverse in rows_mut(self.state.matrix, size * size) {
                    set(inverse, index * size + index, 1.0 / penalty);
                }
            } else {
                set(triangle::column(self.state.matrix, size, index), 0, penalty);
            }
        }
    }

    /// Each head's departure by the weights as they are.
    pub(super) fn predict_linear(&mut self) {
        let size = self.solved();
        for (index, work) in self.state.work.iter_mut().enumerate() {
            work.linear = ordered_dot(run(self.state.weights, index, size), self.state.features);
        }
    }

    /// Learns from `transition`, and from the features that it arrives at with the `weight` ω.
    /// The heads' departures stay those of the new weights.
    pub(super) fn learn_linear(&mut self, transition: Transition, weight: f32) {
        if self.solved() == 0 {
            return;
        }
        // LSTD adds a row for each transition, and regression for each observation.
        let forgets = if self.is_lstd() {
            self.learn_lstd(transition);
            transition.linked
        } else {
            self.regress(transition, weight);
            !transition.terminal
        };
        if forgets {
            self.renew_penalty();
        }
    }

    fn regress(&mut self, transition: Transition, weight: f32) {
        let (size, settings) = (self.solved(), self.design.settings);
        let state = &mut self.state;
        let (x, spare) = (run(state.features, 0, size), run_mut(state.spare, 0, size));
        let keep = 1.0 - settings.forgetting;
        if !transition.terminal {
            copy(spare, x);
            triangle::add_row(state.matrix, keep, spare, weight);
        }
        let horizons = self.design.horizons.iter().zip(&*state.discounts);
        let traces = rows_mut(state.eligibility, size);
        for (index, ((horizon, &discount), trace)) in horizons.zip(traces).enumerate() {
            if L::STAGES.has(Stages::WINDOWS) && horizon.kind != Horizon::DISCOUNT {
                continue;
            }
            let decay = keep * discount * settings.trace_decay * least(transition.ratio, 1.0);
            if !transition.linked {
                trace.fill(0.0);
            }
            for ((z, &x), direction) in trace.iter_mut().zip(x).zip(&mut *spare) {
                *direction = *z;
                *z = flush(decay * *z + weight * x);
            }
            triangle::solve(state.matrix, spare);
            let effect = ordered_dot(spare, x);
            let heads = self.design.heads.iter().zip(rows_mut(state.weights, size));
            let pasts = state.work.iter_mut().zip(state.traces.iter_mut());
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

    fn learn_lstd(&mut self, transition: Transition) {
        let (size, settings) = (self.solved(), self.design.settings);
        let state = &mut self.state;
        let x = run(state.features, 0, size);
        let (direction, difference) = state.spare.split_at_mut_checked(size).unwrap_or_default();
        let difference = run_mut(difference, 0, size);
        let horizons = rows_mut(state.matrix, size * size).zip(rows_mut(state.eligibility, size));
        for (index, ((inverse, trace), &discount)) in horizons.zip(&*state.discounts).enumerate() {
            let mut decay = 0.0;
            if transition.linked {
                for ((difference, before), after) in
                    difference.iter_mut().zip(&*state.previous).zip(x)
                {
                    *difference = flush(before - discount * after);
                }
                multiply(inverse, trace, direction);
                let keep = 1.0 - settings.forgetting;
                let gain = add_to_inverse(inverse, keep, direction, difference, transition.ratio);
                let heads = self.design.heads.iter().zip(rows_mut(state.weights, size));
                for ((head, weights), work) in heads.zip(state.work.iter_mut()) {
                    if usize::from(head.horizon) == index {
                        let error = work.cumulant - ordered_dot(weights, difference);
                        add_scaled(weights, direction, flush(gain * error));
                        work.linear = ordered_dot(weights, x);
                    }
                }
                decay = discount * settings.trace_decay * least(transition.ratio, 1.0);
            }
            for (z, x) in trace.iter_mut().zip(x) {
                *z = flush(decay * *z + x);
            }
        }
        copy(state.previous, x);
    }

    /// Every so many rows, adds a row that says that one weight is zero. That feature's weights
    /// and its part of the factor are flushed too, which is often enough to keep them normal.
    fn renew_penalty(&mut self) {
        let (size, settings, is_lstd) = (self.solved(), self.design.settings, self.is_lstd());
        if next_turn(&mut self.common.unrenewed, settings.renewal.into()) != 0 {
            return;
        }
        let feature = next_turn(&mut self.common.renewing, size);
        let rows_passed = f32::from(settings.renewal) * f32::from(settings.solved);
        let penalty = settings.penalty * settings.forgetting * rows_passed;
        let state = &mut self.state;
        let (direction, unit) = state.spare.split_at_mut_checked(size).unwrap_or_default();
        let shrink = |weights: &mut [f32], direction: &[f32], gain: f32| {
            add_scaled(weights, direction, -gain * flush(at(weights, feature)));
            set(weights, feature, flush(at(weights, feature)));
        };
        if is_lstd {
            let unit = run_mut(unit, 0, size);
            set_unit(unit, feature);
            for (index, inverse) in rows_mut(state.matrix, size * size).enumerate() {
                copy(direction, run(inverse, feature, size));
                let gain = add_to_inverse(inverse, 1.0, direction, unit, penalty);
                for (head, weights) in self.design.heads.iter().zip(rows_mut(state.weights, size)) {
                    if usize::from(head.horizon) == index {
                        shrink(weights, direction, gain);
                    }
                }
            }
        } else {
            set_unit(direction, feature);
            triangle::add_row(state.matrix, 1.0, direction, penalty);
            set_unit(direction, feature);
            triangle::solve(state.matrix, direction);
            rows_mut(state.weights, size).for_each(|weights| shrink(weights, direction, penalty));
            for entry in triangle::column(state.matrix, size, feature)
                .iter_mut()
                .skip(1)
            {
                *entry = flush(*entry);
            }
        }
    }

    /// Moves the weights of each window's head toward the outcome of the pending row at `place`,
    /// which stands for all the rows since the one before it.
    pub(super) fn learn_outcomes(&mut self, place: usize) {
        let (size, rows_per_sample) = (self.solved(), self.design.settings.stride_rows);
        let state = &mut self.state;
        let x = run(
            run(state.replayed, place, self.design.features.len()),
            0,
            size,
        );
        let direction = run_mut(state.spare, 0, size);
        copy(direction, x);
        triangle::solve(state.matrix, direction);
        let gain = rows_per_sample / (1.0 + rows_per_sample * ordered_dot(direction, x));
        let outcomes = state.outcomes.iter().skip(place * self.design.heads.len());
        let heads = self.design.heads.iter().zip(rows_mut(state.weights, size));
        for ((head, weights), outcome) in heads.zip(outcomes) {
            if head.waits() && outcome.is_kept() {
                let error = outcome.value - ordered_dot(weights, x);
                add_scaled(weights, direction, flush(gain * error));
            }
        }
    }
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
