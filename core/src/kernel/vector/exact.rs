//! The exact activations with no branch or call, so that loops over them vectorise.
//!
//! Each takes the steps of libm's function, which are those of FreeBSD's. Where that branches, this
//! works out every side and picks one. A test compares the bits for all 2³² inputs.

use core::f32::consts::LOG2_E;

use crate::Activation;
use crate::activation::ROUNDER;

/// ½ ln 2 and 1½ ln 2, between which one ln 2 is taken off an argument.
const HALF_LN_2: f32 = f32::from_bits(0x3EB1_7218);
const ONE_AND_HALF_LN_2: f32 = f32::from_bits(0x3F85_1592);

/// σ(z) of an activation that keeps its output for the slope.
#[inline(always)]
pub(super) fn output(activation: Activation, z: f32) -> f32 {
    match activation {
        Activation::Elu => pick(z > 0.0, z, exp(z) - 1.0),
        Activation::Sigmoid => 1.0 / (1.0 + exp(-z)),
        Activation::Tanh => tanh(z),
        _ => activation.apply(z).0,
    }
}

#[inline(always)]
fn pick(condition: bool, then: f32, otherwise: f32) -> f32 {
    core::hint::select_unpredictable(condition, then, otherwise)
}

/// The k nearest to x / ln 2. `is_one` says that it is ±1 unless it is 0.
#[inline(always)]
fn doublings(x: f32, is_one: bool) -> f32 {
    let above = LOG2_E * x.abs() + 0.5;
    let nearest = (above + ROUNDER) - ROUNDER;
    let whole = pick(nearest > above, nearest - 1.0, nearest);
    pick(x.abs() > HALF_LN_2, pick(is_one, 1.0, whole), 0.0).copysign(x)
}

/// 2ᵏ for a whole k from −126 to 127.
#[inline(always)]
fn power(k: f32) -> f32 {
    f32::from_bits((k + (ROUNDER + 127.0)).to_bits() << 23)
}

#[inline(always)]
fn exp(x: f32) -> f32 {
    const LN_2: [f32; 2] = [f32::from_bits(0x3F31_7200), f32::from_bits(0x35BF_BE8E)];
    const P: [f32; 2] = [0.166_666_25, -0.002_766_733_3];
    /// Up to this, 2⁻¹³, the result is 1 + x.
    const SMALL: f32 = f32::from_bits(0x3900_0000);

    // Beyond these the result is zero or infinite.
    let x = x.clamp(-104.0, 89.0);
    let k = doublings(x, x.abs() <= ONE_AND_HALF_LN_2);
    let (high, low) = (x - k * LN_2[0], k * LN_2[1]);
    let r = high - low;
    let c = r - r * r * (P[0] + r * r * P[1]);
    let y = 1.0 + (r * c / (2.0 - c) - low + high);
    // Two factors, since 2ᵏ may be out of range. The first leaves no rounding.
    let first = k.clamp(-64.0, 64.0);
    pick(
        x.abs() <= SMALL,
        1.0 + x,
        y * power(first) * power(k - first),
    )
}

/// eˣ − 1, for x from −0.52 to 0 and from 0.51 to 20.
#[inline(always)]
fn exp_less_one(x: f32) -> f32 {
    const LN_2: [f32; 2] = [f32::from_bits(0x3F31_7180), f32::from_bits(0x3717_F7D1)];
    const Q: [f32; 2] = [-0.033_333_212, 0.001_580_717];

    let k = doublings(x, x.abs() < ONE_AND_HALF_LN_2);
    let (high, low) = (x - k * LN_2[0], k * LN_2[1]);
    let r = high - low;
    let lost = (high - r) - low;
    let half_square = r * (0.5 * r);
    let series = 1.0 + half_square * (Q[0] + half_square * Q[1]);
    let t = 3.0 - series * (0.5 * r);
    let e = half_square * ((series - t) / (6.0 - r * t));
    // With k = 0 nothing is lost, and this is r·e − r²/2.
    let e = r * (e - lost) - lost - half_square;

    let (up, down) = (power(k), power(-k));
    let far = pick(k < 23.0, r - e + (1.0 - down), r - (e + down) + 1.0);
    // Scaling by 2ᵏ is exact, so the form for k from 2 to 22 serves −1, 0 and 1 too.
    far * up
}

#[inline(always)]
fn tanh(z: f32) -> f32 {
    /// ½ ln (5/3) and ½ ln 3, where the form changes so as to keep its digits.
    const EDGES: [f32; 2] = [f32::from_bits(0x3E82_C578), f32::from_bits(0x3F0C_9F54)];

    // From here on the result is 1.
    let size = pick(z.abs() > 10.0, 10.0, z.abs());
    let t = exp_less_one(pick(size > EDGES[0], 2.0, -2.0) * size);
    let is_large = size > EDGES[1];
    let ratio = pick(is_large, 2.0, t) / (t + 2.0);
    pick(is_large, 1.0 - ratio, ratio).copysign(z)
}

#[cfg(test)]
mod tests {
    use crate::Activation;
    use crate::kernel::{activate, tests::is_same};

    const BATCH: usize = 1024;

    /// Compares a batch of neighbouring numbers from each of the `starts`, in the widest vectors.
    fn compare(starts: impl Iterator<Item = u32>) {
        for start in starts {
            let inputs: [f32; BATCH] =
                core::array::from_fn(|index| f32::from_bits(start.wrapping_add(index as u32)));
            for activation in [Activation::Elu, Activation::Sigmoid, Activation::Tanh] {
                let mut kept = inputs;
                activate(activation, &mut kept, &mut [0.0; BATCH], 1.0);
                for (z, found) in inputs.into_iter().zip(kept) {
                    let expected = activation.apply(z).1;
                    assert!(
                        is_same(found, expected),
                        "{activation:?} at {z:e}: {found:e}"
                    );
                }
            }
        }
    }

    #[test]
    fn exact_activations_have_the_bits_of_libm() {
        let edges = [
            0.0, 0.173_287, 0.255_413, 0.346_574, 0.519_86, 0.549_306, 1.039_721,
        ];
        let ends = [7.798, 10.0, 87.336_55, 88.722_84, 103.972_08, f32::INFINITY];
        let places = edges.into_iter().chain(ends).flat_map(|edge| [edge, -edge]);
        compare(places.map(|z: f32| z.to_bits().wrapping_sub(BATCH as u32 / 2)));
        compare((0..=u32::MAX).step_by(1_000_003));
    }

    #[test]
    #[ignore = "takes minutes"]
    fn long_exact_activations_have_the_bits_of_libm_for_every_input() {
        compare((0..=u32::MAX).step_by(BATCH));
    }
}
