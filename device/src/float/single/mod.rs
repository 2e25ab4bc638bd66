//! `f32`: its format, and the steps that the special-function unit does for it.

#[rustfmt::skip]
mod coefficients;
#[path = "../functions/mod.rs"]
mod functions;

pub use functions::*;

use crate::hardware::float::single as hardware;
use coefficients::{LN, LOG2_E};
use functions::basis::{ROUNDER, polynomial};
use hardware::{flushed_exp2 as moderate_exp2, flushed_reciprocal as reciprocal, fma};

pub use hardware::exp2;

type Real = f32;
/// The bits of a `Real`.
type Word = u32;
type DoubleWord = u64;

/// Below this, three parts of `π/2` are enough to reduce an angle.
const LARGE_ANGLE: Real = 131_072.0;
/// From here on `erf` rounds to 1.
const ERF_IS_ONE: Real = 4.0;
/// Newton steps from a cube root of 20 bits.
const CBRT_STEPS: u32 = 1;

#[inline]
pub fn exp(x: Real) -> Real {
    // The low bits of `biased` are the exponent field of the scale. Where that is clamped, the
    // fraction is large, and so the product overflows or underflows as it should.
    const ZERO: Real = ROUNDER + 127.0;
    const SPAN: Real = 126.0 + 127.0;
    let share = hardware::saturated(fma(x, LOG2_E[0] / SPAN, 126.0 / SPAN));
    let biased = fma(share, SPAN, ZERO - 126.0);
    let fraction = fma(x, LOG2_E[1], fma(x, LOG2_E[0], ZERO - biased));
    moderate_exp2(fraction) * Real::from_bits(biased.to_bits() << 23)
}

/// `ln(1 + f)` as a large and a small part, for `1 + f` from `√½` to `√2`.
#[inline(always)]
fn ln_near_one(f: Real) -> [Real; 2] {
    [f, hardware::rounded_product(f * f, polynomial(f, LN))]
}

/// `sqrt`, almost always correctly rounded. `x` must be neither subnormal nor infinite.
#[inline(always)]
fn moderate_sqrt(x: Real) -> Real {
    let inverse = hardware::flushed_rsqrt(x);
    let guess = x * inverse;
    let root = fma(fma(-guess, guess, x), 0.5 * inverse, guess);
    if x == 0.0 { x } else { root }
}
