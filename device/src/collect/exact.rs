//! Sums of floats with no rounding, which therefore do not depend on the order of their terms.
//!
//! The sum is one long integer, in units of the smallest `f64`. Each 64-bit limb holds a 32-bit digit
//! of it, so 2^31 terms can be added before a carry has to be made.

use core::ops::Range;

use crate::{Cells, Shared};

/// The digits that an `f64` can touch, and one for the last carry.
pub const LIMBS: usize = 67;
/// Where the infinities and NaN are noted, which have no digits.
pub const SPECIAL: usize = LIMBS;
const POSITIVE_INFINITY: u64 = 1;
const NEGATIVE_INFINITY: u64 = 2;
const DIGIT: f64 = (1u64 << 32) as f64;

#[inline]
pub fn add(limbs: Cells<u64>, term: f64) {
    if !term.is_finite() {
        // A NaN counts as both infinities, whose sum it is.
        let above = if term < 0.0 { 0 } else { POSITIVE_INFINITY };
        let below = if term > 0.0 { 0 } else { NEGATIVE_INFINITY };
        limbs.atomic(SPECIAL).or(above | below);
        return;
    }
    let (exponent, fraction) = (
        (term.abs().to_bits() >> 52) as usize,
        term.to_bits() % (1 << 52),
    );
    let (significand, shift) = match exponent {
        0 => (fraction, 0),
        _ => (fraction | 1 << 52, exponent - 1),
    };
    let digits = u128::from(significand) << (shift % 32);
    for i in 0..3 {
        let digit = u64::from((digits >> (32 * i)) as u32);
        if digit != 0 {
            limbs.atomic(shift / 32 + i).add(if term < 0.0 {
                digit.wrapping_neg()
            } else {
                digit
            });
        }
    }
}

/// The sum, within an ulp. All limbs outside `used` must be zero, and its last must be one for a carry.
#[inline]
pub fn total(limbs: Shared<u64>, used: Range<usize>) -> f64 {
    match limbs.get(SPECIAL) {
        0 => {}
        POSITIVE_INFINITY => return f64::INFINITY,
        NEGATIVE_INFINITY => return f64::NEG_INFINITY,
        _ => return f64::NAN,
    }
    let carry_out = used
        .clone()
        .fold(0, |carry, i| (carry + limbs.get(i) as i64) >> 32);
    let sign = if carry_out < 0 { -1 } else { 1 };
    let (mut carry, mut magnitude) = (0, 0.0);
    let mut unit = (0..used.start).fold(f64::from_bits(1), |unit, _| unit * DIGIT);
    for i in used {
        carry += sign * limbs.get(i) as i64;
        // The last units are infinite, and nothing times infinity is NaN.
        if carry as u32 != 0 {
            magnitude += f64::from(carry as u32) * unit;
        }
        (carry, unit) = (carry >> 32, unit * DIGIT);
    }
    sign as f64 * magnitude
}
