//! Step sizes over time.

use crate::codec::record;
use crate::error::{check_discount, is_magnitude};
use crate::{Error, Setting, kernel};

/// The step size as a function of the number of steps taken, t.
///
/// ```
/// let schedule = tinytd::Schedule::harmonic(0.5, 1000.0);
/// assert_eq!(schedule.step_size(1000), 0.25);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Schedule {
    decay: Decay,
    initial: f32,
    /// The time scale of the decay, in periods.
    span: f32,
    /// Steps for which a linearly decaying size holds.
    period: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
enum Decay {
    None,
    Harmonic,
    SquareRoot,
    Linear,
}

record!(Schedule {
    decay,
    initial,
    span,
    period
});
record!(
    enum Decay {
        None = 0,
        Harmonic = 1,
        SquareRoot = 2,
        Linear = 3,
    }
);

impl Schedule {
    /// The same size at every step.
    pub const fn constant(size: f32) -> Self {
        Self {
            decay: Decay::None,
            initial: size,
            span: 0.0,
            period: 0,
        }
    }

    /// `initial / (1 + t / delay)`.
    pub const fn harmonic(initial: f32, delay: f32) -> Self {
        Self {
            decay: Decay::Harmonic,
            initial,
            span: delay,
            period: 1,
        }
    }

    /// `initial / √(1 + t / delay)`.
    pub const fn square_root(initial: f32, delay: f32) -> Self {
        Self {
            decay: Decay::SquareRoot,
            initial,
            span: delay,
            period: 1,
        }
    }

    /// Falls from `initial` to zero in `epochs` equal stairs of `epoch_steps` steps each.
    pub const fn linear(initial: f32, epochs: u32, epoch_steps: u32) -> Self {
        Self {
            decay: Decay::Linear,
            initial,
            span: epochs as f32,
            period: epoch_steps,
        }
    }

    /// The step of Ke, Wen and Zhang's theorems, 1 / (2 · `gap` · λ₀ · (t + 1)).
    ///
    /// `gap` is 1 − γ for TD, and their ν for Q-learning and minimax Q. λ₀ is the smallest
    /// non-zero eigenvalue of E[∇f ∇fᵀ] at the initial weights, which `tinytd spectrum` gives.
    /// The first steps are huge, so it needs a ball.
    pub fn td_theorem(gap: f32, smallest_eigenvalue: f32) -> Result<Self, Error> {
        Setting::StepSize.require(gap > 0.0 && smallest_eigenvalue > 0.0)?;
        Self::harmonic(0.5 / (gap * smallest_eigenvalue), 1.0).checked()
    }

    /// The largest step that Wai, Yang, Wang and Hong's theorem allows for GTD from samples:
    /// min(1, υ) / (12 (max(1, υ)² + (1 + γ)²) √(t + 1)). It needs υ > 0.
    pub fn gtd_theorem(discount: f32, regulariser: f32) -> Result<Self, Error> {
        Ok(Self::square_root(
            gtd_limit(discount, regulariser)? / 12.0,
            1.0,
        ))
    }

    /// The same for GTD's population form, with 8 in place of 12 and no decay.
    pub fn gtd_population_theorem(discount: f32, regulariser: f32) -> Result<Self, Error> {
        Ok(Self::constant(gtd_limit(discount, regulariser)? / 8.0))
    }

    /// The size of the step that follows `steps` earlier ones.
    #[inline]
    pub fn step_size(&self, steps: u64) -> f32 {
        match self.decay {
            Decay::None => self.initial,
            Decay::Harmonic => self.initial / (1.0 + steps as f32 / self.span),
            Decay::SquareRoot => self.initial / kernel::sqrt(1.0 + steps as f32 / self.span),
            Decay::Linear => {
                let epoch = steps.checked_div(self.period.into()).unwrap_or(0);
                self.initial * (1.0 - epoch as f32 / self.span).max(0.0)
            }
        }
    }

    pub(crate) fn checked(self) -> Result<Self, Error> {
        let decays = self.span > 0.0 && self.period > 0;
        Setting::StepSize
            .require(is_magnitude(self.initial) && (self.decay == Decay::None || decays))?;
        Ok(self)
    }
}

fn gtd_limit(discount: f32, regulariser: f32) -> Result<f32, Error> {
    check_discount(discount)?;
    Setting::Regulariser.require(regulariser > 0.0 && regulariser.is_finite())?;
    let (upsilon, reach) = (regulariser.max(1.0), 1.0 + discount);
    Ok(regulariser.min(1.0) / (upsilon * upsilon + reach * reach))
}
