//! Compares the tuned kernels with the portable ones, bit for bit.
//!
//! It needs no heap, because `boards/bench/tests/kernels.rs` runs it on the Cortex-M4F too.

use heapless::Vec;
use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

use super::{Signs, portable, tuned};
use crate::Activation;

const WIDTHS: [usize; 13] = [1, 7, 8, 16, 20, 24, 32, 48, 50, 64, 96, 128, 320];
const INPUTS: [usize; 10] = [1, 2, 3, 5, 16, 31, 32, 33, 76, 200];
/// The share of inputs that are zero, in sixteenths.
const ZEROS: [u32; 4] = [0, 1, 8, 15];

type Vector = Vec<f32, 320>;
const MOST_WEIGHTS: usize = 10_240;
type Matrix = Vec<f32, MOST_WEIGHTS>;

fn draw<const N: usize>(rng: &mut impl Rng, length: usize, zeros: u32) -> Vec<f32, N> {
    let value = |_| match rng.next_u32() {
        bits if bits % 16 < zeros => 0.0,
        bits => bits.cast_signed() as f32 / 1e9,
    };
    (0..length).map(value).collect()
}

/// Runs the statement on a copy of `$values` with each module as `$kernels`. The copies and the
/// results must agree in all but the sign of a zero.
macro_rules! assert_same {
    ($kernels:ident, $($values:ident),* => $statement:expr) => {
        alone(|| {
            let expected = assert_same!(@ portable, $kernels, [$($values),*], $statement);
            let found = assert_same!(@ tuned, $kernels, [$($values),*], $statement);
            assert_eq!(found, expected, "{}", stringify!($statement));
        })
    };
    (@ $module:ident, $kernels:ident, [$($values:ident),*], $statement:expr) => {{
        use $module as $kernels;
        $(let mut $values = $values.clone();)*
        let result = {
            $(let $values = &mut $values[..];)*
            $statement
        };
        (result, $($values),*)
    }};
}

/// Keeps the copies of one comparison on the stack at a time.
#[inline(never)]
fn alone(comparison: impl FnOnce()) {
    comparison();
}

fn compare(inputs: usize, width: usize, zeros: u32, rng: &mut impl Rng) {
    let [matrix, other]: [Matrix; 2] = [(); 2].map(|()| draw(rng, inputs * width, 0));
    let [x, y]: [Vector; 2] = [zeros; 2].map(|zeros| draw(rng, inputs, zeros));
    let [sums, next, gates]: [Vector; 3] = [0, 0, 8].map(|zeros| draw(rng, width, zeros));
    let signs = Signs {
        positive: rng.next_u32() as usize % (width + 1),
        scale: 0.3,
    };

    assert_same!(k, sums => k::multiply(&matrix, &x, sums));
    let (mut pair, mut apart) = ([sums.clone(), next.clone()], [sums.clone(), next.clone()]);
    tuned::multiply_pair(&matrix, [&x, &y], pair.each_mut().map(|sums| &mut sums[..]));
    portable::multiply(&matrix, &x, &mut apart[0]);
    portable::multiply(&matrix, &y, &mut apart[1]);
    assert_eq!(pair, apart);

    assert_same!(k, matrix => k::add_outer(matrix, &x, &gates, 0.7));
    assert_same!(k, matrix => k::add_gated(matrix, &x, &gates, signs, 0.7));
    assert_same!(k, matrix => k::decay_add_outer(matrix, 0.9, &x, &gates, 0.7));
    assert_same!(k, matrix => k::copy(matrix, &other));
    assert_same!(k, matrix => k::add_scaled(matrix, &other, 0.7));
    assert_same!(k, matrix => k::shrink_toward(matrix, &other, 0.7));
    assert_same!(k, matrix => k::approach(matrix, &other, 0.7));
    assert_same!(k, => k::dot(&matrix, &other));
    assert_same!(k, => k::squared_distance(&matrix, &other));
    for &activation in Activation::ALL {
        assert_same!(k, sums, next => k::activate(activation, sums, next, 0.3));
        assert_same!(k, sums => k::read_out(activation, sums, signs));
        assert_same!(k, sums => k::last_signal(activation, sums, signs));
        assert_same!(k, x => k::earlier_signal(activation, &matrix, &sums, x, 0.3));
    }

    // Large enough for a sum of them to overflow.
    let mut spoiled: Vector = x.iter().map(|x| x.abs() * 1e38).collect();
    assert!(tuned::all_finite(&spoiled));
    let place = rng.next_u32() as usize % inputs;
    for (value, finite) in [
        (f32::NAN, false),
        (f32::NEG_INFINITY, false),
        (f32::MIN, true),
    ] {
        spoiled[place] = value;
        assert_eq!(tuned::all_finite(&spoiled), finite);
    }
}

pub(crate) fn compare_every_shape() {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
    for width in WIDTHS {
        for inputs in INPUTS
            .into_iter()
            .filter(|inputs| inputs * width <= MOST_WEIGHTS)
        {
            ZEROS
                .iter()
                .for_each(|&zeros| compare(inputs, width, zeros, &mut rng));
        }
    }
}

#[test]
fn tuned_kernels_give_the_portable_bits() {
    #[cfg(target_arch = "x86_64")]
    for set in super::InstructionSet::ALL {
        if set.select() {
            compare_every_shape();
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    compare_every_shape();
}

#[test]
fn a_gated_update_is_the_outer_product_with_the_relu_signal() {
    let mut rng = crate::rng(2);
    let (x, mut gates): (Vector, Vector) = (draw(&mut rng, 9, 2), draw(&mut rng, 21, 0));
    let mut gated: Vector = draw(&mut rng, 9 * 21, 0);
    let mut plain = gated.clone();
    let signs = Signs {
        positive: 8,
        scale: 0.3,
    };
    portable::read_out(Activation::Relu, &mut gates, signs);
    portable::add_gated(&mut gated, &x, &gates, signs, 0.7);
    portable::last_signal(Activation::Relu, &mut gates, signs);
    portable::add_outer(&mut plain, &x, &gates, 0.7);
    assert_eq!(gated, plain);
}
