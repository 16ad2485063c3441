//! The few functions that the stages need, from +, −, × and ÷ alone, so that plain C can give the
//! same bits with no maths library.

/// Smaller numbers are flushed to zero: 2⁻³⁰. Products of three others are still normal, so the
/// bits are the same on chips that flush subnormal numbers.
const TINY: u32 = (127 - 30) << 23;

/// `value`, or zero if it is tiny.
#[inline]
pub(crate) fn flush(value: f32) -> f32 {
    if magnitude(value) < TINY { 0.0 } else { value }
}

/// A number in a reading's own units, or zero if it is too small to be a spread.
#[inline]
pub(super) fn significant(value: f32) -> f32 {
    /// A reading with less spread than this does not vary.
    const LEAST_SPREAD: f32 = 1e-16;
    if exceeds(value, LEAST_SPREAD) {
        value
    } else {
        0.0
    }
}

/// `value`, or zero if it is negative or tiny.
#[inline]
pub(super) fn rectify(value: f32) -> f32 {
    if value.to_bits().cast_signed() < TINY.cast_signed() {
        0.0
    } else {
        value
    }
}

/// `value` within ±`limit`, or zero if it is tiny. NaN gives one of the limits.
#[inline]
pub(super) fn clip(value: f32, limit: f32) -> f32 {
    // One comparison lets the usual values through. No limit is tiny.
    if magnitude(value).wrapping_sub(TINY) <= limit.to_bits() - TINY {
        value
    } else if exceeds(value, limit) {
        if value < 0.0 { -limit } else { limit }
    } else {
        0.0
    }
}

/// Whether `value` is NaN or larger in size than `limit`. Comparing integers is far quicker on a
/// chip with no FPU.
#[inline]
pub(super) fn exceeds(value: f32, limit: f32) -> bool {
    magnitude(value) > limit.to_bits()
}

#[inline]
fn magnitude(value: f32) -> u32 {
    value.to_bits() & 0x7FFF_FFFF
}

/// The lesser. Unlike `f32::min`, it says which zero it gives.
#[inline]
pub(super) fn least(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}

/// The greater.
#[inline]
pub(super) fn greatest(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

/// `value` from `low` to `high`.
#[inline]
pub(super) fn within(value: f32, low: f32, high: f32) -> f32 {
    least(greatest(value, low), high)
}

/// Moves a mean by the share `rate` toward `value`.
#[inline]
pub(super) fn approach(mean: &mut f32, value: f32, rate: f32) {
    *mean = flush(*mean + rate * (value - *mean));
}

/// exp(−`time`) for a `time` that is not negative, to within 3e-7.
pub(super) fn decay(mut time: f32) -> f32 {
    if exceeds(time, 20.0) {
        return 0.0;
    }
    let mut halvings = 0;
    while exceeds(time, 0.125) {
        time *= 0.5;
        halvings += 1;
    }
    // Working with 1 − exp(−t) keeps the digits of a short time.
    let tail = 1.0 / 6.0 - time * (1.0 / 24.0 - time * (1.0 / 120.0));
    let mut lost = time * (1.0 - time * (0.5 - time * tail));
    for _ in 0..halvings {
        lost *= 2.0 - lost;
    }
    1.0 - lost
}

/// ln `value`, to within 1e-3, for a positive normal number.
pub(super) fn logarithm(value: f32) -> f32 {
    let exponent = (value.to_bits() >> 23) as i32 - 127;
    let x = f32::from_bits(value.to_bits() & 0x7F_FFFF | 0x3F80_0000) - 1.0;
    core::f32::consts::LN_2 * exponent as f32 + x * (0.986_2 - x * (0.403_5 - x * 0.110_4))
}

/// `turns` less the nearest whole number.
#[inline]
pub(super) fn fraction(turns: f32) -> f32 {
    // Adding this leaves no bits below the point.
    const ROUNDER: f32 = 12_582_912.0;
    let turns = clip(turns, 4_194_304.0);
    turns - ((turns + ROUNDER) - ROUNDER)
}

/// sin(2π `turns`), to within 2e-4.
pub(super) fn sine(turns: f32) -> f32 {
    let turns = fraction(turns);
    let x = least(turns.abs(), 0.5 - turns.abs());
    let square = x * x;
    let size = x * (6.281_28 - square * (41.095_24 - square * 73.585_5));
    if turns < 0.0 { -size } else { size }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_functions_keep_their_error_bounds() {
        for step in 0..50_000 {
            let x = step as f32 / 2000.0;
            assert!(
                (f64::from(decay(x)) - libm::exp(-f64::from(x))).abs() < 3e-7,
                "{x}"
            );
            let positive = 1e-3 + x * x;
            let error = f64::from(logarithm(positive)) - libm::log(positive.into());
            assert!(error.abs() < 1e-3, "{x}");
            let exact = libm::sin(core::f64::consts::TAU * f64::from(x - 12.0));
            assert!((f64::from(sine(x - 12.0)) - exact).abs() < 2e-4, "{x}");
        }
    }
}
