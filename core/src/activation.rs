//! The units' nonlinearity and its slope.

use core::f32::consts::FRAC_1_SQRT_2;

/// The nonlinearity of every hidden unit (σ).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Activation {
    /// max(z, 0): the cheapest by far.
    Relu,
    /// z above zero and eᶻ − 1 below.
    Elu,
    /// z Φ(z), in its exact form.
    Gelu,
    /// 1 / (1 + e⁻ᶻ).
    Sigmoid,
    /// The hyperbolic tangent.
    Tanh,
    /// ln(1 + eᶻ).
    Softplus,
}

/// The standard normal density at zero.
const NORMAL_PEAK: f32 = 0.398_942_3;

impl Activation {
    /// Every activation.
    pub const ALL: &'static [Self] = &[
        Self::Relu,
        Self::Elu,
        Self::Gelu,
        Self::Sigmoid,
        Self::Tanh,
        Self::Softplus,
    ];

    /// The name that the command line knows it by.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Relu => "relu",
            Self::Elu => "elu",
            Self::Gelu => "gelu",
            Self::Sigmoid => "sigmoid",
            Self::Tanh => "tanh",
            Self::Softplus => "softplus",
        }
    }

    /// σ(z), and the one number that [`slope`](Self::slope) needs: the output where the slope
    /// follows cheaply from it, else `z`.
    #[inline(always)]
    pub(crate) fn apply(self, z: f32) -> (f32, f32) {
        let twice = |output| (output, output);
        match self {
            Self::Relu => (if z > 0.0 { z } else { 0.0 }, z),
            Self::Elu => twice(if z > 0.0 { z } else { libm::expf(z) - 1.0 }),
            Self::Gelu => (z * normal_cdf(z), z),
            Self::Sigmoid => twice(sigmoid(z)),
            Self::Tanh => twice(libm::tanhf(z)),
            Self::Softplus => (z.max(0.0) + libm::log1pf(libm::expf(-z.abs())), z),
        }
    }

    /// σ′(z), from the number that [`apply`](Self::apply) kept.
    #[inline(always)]
    pub(crate) fn slope(self, kept: f32) -> f32 {
        match self {
            Self::Relu => f32::from(kept > 0.0),
            Self::Elu => {
                if kept > 0.0 {
                    1.0
                } else {
                    kept + 1.0
                }
            }
            Self::Gelu => normal_cdf(kept) + kept * NORMAL_PEAK * libm::expf(-0.5 * kept * kept),
            Self::Sigmoid => kept * (1.0 - kept),
            Self::Tanh => 1.0 - kept * kept,
            Self::Softplus => sigmoid(kept),
        }
    }
}

fn sigmoid(z: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-z))
}

fn normal_cdf(z: f32) -> f32 {
    0.5 * (1.0 + libm::erff(z * FRAC_1_SQRT_2))
}
