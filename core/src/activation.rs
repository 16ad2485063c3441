//! The units' nonlinearity and its slope.

use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// The nonlinearity of every hidden unit (σ).
///
/// The fast ones have absolute error bounds, which hold for every input. Their slopes are within
/// twice those.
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
    /// [`Elu`](Self::Elu) from a polynomial, to within 3e-7.
    FastElu,
    /// [`Sigmoid`](Self::Sigmoid) from a polynomial, to within 2e-7.
    FastSigmoid,
    /// [`Tanh`](Self::Tanh) from a polynomial, to within 3e-7.
    FastTanh,
    /// [`Gelu`](Self::Gelu) from polynomials, to within 5e-7.
    FastGelu,
    /// [`Softplus`](Self::Softplus) from polynomials, to within 6e-7.
    FastSoftplus,
}

/// The standard normal density at zero.
const NORMAL_PEAK: f32 = 0.398_942_3;
/// Adding 1.5 · 2²³ rounds to a whole number, which is left in the low bits of the sum.
pub(crate) const ROUNDER: f32 = 12_582_912.0;
/// (2ᶠ − 1) / f for |f| ≤ ½, fitted for the least largest relative error in 2ᶠ.
pub(crate) const EXP2: [f32; 5] = [
    LN_2,
    0.240_222_42,
    0.055_507_34,
    0.009_671_518,
    0.001_326_473_5,
];
/// What turn z into the powers of two that are e⁻ᶻ and e²ᶻ.
pub(crate) const SIGMOID_RATE: f32 = -LOG2_E;
pub(crate) const TANH_RATE: f32 = 2.0 * LOG2_E;

impl Activation {
    /// Every activation.
    pub const ALL: &'static [Self] = &[
        Self::Relu,
        Self::Elu,
        Self::Gelu,
        Self::Sigmoid,
        Self::Tanh,
        Self::Softplus,
        Self::FastElu,
        Self::FastSigmoid,
        Self::FastTanh,
        Self::FastGelu,
        Self::FastSoftplus,
    ];

    /// The same function from the four operations alone, so that plain C can give its bits.
    pub const fn fast(self) -> Self {
        match self {
            Self::Elu => Self::FastElu,
            Self::Gelu => Self::FastGelu,
            Self::Sigmoid => Self::FastSigmoid,
            Self::Tanh => Self::FastTanh,
            Self::Softplus => Self::FastSoftplus,
            _ => self,
        }
    }

    /// The name that the command line knows it by.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Relu => "relu",
            Self::Elu => "elu",
            Self::Gelu => "gelu",
            Self::Sigmoid => "sigmoid",
            Self::Tanh => "tanh",
            Self::Softplus => "softplus",
            Self::FastElu => "fast-elu",
            Self::FastSigmoid => "fast-sigmoid",
            Self::FastTanh => "fast-tanh",
            Self::FastGelu => "fast-gelu",
            Self::FastSoftplus => "fast-softplus",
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
            Self::FastElu => {
                let below = fast_exp2(LOG2_E * z) - 1.0;
                twice(if z > 0.0 { z } else { below })
            }
            Self::FastSigmoid => twice(fast_sigmoid(z)),
            Self::FastTanh => twice(1.0 - 2.0 / (1.0 + fast_exp2(TANH_RATE * z))),
            Self::FastGelu => (fast_gelu(z).0, z),
            Self::FastSoftplus => (fast_softplus(z), z),
        }
    }

    /// σ′(z), from the number that [`apply`](Self::apply) kept.
    #[inline(always)]
    pub(crate) fn slope(self, kept: f32) -> f32 {
        match self {
            Self::Relu => f32::from(kept > 0.0),
            Self::Elu | Self::FastElu => {
                if kept > 0.0 {
                    1.0
                } else {
                    kept + 1.0
                }
            }
            Self::Gelu => normal_cdf(kept) + kept * NORMAL_PEAK * libm::expf(-0.5 * kept * kept),
            Self::Sigmoid | Self::FastSigmoid => kept * (1.0 - kept),
            Self::Tanh | Self::FastTanh => 1.0 - kept * kept,
            Self::Softplus => sigmoid(kept),
            Self::FastGelu => fast_gelu(kept).1,
            Self::FastSoftplus => fast_sigmoid(kept),
        }
    }
}

fn sigmoid(z: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-z))
}

fn normal_cdf(z: f32) -> f32 {
    0.5 * (1.0 + libm::erff(z * FRAC_1_SQRT_2))
}

#[inline(always)]
fn fast_sigmoid(z: f32) -> f32 {
    1.0 / (1.0 + fast_exp2(SIGMOID_RATE * z))
}

