//! Polynomials, exponents, and sums of two floats.

use super::hardware::{fma, rounded_product};
use super::{Real, Word, reciprocal};

/// The bits after the point.
pub const FRACTION_BITS: u32 = Real::MANTISSA_DIGITS - 1;
pub const BIAS: i32 = Real::MAX_EXP - 1;
/// Adding this rounds a small float to an integer, which is then in the low bits.
pub const ROUNDER: Real = (3u64 << (FRACTION_BITS - 1)) as Real;
/// So large that adding 1 does nothing, and so small that its square is finite.
pub const HUGE: Real = (1u64 << 60) as Real;

/// The exponent lies in the top 32 bits, and a GPU works on 32 at a time.
const LOW_BITS: u32 = Word::BITS - 32;
const TOP_FRACTION_BITS: u32 = FRACTION_BITS - LOW_BITS;

#[inline(always)]
fn top(x: Real) -> i32 {
    (x.to_bits() >> LOW_BITS) as i32
}

/// Evaluates a polynomial at `x`. The coefficients start with the constant term.
#[inline(always)]
pub fn polynomial<const N: usize>(x: Real, coefficients: [Real; N]) -> Real {
    horner::<N>(x, |i| coefficients[i])
}

#[inline(always)]
pub fn horner<const N: usize>(x: Real, coefficient: impl Fn(usize) -> Real) -> Real {
    let (mut sum, mut i) = (coefficient(N - 1), N - 1);
    while i > 0 {
        i -= 1;
        sum = fma(sum, x, coefficient(i));
    }
    sum
}

/// `x + x³ p(x²)`, given `x²`.
#[inline(always)]
pub fn odd_polynomial<const N: usize>(x: Real, square: Real, p: [Real; N]) -> Real {
    fma(x, square * polynomial(square, p), x)
}

/// The integer nearest to `x * factor`, as a float and as an integer. The second is right only while
/// it is small.
#[inline(always)]
pub fn nearest(x: Real, factor: Real) -> (Real, i32) {
    let sum = fma(x, factor, ROUNDER);
    (
        sum - ROUNDER,
        sum.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32,
    )
}

/// `x * 2^count`, where both that and `x` are normal.
#[inline(always)]
pub fn shifted(x: Real, count: i32) -> Real {
    let top = top(x).wrapping_add(count << TOP_FRACTION_BITS);
    let low = x.to_bits() & !(Word::MAX << LOW_BITS);
    Real::from_bits((top as Word) << LOW_BITS | low)
}

/// The `n` for which `x / 2^n` is between `low` and `2 * low`, for a positive normal `x`.
#[inline(always)]
pub fn exponent_above(x: Real, low: Real) -> i32 {
    top(x).wrapping_sub(top(low)) >> TOP_FRACTION_BITS
}

/// Returns a normal float `m` and an exponent `n`, with `x = m * 2^n`, for a positive `x`. `n` is a multiple of 3, as
/// `cbrt` requires.
#[inline(always)]
pub fn normalised(x: Real) -> (Real, i32) {
    if x < Real::MIN_POSITIVE {
        (x * HUGE, -60)
    } else {
        (x, 0)
    }
}

/// `x`, or `limit` if that is less. Unlike `min`, it keeps a NaN.
#[inline(always)]
pub fn at_most(x: Real, limit: Real) -> Real {
    if x > limit { limit } else { x }
}

/// `a / b`, almost always correctly rounded. `b` and its reciprocal must be normal.
#[inline(always)]
pub fn divide(a: Real, b: Real) -> Real {
    let inverse = reciprocal(b);
    let guess = a * inverse;
    fma(fma(-guess, b, a), inverse, guess)
}

/// A number of twice the precision: a float, and a much smaller one to add to it.
pub type Pair = [Real; 2];

#[inline(always)]
pub fn pair_product([a, a_low]: Pair, [b, b_low]: Pair) -> Pair {
    let high = rounded_product(a, b);
    [high, fma(a_low, b, fma(a, b_low, fma(a, b, -high)))]
}

/// `a` must be zero, or have an exponent no lower than that of `b`.
#[inline(always)]
pub fn pair_sum([a, a_low]: Pair, [b, b_low]: Pair) -> Pair {
    let high = a + b;
    [high, (a - high + b) + (a_low + b_low)]
}
