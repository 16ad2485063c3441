//! The fast activations for a pair of layers.
//!
//! Their polynomial is one chain of operations that each wait for the last, and a processor looks
//! ahead over only two or three such chains. So eight registers take each step together.

use core::f32::consts::LOG2_E;

use super::lanes::{Block, Lanes};
use super::matrices::tiles_mut;
use crate::Activation;
use crate::activation::{EXP2, SIGMOID_RATE, TANH_RATE, split_power};
use crate::kernel::portable::{LANES, Signs};

/// A tile of each layer.
type Pair<const T: usize> = [[Block; T]; 2];

/// `read_out` of both layers, which are whole tiles.
#[inline(always)]
pub(super) fn read_pair<L: Lanes, const T: usize>(
    activation: Activation,
    [a, b]: [&mut [f32]; 2],
    signs: Signs,
) -> (f32, f32) {
    let (mut a_lanes, mut b_lanes) = (L::splat(0.0), L::splat(0.0));
    for (tile, (a, b)) in tiles_mut::<T>(a).iter_mut().zip(tiles_mut(b)).enumerate() {
        [*a, *b] = outputs(activation, [*a, *b]);
        for block in 0..T {
            let signs = L::signs(signs, tile * T + block);
            a_lanes = a_lanes.add(L::load(&a[block]).mul(signs));
            b_lanes = b_lanes.add(L::load(&b[block]).mul(signs));
        }
    }
    (signs.scale * a_lanes.total(), signs.scale * b_lanes.total())
}

#[inline(always)]
fn flat<const T: usize>(pair: &mut Pair<T>) -> &mut [f32] {
    pair.as_flattened_mut().as_flattened_mut()
}

/// [`Activation::apply`], a step at a time.
#[inline(always)]
fn outputs<const T: usize>(activation: Activation, mut sums: Pair<T>) -> Pair<T> {
    let rate = match activation {
        Activation::FastElu => LOG2_E,
        Activation::FastSigmoid => SIGMOID_RATE,
        _ => TANH_RATE,
    };
    let [mut wholes, mut fractions, mut series] = [[[[EXP2[4]; LANES]; T]; 2]; 3];
    let parts = flat(&mut wholes).iter_mut().zip(flat(&mut fractions));
    for ((whole, fraction), z) in parts.zip(flat(&mut sums)) {
        (*whole, *fraction) = split_power(rate * *z);
    }
    for coefficient in [EXP2[3], EXP2[2], EXP2[1], EXP2[0], 1.0] {
        for (sum, fraction) in flat(&mut series).iter_mut().zip(flat(&mut fractions)) {
            *sum = coefficient + *fraction * *sum;
        }
    }
    let factors = flat(&mut wholes).iter().zip(flat(&mut series));
    for ((whole, sum), z) in factors.zip(flat(&mut sums)) {
        let power = whole * *sum;
        *z = match activation {
            Activation::FastElu if *z > 0.0 => *z,
            Activation::FastElu => power - 1.0,
            Activation::FastSigmoid => 1.0 / (1.0 + power),
            _ => 1.0 - 2.0 / (1.0 + power),
        };
    }
    sums
}
