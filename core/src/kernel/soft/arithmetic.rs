//! IEEE 754 products and sums in integers, rounded to nearest with ties to even.
//!
//! The compiler's routines spend most of their time on special cases and, on a Cortex-M0, on a
//! 64-bit product. These take only numbers of middling size, which can neither overflow nor become
//! subnormal, and hand the rest to those routines. So the bits are the same for every input.

/// The bits of a fraction, and the leading one that they leave out.
const FRACTION: u32 = 23;
const LEADING: u32 = 1 << FRACTION;
const BIAS: u32 = 127;
/// Half of the last place, in the word of bits that follow it.
const HALF: u32 = 1 << 31;

#[inline(always)]
fn exponent(bits: u32) -> u32 {
    bits << 1 >> (FRACTION + 1)
}

#[inline(always)]
fn significand(bits: u32) -> u32 {
    bits & (LEADING - 1) | LEADING
}

/// Whether it lies from 2⁻⁶² to 2⁶³, so that the product of two such is normal.
#[inline(always)]
fn is_middling(bits: u32) -> bool {
    exponent(bits).wrapping_sub(BIAS - 62) < 125
}

/// A number that is unpacked once for many products.
#[derive(Clone, Copy)]
pub(super) struct Factor {
    /// The sign and the exponent, less what a product's significand will add to them.
    head: u32,
    significand: u32,
}

impl Factor {
    #[inline(always)]
    pub fn new(value: f32) -> Option<Self> {
        let bits = value.to_bits();
        is_middling(bits).then_some(Self {
            head: (bits >> FRACTION).wrapping_sub(BIAS + 1),
            significand: significand(bits),
        })
    }

    /// The product, unless `other` is not middling.
    #[inline(always)]
    pub fn times(self, other: f32) -> Option<f32> {
        let bits = other.to_bits();
        if !is_middling(bits) {
            return None;
        }
        let (a, b) = (significand(bits), self.significand);
        let mut head = self.head.wrapping_add(bits >> FRACTION);
        // The top 32 of the product's 48 bits, from multiplications that fit in a word.
        let mut top =
            (a >> 8) * (b >> 8) + (((a & 0xFF) * (b >> 8) + ((a * (b & 0xFF)) >> 8)) >> 8);
        if top >= HALF {
            (top, head) = (top >> 1, head.wrapping_add(1));
        }
        top += 1 << 6;
        if top << 25 == 0 {
            // It may be a tie, which the bits that were dropped decide.
            return None;
        }
        Some(f32::from_bits((head << FRACTION).wrapping_add(top >> 7)))
    }
}

/// `a + b`, unless the lesser counts and is near either end of the range.
#[inline(always)]
pub(super) fn sum(a: f32, b: f32) -> Option<f32> {
    let (mut large, mut small) = (a.to_bits(), b.to_bits());
    if large << 1 < small << 1 {
        (large, small) = (small, large);
    }
    let gap = exponent(large) - exponent(small);
    if gap > FRACTION + 2 {
        return Some(f32::from_bits(large));
    }
    if exponent(small).wrapping_sub(32) >= 192 {
        return None;
    }
    // The lesser goes straight into the bits of the greater, which is right unless the exponent
    // changes. `rest` holds what falls below the last place.
    let whole = significand(small) >> gap;
    let mut rest = significand(small) << 1 << (31 - gap);
    let mut bits;
    if (large ^ small) < HALF {
        bits = large + whole;
        if (bits ^ large) >= LEADING {
            rest = rest >> 1 | bits << 31;
            let power = ((large >> FRACTION) + 1) << FRACTION;
            bits = power + ((bits - power) >> 1);
        }
    } else {
        bits = large - whole - u32::from(rest != 0);
        rest = rest.wrapping_neg();
        if (bits ^ large) >= LEADING {
            let mut head = bits >> FRACTION;
            bits &= LEADING - 1;
            if bits | rest == 0 {
                return Some(0.0);
            }
            loop {
                (bits, rest, head) = (bits << 1 | rest >> 31, rest << 1, head - 1);
                if bits >= LEADING {
                    break;
                }
            }
            bits += head << FRACTION;
        }
    }
    // The last bit of `rest` is free, so an odd result can tip a tie.
    Some(f32::from_bits(bits + u32::from(rest | bits & 1 > HALF)))
}
