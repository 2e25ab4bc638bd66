//! Sums of floats with no rounding, which therefore do not depend on the order of their terms.
//!
//! The sum is one long integer, in units of the smallest `f64`. Each 64-bit limb holds a 32-bit digit
//! of it, so 2^31 terms can be added before a carry has to be made.

use crate::{Cells, Shared};

pub const MOST_TERMS: usize = 1 << 31;
/// The digits that an `f64` can touch, and one for the last carry.
const LIMBS: usize = 67;
/// The index of the word whose flags record infinities and NaNs, which have no digits.
const SPECIAL: usize = LIMBS;
/// The index of the word in which bit `i` is set if some term's digits start in limb `i`. A single thread computes the
/// total while the next kernel waits, so it saves time by visiting only the limbs in use.
const STARTS: usize = SPECIAL + 1;
/// The number of words in a sum. All zeros is the empty sum.
pub const WORDS: usize = STARTS + 1;
const POSITIVE_INFINITY: u64 = 1;
const NEGATIVE_INFINITY: u64 = 2;
const DIGIT: f64 = (1u64 << 32) as f64;

/// Splits the magnitude of a finite number into `(significand, shift)`, so that it is `significand << shift` times the
/// smallest `f64`.
#[inline]
pub fn split(number: f64) -> (u64, usize) {
    let fraction = number.to_bits() % (1 << 52);
    match (number.abs().to_bits() >> 52) as usize {
        0 => (fraction, 0),
        exponent => (fraction | 1 << 52, exponent - 1),
    }
}

/// The smallest `f64`, shifted by `bits`.
#[inline]
pub fn unit(bits: usize) -> f64 {
    f64::from_bits(match bits as u64 {
        bit @ ..52 => 1 << bit,
        bit => (bit - 51) << 52,
    })
}

#[inline]
pub fn add(limbs: Cells<u64>, term: impl Into<f64>) {
    let term: f64 = term.into();
    if !term.is_finite() {
        // A NaN counts as both infinities, whose sum it is.
        let above = if term < 0.0 { 0 } else { POSITIVE_INFINITY };
        let below = if term > 0.0 { 0 } else { NEGATIVE_INFINITY };
        limbs.atomic(SPECIAL).or(above | below);
        return;
    }
    let (significand, shift) = split(term);
    if significand != 0 {
        limbs.atomic(STARTS).or(1 << (shift / 32));
    }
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

/// The sum, within an ulp.
#[inline]
pub fn total(limbs: Shared<u64>) -> f64 {
    match limbs.get(SPECIAL) {
        0 => {}
        POSITIVE_INFINITY => return f64::INFINITY,
        NEGATIVE_INFINITY => return f64::NEG_INFINITY,
        _ => return f64::NAN,
    }
    let starts = limbs.get(STARTS);
    let used = starts.trailing_zeros() as usize..LIMBS - starts.leading_zeros() as usize;
    let carry_out = used
        .clone()
        .fold(0, |carry, i| (carry + limbs.get(i) as i64) >> 32);
    let sign = if carry_out < 0 { -1 } else { 1 };
    let (mut carry, mut magnitude) = (0, 0.0);
    let mut unit = unit(32 * used.start);
    for i in used {
        carry += sign * limbs.get(i) as i64;
        // Skip zero digits: the highest units overflow to infinity, and zero times infinity is NaN.
        if carry as u32 != 0 {
            magnitude += f64::from(carry as u32) * unit;
        }
        (carry, unit) = (carry >> 32, unit * DIGIT);
    }
    sign as f64 * magnitude
}
