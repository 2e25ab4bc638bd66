//! The rounding and remainder functions for which the GPU has no instruction.

use super::Real;
use super::hardware::{rounded_sum, trunc};

#[inline]
pub fn round(x: Real) -> Real {
    // The float just below a half: adding a whole half would round 0.49999997 up to 1.
    const NUDGE: Real = 0.5 - 0.25 * Real::EPSILON;
    trunc(rounded_sum(x, NUDGE.copysign(x)))
}

#[inline]
pub fn fract(x: Real) -> Real {
    rounded_sum(x, -trunc(x))
}

#[inline]
pub fn rem_euclid(x: Real, divisor: Real) -> Real {
    let remainder = x % divisor;
    if remainder < 0.0 {
        remainder + divisor.abs()
    } else {
        remainder
    }
}

#[inline]
pub fn div_euclid(x: Real, divisor: Real) -> Real {
    let quotient = trunc(x / divisor);
    if x % divisor < 0.0 {
        quotient - divisor.signum()
    } else {
        quotient
    }
}
