//! The arcsine, arccosine and arctangent.

use super::basis::{HUGE, at_most, divide, odd_polynomial};
use super::coefficients::{ASIN, ATAN, HALF_PI};
use super::hardware::fma;
use super::{Real, moderate_sqrt};

/// Above this the arcsine comes from the half angle. At 0.5 that would lose a bit to cancellation.
const STEEP: Real = 0.5625;

/// `quadrants * π/2 - angle`.
#[inline(always)]
fn short_of(quadrants: Real, angle: Real) -> Real {
    quadrants * HALF_PI[0] - (angle - quadrants * HALF_PI[1])
}

/// `asin(a)`, or `acos(a)` above [`STEEP`].
#[inline(always)]
fn smaller_angle(a: Real) -> Real {
    let haversine = fma(a, -0.5, 0.5);
    let (sine, square) = if a > STEEP {
        (moderate_sqrt(haversine), haversine)
    } else {
        (a, a * a)
    };
    let angle = odd_polynomial(sine, square, ASIN);
    if a > STEEP { 2.0 * angle } else { angle }
}

#[inline]
pub fn asin(x: Real) -> Real {
    let angle = smaller_angle(x.abs());
    (if x.abs() > STEEP {
        short_of(1.0, angle)
    } else {
        angle
    })
    .copysign(x)
}

#[inline]
pub fn acos(x: Real) -> Real {
    let angle = smaller_angle(x.abs());
    if x > STEEP {
        angle
    } else if x < -STEEP {
        short_of(2.0, angle)
    } else {
        short_of(1.0, angle.copysign(x))
    }
}

/// The arctangent of a slope from 0 to 1, or of its reciprocal.
#[inline(always)]
fn first_quadrant(slope: Real, is_reciprocal: bool) -> Real {
    let angle = odd_polynomial(slope, slope * slope, ATAN);
    if is_reciprocal {
        short_of(1.0, angle)
    } else {
        angle
    }
}

#[inline]
pub fn atan(x: Real) -> Real {
    let a = at_most(x.abs(), HUGE);
    first_quadrant(if a > 1.0 { divide(1.0, a) } else { a }, a > 1.0).copysign(x)
}

#[inline]
pub fn atan2(y: Real, x: Real) -> Real {
    let is_steep = y.abs() > x.abs();
    let (rise, run) = if is_steep {
        (x.abs(), y.abs())
    } else {
        (y.abs(), x.abs())
    };
    // Two zeros and two infinities have no quotient.
    let slope = if rise != run {
        rise / run
    } else {
        u8::from(run != 0.0).into()
    };
    let angle = first_quadrant(slope, is_steep);
    (if x.is_sign_negative() {
        short_of(2.0, angle)
    } else {
        angle
    })
    .copysign(y)
}
