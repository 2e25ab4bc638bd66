//! The hyperbolic functions and their inverses, in forms that do not cancel near zero.

use super::basis::{HUGE, at_most, divide, odd_polynomial};
use super::coefficients::{LOG2_E, SINH, TANH};
use super::exponential::exp_of_sum;
use super::hardware::{fma, rounded_sum};
use super::logarithm::ln_1p_of_double;
use super::{Real, moderate_exp2, moderate_sqrt, reciprocal};

/// `(e^a + sign e^-a) / 2`. It halves first, since `e^a` overflows before the result does.
#[inline(always)]
fn mean_of_exponentials(a: Real, sign: Real) -> Real {
    let half = exp_of_sum([a, -0.0], -1);
    fma(0.25 * sign, reciprocal(half.min(HUGE)), half)
}

#[inline]
pub fn sinh(x: Real) -> Real {
    let a = x.abs();
    let magnitude = match a < 1.0 {
        true => odd_polynomial(a, a * a, SINH),
        false => mean_of_exponentials(a, -1.0),
    };
    magnitude.copysign(x)
}

#[inline]
pub fn cosh(x: Real) -> Real {
    mean_of_exponentials(x.abs(), 1.0)
}

#[inline]
pub fn tanh(x: Real) -> Real {
    let a = x.abs();
    let magnitude = if a >= 0.75 {
        // From 20 on the result is 1.
        let growth = moderate_exp2(a.min(20.0) * (2.0 * LOG2_E[0]));
        fma(reciprocal(growth + 1.0), -2.0, 1.0)
    } else {
        odd_polynomial(a, a * a, TANH)
    };
    magnitude.copysign(x)
}

#[inline]
pub fn asinh(x: Real) -> Real {
    let a = x.abs();
    let excess = fma(a, divide(a, 1.0 + moderate_sqrt(fma(a, a, 1.0))), a);
    ln_1p_of_double(if a > HUGE { a } else { excess }, a > HUGE).copysign(x)
}

#[inline]
pub fn acosh(x: Real) -> Real {
    let above_one = rounded_sum(x, -1.0);
    let excess = above_one + moderate_sqrt(fma(above_one, x, above_one));
    let result = ln_1p_of_double(if x > HUGE { x } else { excess }, x > HUGE);
    if x >= 1.0 { result } else { Real::NAN }
}

#[inline]
pub fn atanh(x: Real) -> Real {
    // Any argument above 1 gives a quotient below -1, and so a NaN.
    let a = at_most(x.abs(), 2.0);
    let excess = if a == 1.0 {
        Real::INFINITY
    } else {
        divide(2.0 * a, 1.0 - a)
    };
    (0.5 * ln_1p_of_double(excess, false)).copysign(x)
}
