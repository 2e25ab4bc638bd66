//! `f64`: its format, and software for the steps that `f32` has instructions for.

#[rustfmt::skip]
mod coefficients;
#[path = "../functions/mod.rs"]
#[expect(clippy::duplicate_mod, reason = "it is built once for each precision")]
mod functions;

pub use functions::*;

use crate::hardware::float::double as hardware;
use coefficients::{LN_2, LN_QUOTIENT, TWELFTH};
use functions::basis::{nearest, polynomial, shifted};
use functions::exponential::{exp_near_zero, exp_of_sum, scale};
use functions::logarithm::quotient;
use hardware::{fma, sqrt as moderate_sqrt};

type Real = f64;
/// The bits of a `Real`.
type Word = u64;
type DoubleWord = u128;

/// Below this, three parts of `π/2` are enough to reduce an angle.
const LARGE_ANGLE: Real = 2_147_483_648.0;
/// From here on `erf` rounds to 1.
const ERF_IS_ONE: Real = 6.0;
/// Newton steps from a cube root of 20 bits.
const CBRT_STEPS: u32 = 2;

#[inline]
pub fn exp(x: Real) -> Real {
    exp_of_sum([x, -0.0], 0)
}

#[inline]
pub fn exp2(x: Real) -> Real {
    let (whole, count) = nearest(x, 1.0);
    scale(exp2_near_zero(x - whole), whole, count)
}

/// `exp2`, where the result is known to be normal.
#[inline(always)]
fn moderate_exp2(x: Real) -> Real {
    let (whole, count) = nearest(x, 1.0);
    shifted(exp2_near_zero(hardware::rounded_sum(x, -whole)), count)
}

#[inline(always)]
fn exp2_near_zero(x: Real) -> Real {
    exp_near_zero(fma(x, LN_2[0], x * LN_2[1]))
}

/// `1 / x` within an ulp, where both are normal.
#[inline(always)]
fn reciprocal(x: Real) -> Real {
    let guess = hardware::coarse_reciprocal(x);
    let error = fma(-x, guess, 1.0);
    fma(fma(error, error, error), guess, guess)
}

/// `ln(1 + f)` as a large and a small part, for `1 + f` from `√½` to `√2`.
#[inline(always)]
fn ln_near_one(f: Real) -> [Real; 2] {
    let [u, low] = quotient(f);
    let square = u * u;
    let series = fma(square, polynomial(square, LN_QUOTIENT), TWELFTH[0]);
    [u, fma(u * square, series, low)]
}