/// GELU and its slope. The normal tail is formula 26.2.17 of Abramowitz and Stegun.
#[inline(never)]
fn fast_gelu(z: f32) -> (f32, f32) {
    // Further out the tail is lost in rounding.
    let size = if z.abs() > 8.0 { 8.0 } else { z.abs() };
    let density = NORMAL_PEAK * fast_exp2(0.5 * SIGMOID_RATE * (size * size));
    let t = 1.0 / (1.0 + 0.231_641_9 * size);
    let rest = 1.781_477_9 + t * (-1.821_256 + t * 1.330_274_5);
    let tail = density * (t * (0.319_381_53 + t * (-0.356_563_78 + t * rest)));
    let (loss, slope) = (size * tail, tail - size * density);
    if z > 0.0 {
        (z - loss, 1.0 - slope)
    } else {
        (-loss, slope)
    }
}

/// max(z, 0) + ln(1 + u) with u = e^−|z|, by the series of ln(1 + u) = 2 atanh(u / (2 + u)).
#[inline(never)]
fn fast_softplus(z: f32) -> f32 {
    let u = fast_exp2(SIGMOID_RATE * z.abs());
    let s = u / (2.0 + u);
    let square = s * s;
    let rest = 2.0 / 7.0 + square * (2.0 / 9.0 + square * (2.0 / 11.0 + square * (2.0 / 13.0)));
    let logarithm = s * (2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * rest)));
    if z > 0.0 { z + logarithm } else { logarithm }
}

/// 2ᵗ to a relative error of 2e-7, with no branch or table, so that loops over it vectorise.
/// It is exact at zero, and constant beyond ±64.
#[inline(always)]
fn fast_exp2(t: f32) -> f32 {
    const C: [f32; 5] = EXP2;
    let (whole_power, f) = split_power(t);
    whole_power * (1.0 + f * (C[0] + f * (C[1] + f * (C[2] + f * (C[3] + f * C[4])))))
}

/// 2ᵏ and t − k, for the whole k nearest to t.
#[inline(always)]
pub(crate) fn split_power(t: f32) -> (f32, f32) {
    let t = t.clamp(-64.0, 64.0);
    let rounded = t + ROUNDER;
    let f = t - (rounded - ROUNDER);
    (f32::from_bits(rounded.to_bits().wrapping_add(127) << 23), f)
}

#[cfg(test)]
mod tests {
    use super::Activation;

    /// Checks σ and σ′ against `f64` at one `f32` in 2003 of all, and at the extremes.
    fn assert_within(bound: f64, activation: Activation, exact: fn(f64) -> (f64, f64)) {
        let sizes = (0..f32::MAX.to_bits()).step_by(2003).map(f32::from_bits);
        for z in sizes.chain([f32::MAX]).flat_map(|size| [size, -size]) {
            let (output, kept) = activation.apply(z);
            let (exact_output, exact_slope) = exact(z.into());
            let error = (f64::from(output) - exact_output).abs();
            let slope_error = (f64::from(activation.slope(kept)) - exact_slope).abs();
            assert!(error <= bound, "{error} at {z}");
            assert!(
                slope_error <= 2.0 * bound,
                "{slope_error} in the slope at {z}"
            );
        }
        assert!(activation.apply(f32::NAN).0.is_nan());
    }

    #[test]
    fn fast_elu_keeps_its_bound() {
        assert_within(3e-7, Activation::FastElu, |z| {
            if z > 0.0 {
                (z, 1.0)
            } else {
                (libm::expm1(z), libm::exp(z))
            }
        });
    }

    #[test]
    fn fast_sigmoid_keeps_its_bound() {
        assert_within(2e-7, Activation::FastSigmoid, |z| {
            let output = 1.0 / (1.0 + libm::exp(-z));
            (output, output * (1.0 - output))
        });
    }

    #[test]
    fn fast_gelu_keeps_its_bound() {
        assert_within(5e-7, Activation::FastGelu, |z| {
            let below = 0.5 * libm::erfc(-z / core::f64::consts::SQRT_2);
            let density = libm::exp(-0.5 * z * z) / libm::sqrt(core::f64::consts::TAU);
            (z * below, below + z * density)
        });
    }

    #[test]
    fn fast_softplus_keeps_its_bound() {
        assert_within(6e-7, Activation::FastSoftplus, |z| {
            let output = z.max(0.0) + libm::log1p(libm::exp(-z.abs()));
            (output, 1.0 / (1.0 + libm::exp(-z)))
        });
    }

    #[test]
    fn fast_tanh_keeps_its_bound() {
        assert_within(3e-7, Activation::FastTanh, |z| {
            let output = libm::tanh(z);
            (output, 1.0 - output * output)
        });
    }
}
