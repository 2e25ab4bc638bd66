//! `e^x = 2^n e^r`, where `r = x - n ln 2` is small.

use super::Real;
use super::basis::{BIAS, FRACTION_BITS, Pair, at_most, nearest, polynomial, shifted};
use super::coefficients::{EXP, LN_2, LOG2_E};
use super::hardware::fma;

/// `r`, and `n` as a float and as an integer.
#[inline(always)]
fn reduce([high, low]: Pair) -> (Real, Real, i32) {
    let (whole, count) = nearest(high, LOG2_E[0]);
    (
        fma(whole, -LN_2[0], high) + fma(whole, -LN_2[1], low),
        whole,
        count,
    )
}

#[inline(always)]
pub fn exp_near_zero(r: Real) -> Real {
    fma(fma(polynomial(r, EXP), r, 1.0), r, 1.0)
}

/// `x * 2^count`, for `x` near 1. `rough` is the exponent as a float, within 2 of the true one. It detects overflow and
/// underflow, where `count` may have wrapped.
#[inline(always)]
pub fn scale(x: Real, rough: Real, count: i32) -> Real {
    if rough.abs() < (BIAS - 4) as Real {
        shifted(x, count)
    } else if rough.abs() < (BIAS + 64) as Real {
        shifted(x, count >> 1) * shifted(1.0, count - (count >> 1))
    } else if rough < 0.0 {
        0.0
    } else {
        rough + Real::INFINITY
    }
}

/// `e^x * 2^shift`, for a shift of at most 2 either way.
#[inline(always)]
pub fn exp_of_sum(x: Pair, shift: i32) -> Real {
    let (r, whole, count) = reduce(x);
    scale(exp_near_zero(r), whole, count.wrapping_add(shift))
}

#[inline]
pub fn exp_m1(x: Real) -> Real {
    // Beyond these the result is -1 and infinity.
    const LOW: Real = -((FRACTION_BITS + 4) as Real) * LN_2[0];
    const HIGH: Real = (BIAS as Real + 1.25) * LN_2[0];
    let (r, _, count) = reduce([at_most(-at_most(-x, -LOW), HIGH), -0.0]);
    let small = fma(r * r, polynomial(r, EXP), r);
    // Half of `2^n`, since that may overflow where the result does not.
    let half = shifted(0.5, count);
    let result = if count == 0 {
        small
    } else {
        2.0 * fma(small, half, half - 0.5)
    };
    result.copysign(x)
}
