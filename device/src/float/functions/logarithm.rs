//! `ln x = n ln 2 + ln(1 + f)`, where `1 + f = x / 2^n` is from `√½` to `√2`.

use super::basis::{Pair, exponent_above, normalised, pair_product, pair_sum, polynomial, shifted};
use super::coefficients::{LN_2, LN_QUOTIENT, LOG2_E, LOG10_2, LOG10_E, TWELFTH};
use super::hardware::{fma, rounded_product, rounded_sum};
use super::{Real, ln_near_one, reciprocal};

const ROOT_HALF: Real = core::f64::consts::FRAC_1_SQRT_2 as Real;

/// Reduces the argument: returns `f` and `n`, where `x = (1 + f) * 2^n`.
#[inline(always)]
fn reduce(x: Real) -> (Real, Real) {
    let (x, scale) = normalised(x);
    let count = exponent_above(x, ROOT_HALF);
    (shifted(x, -count) - 1.0, (count + scale) as Real)
}

/// `result` where `x` is positive and finite, and the logarithm of `x` elsewhere.
#[inline(always)]
fn or_special(result: Real, x: Real) -> Real {
    let result = if x < Real::INFINITY { result } else { x };
    let not_positive = if x == 0.0 {
        Real::NEG_INFINITY
    } else {
        Real::NAN
    };
    if x > 0.0 { result } else { not_positive }
}

#[inline(always)]
fn natural(f: Real, n: Real) -> Real {
    let [high, low] = ln_near_one(f);
    fma(n, LN_2[0], high + fma(n, LN_2[1], low))
}

/// `ln(1 + f) * factor + tiny`.
#[inline(always)]
fn rebased(f: Real, factor: Pair, tiny: Real) -> Real {
    let [high, low] = ln_near_one(f);
    fma(
        high,
        factor[0],
        fma(low, factor[0], fma(high, factor[1], tiny)),
    )
}

#[inline]
pub fn ln(x: Real) -> Real {
    let (f, n) = reduce(x);
    or_special(natural(f, n), x)
}

#[inline]
pub fn log2(x: Real) -> Real {
    let (f, n) = reduce(x);
    or_special(n + rebased(f, LOG2_E, 0.0), x)
}

#[inline]
pub fn log10(x: Real) -> Real {
    let (f, n) = reduce(x);
    or_special(fma(n, LOG10_2[0], rebased(f, LOG10_E, n * LOG10_2[1])), x)
}

#[inline]
pub fn log(x: Real, base: Real) -> Real {
    ln(x) / ln(base)
}

#[inline]
pub fn ln_1p(x: Real) -> Real {
    if x == 0.0 {
        x
    } else {
        ln_1p_of_double(x, false)
    }
}

/// `ln(1 + x)`, or `ln(2 + 2x)` if `doubled`.
#[inline(always)]
pub fn ln_1p_of_double(x: Real, doubled: bool) -> Real {
    let sum = rounded_sum(x, 1.0);
    let count = exponent_above(sum, ROOT_HALF);
    // From `x` and not from the sum, which has lost its low bits.
    let f = shifted(x, -count) + (shifted(1.0, -count.min(100)) - 1.0);
    or_special(natural(f, (count + i32::from(doubled)) as Real), sum)
}

/// `u = 2f / (2 + f)`, in whose odd powers `ln(1 + f)` has a short series.
#[inline(always)]
pub fn quotient(f: Real) -> Pair {
    let inverse = reciprocal(fma(f, 0.5, 1.0));
    let u = rounded_product(f, inverse);
    [u, rounded_product(inverse, fma(-0.5 * f, u, f - u))]
}

/// `ln x` to a dozen more bits than a float has.
#[inline(always)]
pub fn precise_ln(x: Real) -> Pair {
    let (f, n) = reduce(x);
    let u = quotient(f);
    let square = pair_product(u, u);
    let rest = rounded_product(square[0], polynomial(square[0], LN_QUOTIENT));
    let series = pair_sum(TWELFTH, [rest, -0.0]);
    let near_one = pair_sum(u, pair_product(pair_product(square, u), series));
    let [high, low] = pair_sum(pair_product([n, 0.0], LN_2), near_one);
    [or_special(high, x), low]
}
