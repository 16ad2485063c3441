//! Normalised TD: a step size that depends on no unit and cannot overshoot.

use crate::codec::record;

/// Once the mean has this many terms, it forgets the oldest.
const MEMORY: u32 = 1000;

/// Tracks the curvature: how far f(x) moves for a unit step along the update's direction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Normaliser {
    mean_curvature: f32,
    terms: u32,
    /// How much of the trace outlasts the step to the next transition, γλ min(1, ρ).
    pub trace_kept: f32,
    /// The sum of the weights with which gradients stand in the trace.
    trace_mass: f32,
    /// The sum of their squared norms, so weighted.
    trace_energy: f32,
}

record!(Normaliser {
    mean_curvature,
    terms,
    trace_kept,
    trace_mass,
    trace_energy
});

/// The multipliers of one update.
pub(super) struct StepSizes {
    /// η = α / mean curvature, before the cap.
    plain: f32,
    /// The multiplier that would remove all of the error.
    cap: f32,
}

impl Normaliser {
    pub const ZERO: Self = Self {
        mean_curvature: 0.0,
        terms: 0,
        trace_kept: 0.0,
        trace_mass: 0.0,
        trace_energy: 0.0,
    };

    /// Takes in ‖∇f‖², and gives the step size at which a typical step removes the share `step_size`.
    #[inline]
    pub fn step_sizes(&mut self, squared_norm: f32, step_size: f32) -> StepSizes {
        self.trace_mass = self.trace_kept * self.trace_mass + 1.0;
        self.trace_energy = self.trace_kept * self.trace_energy + squared_norm;
        // An upper bound on ∇f · trace that needs no pass over the trace, since
        // a · b ≤ (‖a‖² + ‖b‖²) / 2. With no trace it is ‖∇f‖² itself.
        let curvature = 0.5 * (self.trace_mass * squared_norm + self.trace_energy);
        self.terms = self.terms.min(MEMORY - 1) + 1;
        self.mean_curvature += (curvature - self.mean_curvature) / self.terms as f32;
        // The floors keep a gradient of zero from dividing by zero.
        StepSizes {
            plain: step_size / (self.mean_curvature + 1e-12),
            cap: 1.0 / (curvature + 1e-12),
        }
    }
}

impl StepSizes {
    /// η ρ, capped so that the step cannot pass its target.
    #[inline]
    pub fn weighted(&self, ratio: f32) -> f32 {
        // `min` also discards the NaN of an infinite step size times a ratio of zero.
        (self.plain * ratio).min(self.cap)
    }
}
