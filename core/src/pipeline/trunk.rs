//! The network: one layer of ReLU units that all heads share, and for each head a weighted sum of
//! the features and those units, φ = (x, h).
//!
//! The sum reaches the features directly, so a network whose units have all died still learns, and a
//! row that finds none of them on raises those that would lessen its error. With no units it is a
//! linear head that learns in O(d), for features too many for least squares.
//!
//! It learns by gradient TD from pending rows, whose outcome G is a return of several steps:
//!
//! ```text
//! θ ← θ + η (G − f(x)) ∇f(x),    η = α / ‖∇f(x)‖²
//! ```
//!
//! Off-policy a row waits for one step, and TDRC's correction (Ghiassian et al., 2020) keeps the
//! output weights v stable:
//!
//! ```text
//! v ← v − η γρ (c · φ) φ′      c ← (1 − η) c + η (G − f(x) − c · φ) φ
//! ```

use super::build::Build;
use super::clock::Transition;
use super::maths::{clip, flush, rectify};
use super::stages::{Linked, Stages};
use super::state::Outcome;
use super::words::at;
use crate::kernel::triangle::ordered_dot;
use crate::kernel::{add_scaled, multiply};
use crate::slices::{rows_mut, run, run_mut};

/// Errors count as this many times a typical departure at most, so that a stretch in the wrong unit
/// cannot throw the weights far.
const LARGEST_ERROR: f32 = 1000.0;

/// The weights from the state if they learn, and otherwise from the design.
#[inline]
fn either<'a>(learned: &'a [f32], constant: &'a [f32]) -> &'a [f32] {
    if learned.is_empty() {
        constant
    } else {
        learned
    }
}

/// h = max(0, W x).
fn activate(hidden: &[f32], x: &[f32], units: &mut [f32]) {
    if !units.is_empty() {
        multiply(hidden, x, units);
    }
    for unit in units {
        *unit = rectify(*unit);
    }
}

/// v · φ.
fn read_out(weights: &[f32], x: &[f32], units: &[f32]) -> f32 {
    let (direct, through) = weights.split_at_checked(x.len()).unwrap_or_default();
    ordered_dot(direct, x) + ordered_dot(through, units)
}

/// v ← v + step · φ.
fn add_features(weights: &mut [f32], x: &[f32], units: &[f32], step: f32) {
    let (direct, through) = weights.split_at_mut_checked(x.len()).unwrap_or_default();
    add_scaled(direct, x, step);
    add_scaled(through, units, step);
}

/// The network's weights that learn. The others are the design's.
pub(super) struct Trunk<'a> {
    pub hidden: &'a mut [f32],
    pub output: &'a mut [f32],
    pub correction: &'a mut [f32],
}

/// A pending row whose outcomes are known.
pub(super) struct Replay<'a> {
    pub features: &'a [f32],
    pub outcomes: &'a [Outcome],
    /// The step that has just brought it to an end, that step's discounts, and the φ′ after it.
    pub transition: Transition,
    pub discounts: &'a [f32],
    pub next: &'a [f32],
}

impl Trunk<'_> {
    /// Completes φ, which starts with the features, by the hidden units.
    pub fn activate<L: Linked>(&self, design: &Build<'_, L>, phi: &mut [f32]) {
        let (x, units) = phi
            .split_at_mut_checked(design.features.len())
            .unwrap_or_default();
        activate(either(self.hidden, design.hidden), x, units);
    }

    /// The network's departure for a head. A `clockless` φ has output weights of its own.
    pub fn departure<L: Linked>(
        &self,
        design: &Build<'_, L>,
        head: usize,
        phi: &[f32],
        clockless: bool,
    ) -> f32 {
        let output = match clockless {
            true => design.clockless,
            false => either(self.output, design.output),
        };
        ordered_dot(run(output, head, phi.len()), phi)
    }

    /// Sets the output weights that learn to zero.
    pub fn reset(&mut self) {
        self.output.fill(0.0);
        self.correction.fill(0.0);
    }

    /// Moves the network toward the outcomes of a pending row.
    pub fn descend<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        replay: &Replay<'_>,
        spare: &mut [f32],
    ) {
        let (settings, x, transition) = (design.settings, replay.features, replay.transition);
        let (count, width) = (design.features.len(), replay.next.len());
        let units = run_mut(spare, 0, settings.units.into());
        activate(either(self.hidden, design.hidden), x, units);
        let norm = ordered_dot(x, x);
        let output_norm = 1.0 + norm + ordered_dot(units, units);
        let mut step_size = settings.step_size;
        // The error holds a factor ρ, and a step that removes more than all of it overshoots.
        if L::STAGES.has(Stages::OFF_POLICY) && step_size * transition.ratio > 1.0 {
            step_size = 1.0 / transition.ratio;
        }
        let all_off = units.iter().all(|unit| unit.to_bits() == 0);

        let heads = design.heads.iter().zip(replay.outcomes);
        for (index, ((head, outcome), weights)) in
            heads.zip(rows_mut(self.output, width)).enumerate()
        {
            if !outcome.is_kept() {
                continue;
            }
            let mut said = read_out(weights, x, units);
            if design.is_network_linked(head) {
                said = head.departure_at(said);
            }
            let error = clip(outcome.value - said, LARGEST_ERROR);
            let mut rate = step_size / output_norm;
            if !self.hidden.is_empty() {
                let through = weights.get(count..).unwrap_or_default();
                rate = step_size / (output_norm + norm * ordered_dot(through, through));
                for (row, &x) in rows_mut(self.hidden, units.len()).zip(x) {
                    let step = flush(rate * error * x);
                    for ((weight, through), unit) in row.iter_mut().zip(through).zip(&*units) {
                        let helps = through.is_sign_negative() == error.is_sign_negative();
                        if unit.to_bits() != 0 || (all_off && helps) {
                            *weight += step * through;
                        }
                    }
                }
            }
            add_features(weights, x, units, flush(rate * error));

            if L::STAGES.has(Stages::OFF_POLICY) && !self.correction.is_empty() {
                let correction = run_mut(self.correction, index, width);
                let expected = clip(read_out(correction, x, units), LARGEST_ERROR);
                let bootstrap = at(replay.discounts, head.horizon.into()) * transition.ratio;
                if transition.linked {
                    add_scaled(weights, replay.next, flush(-rate * bootstrap * expected));
                }
                for weight in &mut *correction {
                    *weight = flush((1.0 - rate) * *weight);
                }
                add_features(correction, x, units, flush(rate * (error - expected)));
            }
        }
    }
}
