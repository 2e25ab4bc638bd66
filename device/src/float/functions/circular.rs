//! The sine, cosine and tangent of `|x| = n π/2 + r`, where `r` is within `π/4` of zero.

use super::basis::{
    FRACTION_BITS, divide, exponent_above, horner, nearest, odd_polynomial, polynomial, shifted,
};
use super::coefficients::{COS, HALF_PI, QUARTER_PI_BITS, SIN, TAN, TWO_OVER_PI_BITS};
use super::hardware::fma;
use super::{DoubleWord, LARGE_ANGLE, Real, Word};

/// Reduces the argument: returns `r` and the low bits of `n`, where `|x| = n π/2 + r`.
#[inline(always)]
fn reduce(x: Real) -> (Real, i32) {
    let a = x.abs();
    if a >= LARGE_ANGLE && a.is_finite() {
        return reduce_large(a);
    }
    let (whole, count) = nearest(a, core::f64::consts::FRAC_2_PI as Real);
    let [first, second, third] = HALF_PI;
    (
        fma(whole, -third, fma(whole, -second, fma(whole, -first, a))),
        count,
    )
}

/// Word `i` of the three that follow bit `start` of the table.
#[inline(always)]
fn two_over_pi(start: u32, i: usize) -> Word {
    let at = ((start / Word::BITS) as usize).min(TWO_OVER_PI_BITS.len() - 4) + i;
    let (high, low) = (TWO_OVER_PI_BITS[at], TWO_OVER_PI_BITS[at + 1]);
    high << (start % Word::BITS) | low >> 1 >> (!start % Word::BITS)
}

/// Payne-Hanek reduction, which multiplies by `2/π` in integers. Only three words of `2/π` matter. Higher words
/// contribute whole turns, and lower ones are too small to affect the result, even for the float nearest to a multiple
/// of `π/2`.
#[inline]
fn reduce_large(a: Real) -> (Real, i32) {
    const WIDTH: u32 = Word::BITS;
    let wide = DoubleWord::from;
    let mantissa = a.to_bits() & !(Word::MAX << FRACTION_BITS) | 1 << FRACTION_BITS;
    let exponent = exponent_above(a, 1.0) as u32;
    // The place of the bit that makes the mantissa's last bit worth two quadrants.
    let start = exponent + WIDTH - (FRACTION_BITS + 2);
    let quadrants = (wide(mantissa.wrapping_mul(two_over_pi(start, 0))) << WIDTH)
        .wrapping_add(wide(mantissa) * wide(two_over_pi(start, 1)))
        .wrapping_add((wide(mantissa) * wide(two_over_pi(start, 2))) >> WIDTH);

    let fraction = quadrants << 2;
    let rounds_up = fraction >> (2 * WIDTH - 1) == 1;
    let distance = if rounds_up { !fraction } else { fraction };
    // No float comes so near to a multiple that the upper word is zero.
    let (high, low) = ((distance >> WIDTH) as Word, distance as Word);
    let zeros = high.leading_zeros() % WIDTH;
    let leading = high << zeros | low >> 1 >> (!zeros % WIDTH);
    let angle = ((wide(leading) * wide(QUARTER_PI_BITS)) >> WIDTH) as Word as Real;
    let r = shifted(angle, 1 - (WIDTH + zeros) as i32);
    let count = (quadrants >> (2 * WIDTH - 2)) as i32 + i32::from(rounds_up);
    (if rounds_up { -r } else { r }, count)
}

#[inline(always)]
fn negated_if(condition: bool, x: Real) -> Real {
    if condition { -x } else { x }
}

/// `sin(n π/2 + r)`. Choosing the coefficients is cheaper than evaluating both polynomials.
#[inline(always)]
fn sine_in_quadrant(r: Real, n: i32) -> Real {
    let (square, is_cosine) = (r * r, n & 1 != 0);
    let series = horner::<{ SIN.len() }>(square, move |i| if is_cosine { COS[i] } else { SIN[i] });
    let first = if is_cosine { 1.0 } else { r };
    negated_if(n & 2 != 0, fma(first * square, series, first))
}

#[inline]
pub fn sin(x: Real) -> Real {
    let (r, n) = reduce(x);
    sine_in_quadrant(r, if x.is_sign_negative() { n ^ 2 } else { n })
}

#[inline]
pub fn cos(x: Real) -> Real {
    let (r, n) = reduce(x);
    sine_in_quadrant(r, n.wrapping_add(1))
}

#[inline]
pub fn sin_cos(x: Real) -> (Real, Real) {
    let (r, n) = reduce(x);
    let square = r * r;
    let sine = fma(r * square, polynomial(square, SIN), r);
    let cosine = fma(square, polynomial(square, COS), 1.0);
    let (sine, cosine) = if n & 1 == 0 {
        (sine, cosine)
    } else {
        (cosine, -sine)
    };
    let is_opposite = n & 2 != 0;
    (
        negated_if(is_opposite != x.is_sign_negative(), sine),
        negated_if(is_opposite, cosine),
    )
}

#[inline]
pub fn tan(x: Real) -> Real {
    let (r, n) = reduce(x);
    let tangent = odd_polynomial(r, r * r, TAN);
    negated_if(
        x.is_sign_negative(),
        if n & 1 == 0 {
            tangent
        } else {
            divide(-1.0, tangent)
        },
    )
}
