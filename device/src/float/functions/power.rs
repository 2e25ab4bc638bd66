//! Powers and roots.

use super::basis::{BIAS, exponent_above, normalised, pair_product, shifted};
use super::exponential::exp_of_sum;
use super::hardware::{fma, sqrt, trunc};
use super::logarithm::precise_ln;
use super::{CBRT_STEPS, Real};
use crate::hardware::float::single::{flushed_exp2, flushed_log2};

/// A square is often written this way, and the test costs nothing if `y` is a constant.
#[inline(always)]
pub fn powf(x: Real, y: Real) -> Real {
    let power = any_power(x, y);
    if y == 2.0 { x * x } else { power }
}

#[inline]
fn any_power(x: Real, y: Real) -> Real {
    let magnitude = exp_of_sum(pair_product(precise_ln(x.abs()), [y, 0.0]), 0);
    let is_odd = fma(trunc(0.5 * y), -2.0, y).abs() == 1.0;
    if y == 0.0 || x == 1.0 || (x == -1.0 && y.is_infinite()) {
        1.0
    } else if x < 0.0 && x.is_finite() && trunc(y) != y {
        Real::NAN
    } else if is_odd {
        magnitude.copysign(x)
    } else {
        magnitude
    }
}

#[inline]
pub fn powi(x: Real, n: i32) -> Real {
    let (mut result, mut square, mut bits) = (1.0, x, n.unsigned_abs());
    while bits != 0 {
        if bits & 1 == 1 {
            result *= square;
        }
        square *= square;
        bits >>= 1;
    }
    if n < 0 { 1.0 / result } else { result }
}

#[inline]
pub fn cbrt(x: Real) -> Real {
    let (a, scale) = normalised(x.abs());
    // The offset keeps the dividend positive, so that the quotient rounds down.
    let third = ((exponent_above(a, 1.0) + 3 * BIAS) as u32 / 3) as i32 - BIAS;
    let a = shifted(a, -3 * third);
    let inverse_square = flushed_exp2(flushed_log2(a as f32) * (-2.0 / 3.0)) as Real;
    let mut root = a * inverse_square;
    for _ in 0..CBRT_STEPS {
        root = fma(
            fma(-root * root, root, a),
            inverse_square * (1.0 / 3.0),
            root,
        );
    }
    let root = shifted(root, third + scale / 3).copysign(x);
    if x == 0.0 || !x.is_finite() { x } else { root }
}

#[inline]
pub fn hypot(x: Real, y: Real) -> Real {
    let (x, y) = (x.abs(), y.abs());
    let (large, small) = if x < y { (y, x) } else { (x, y) };
    let count = exponent_above(large, 1.0).clamp(1 - BIAS, BIAS - 1);
    let (a, b) = (large * shifted(1.0, -count), small * shifted(1.0, -count));
    let length = sqrt(fma(a, a, b * b)) * shifted(1.0, count);
    // Infinity wins even over a NaN.
    if x.max(y) == Real::INFINITY {
        Real::INFINITY
    } else {
        length
    }
}
