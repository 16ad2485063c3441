//! Compares the tuned kernels with the portable ones, bit for bit.
//!
//! It needs no heap, because `boards/bench/tests/kernels.rs` runs it on the chips too.

use heapless::Vec;
use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

use super::{Signs, portable, triangle, tuned};
use crate::Activation;

const WIDTHS: [usize; 14] = [1, 7, 8, 11, 16, 20, 24, 32, 48, 50, 64, 96, 128, 320];
const INPUTS: [usize; 11] = [1, 2, 3, 4, 5, 16, 31, 32, 33, 76, 200];
/// The share of inputs that are zero, in sixteenths.
const ZEROS: [u32; 4] = [0, 1, 8, 15];

type Vector = Vec<f32, 320>;
/// Without an FPU the kernels have no tiles to fill, and are slow to emulate.
const HAS_FPU: bool = cfg!(any(target_abi = "eabihf", not(target_os = "none")));
const MOST_WEIGHTS: usize = if HAS_FPU { 10_240 } else { 100 };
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
    assert_same!(k, matrix => k::copy(matrix, &other));
    assert_same!(k, matrix => k::add_scaled(matrix, &other, 0.7));
    assert_same!(k, matrix => k::shrink_toward(matrix, &other, 0.7));
    assert_same!(k, matrix => k::approach(matrix, &other, 0.7));
    assert_same!(k, => k::dot(&matrix, &other));
    assert_same!(k, => k::squared_distance(&matrix, &other));
    assert_same!(k, => k::ordered_dot(&matrix, &other));
    // Some of these are far enough out for the fast activations to clamp them.
    let wide: Vector = sums.iter().map(|sum| 5.0 * sum * sum * sum).collect();
    for &activation in Activation::ALL {
        assert_same!(k, wide, next => k::activate(activation, wide, next, 0.3));
        assert_same!(k, wide => k::read_out(activation, wide, signs));
        assert_same!(k, sums, next => k::activate(activation, sums, next, 0.3));
        assert_same!(k, sums => k::read_out(activation, sums, signs));
        let value = super::read_value(activation, &mut sums.clone(), signs);
        assert_eq!(
            value,
            portable::read_out(activation, &mut sums.clone(), signs)
        );
        let (mut found, mut expected) =
            ([wide.clone(), sums.clone()], [wide.clone(), sums.clone()]);
        if let Some(values) = super::read_pair(
            activation,
            found.each_mut().map(|sums| &mut sums[..]),
            signs,
        ) {
            let read = |sums: &mut Vector| portable::read_out(activation, sums, signs);
            assert_eq!(values, expected.each_mut().map(read));
            assert_same_bits(&found[0], &expected[0]);
            assert_same_bits(&found[1], &expected[1]);
        }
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

/// Whether the bits are the same, or both are NaN.
pub(super) fn is_same(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

#[track_caller]
fn assert_same_bits(found: &[f32], expected: &[f32]) {
    let same = found.iter().zip(expected).all(|(&a, &b)| is_same(a, b));
    assert!(same, "{found:?} is not {expected:?}");
}

/// Least squares has a twin in C, so here even the signs of zeros must agree.
fn compare_triangle(size: usize, zeros: u32, rng: &mut impl Rng) {
    let mut factor: Vec<f32, 820> = (0..size * (size + 1) / 2).map(|_| 0.0).collect();
    for index in 0..size {
        triangle::column(&mut factor, size, index)[0] = 1.0;
    }
    let mut expected = factor.clone();
    for _ in 0..4 {
        let mut x: Vector = draw(rng, size, zeros);
        // The first column is just taken, or just passed over.
        x[0] = -f32::from_bits(triangle::NEGLIGIBLE - rng.next_u32() % 2);
        tuned::add_row(&mut factor, 0.99, &mut x.clone(), 0.7);
        portable::add_row(&mut expected, 0.99, &mut x.clone(), 0.7);
        assert_same_bits(&factor, &expected);
        let mut y = x.clone();
        tuned::solve(&factor, &mut x);
        portable::solve(&factor, &mut y);
        assert_same_bits(&x, &y);
    }
}

/// A number that is apt to be hard to round: few bits set or few clear, and any kind of exponent.
fn awkward(rng: &mut impl Rng) -> f32 {
    const EXPONENTS: [u32; 8] = [0, 30, 63, 125, 127, 188, 222, 252];
    let [a, b, c, choice] = [(); 4].map(|()| rng.next_u32());
    let fraction = match choice % 5 {
        0 => a,
        1 => a & b & c,
        2 => a | b | c,
        3 => a << (b % 24),
        _ => (1_u32 << (a % 24)).wrapping_sub(b % 2),
    };
    let exponent = match choice >> 8 & 3 {
        0 => choice >> 16 & 0xFF,
        1 => EXPONENTS[(choice >> 16) as usize % 8] + (choice >> 24) % 4,
        _ => 114 + (choice >> 16) % 28,
    };
    f32::from_bits(choice & 1 << 31 | exponent << 23 | fraction & 0x7F_FFFF)
}

/// Single operations, against the processor's own or else the compiler's.
fn compare_rounding(turns: u32, rng: &mut impl Rng) {
    for _ in 0..turns {
        let [a, b, c] = [(); 3].map(|()| awkward(rng));
        // This one all but cancels the product.
        let near =
            f32::from_bits((-a * b).to_bits() ^ (rng.next_u32() >> 8 >> (rng.next_u32() % 25)));
        let mut sums = [c, near];
        tuned::add_scaled(&mut sums, &[b, b], a);
        assert_same_bits(&sums, &[c + a * b, near + a * b]);
        assert_same_bits(
            &[tuned::ordered_dot(&[c, a], &[1.0, b])],
            &[0.0 + c + a * b],
        );
        // One column takes a quotient and a sum of its own, and so each routine for single numbers.
        let (mut found, mut expected) = ([[a], [b]], [[a], [b]]);
        tuned::solve(&[c], &mut found[0]);
        portable::solve(&[c], &mut expected[0]);
        tuned::add_row(&mut found[1], a, &mut [1.0], c);
        portable::add_row(&mut expected[1], a, &mut [1.0], c);
        assert_same_bits(found.as_flattened(), expected.as_flattened());
        let mut value = [a];
        tuned::shrink_toward(&mut value, &[b], 1.0);
        assert_same_bits(&value, &[b + (a - b)]);
    }
}

/// Sums at and about the fast activations' clamps, and past all of them.
fn compare_extremes() {
    let edges = [21.8, 22.0, 22.18, 22.3, 22.4, 43.9, 44.3, 44.4, 44.7, 44.8];
    for size in edges
        .into_iter()
        .chain([0.0, 1e-40, 3e6, 1e30, f32::INFINITY, f32::NAN])
    {
        for (&activation, z) in Activation::ALL
            .iter()
            .flat_map(|any| [(any, size), (any, -size)])
        {
            let mut sums = [0.5; 16];
            sums[3] = z;
            let (mut expected, mut outputs) = (sums, [[0.0; 16]; 2]);
            tuned::activate(activation, &mut sums, &mut outputs[0], 0.3);
            portable::activate(activation, &mut expected, &mut outputs[1], 0.3);
            assert_same_bits(&sums, &expected);
            assert_same_bits(&outputs[0], &outputs[1]);
        }
    }
}

pub(crate) fn compare_every_shape() {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
    compare_rounding(if HAS_FPU { 20_000 } else { 500_000 }, &mut rng);
    compare_extremes();
    for size in 1..=40 {
        for zeros in ZEROS {
            compare_triangle(size, zeros, &mut rng);
        }
    }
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
