//! Numbers with 512 bits after the point, and the few functions of them that the fits need.

use std::ops::{Add, Div, Mul, Neg, Sub};

use num_bigint::BigInt;

const POINT: usize = 512;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fixed(BigInt);

impl Fixed {
    /// Exactly `x`, unless that is tiny.
    pub fn of(x: f64) -> Self {
        let exponent = (x.to_bits() >> 52 & 0x7ff) as usize;
        let mantissa = (x.to_bits() & ((1 << 52) - 1) | 1 << 52) as i64;
        Self((BigInt::from(mantissa * x.signum() as i64) << (exponent + POINT)) >> 1075)
    }

    /// The nearest float that has this many significant bits.
    pub fn rounded(&self, bits: u64) -> f64 {
        let dropped = self.0.bits().saturating_sub(bits).max(1);
        let mantissa = i64::try_from(((&self.0 >> (dropped - 1)) + 1) >> 1u8).unwrap();
        let scale = f64::from_bits((1023 + dropped - POINT as u64) << 52);
        mantissa as f64 * scale
    }

    pub fn abs(&self) -> Self {
        self.clone().max(-self.clone())
    }

    pub fn pi() -> Self {
        Self(scaled_pi(POINT))
    }

    pub fn sqrt(&self) -> Self {
        Self((&self.0 << POINT).sqrt())
    }

    pub fn ln(&self) -> Self {
        let near_one = |x: Self| {
            let z = (x.clone() - 1.0) / (x + 1.0);
            series(&(z.clone() * z.clone()), |k| (2 * k + 1, 2 * k + 3)) * z * 2.0
        };
        let mantissa = Self((&self.0 << POINT) >> self.0.bits());
        near_one(mantissa) + near_one(Self::of(2.0)) * (self.0.bits() as f64 - POINT as f64)
    }
}

/// The sum whose term 0 is 1, and whose term `k + 1` is term `k` times `x` times the fraction `ratio(k)`.
pub fn series(x: &Fixed, ratio: impl Fn(i64) -> (i64, i64)) -> Fixed {
    /// Half of the bits are plenty for a value; the rest are for solving equations.
    const NEGLIGIBLE: u64 = POINT as u64 / 2;
    let (mut sum, mut term) = (Fixed::of(0.0), Fixed::of(1.0));
    for (numerator, denominator) in (0..).map(ratio) {
        if term.0.bits() < NEGLIGIBLE {
            break;
        }
        sum = sum + term.clone();
        term = Fixed((term * x.clone()).0 * numerator / denominator);
    }
    sum
}

/// `π * 2^bits`, by Machin's formula. The last dozen bits are not right.
pub fn scaled_pi(bits: usize) -> BigInt {
    let arc_cotangent = |n: i64| -> BigInt {
        let powers = std::iter::successors(Some((BigInt::from(1) << bits) / n), |power| {
            Some(power / (-n * n)).filter(|next| next.bits() > 0)
        });
        (powers.enumerate())
            .map(|(k, power)| power / (2 * k + 1))
            .sum()
    };
    arc_cotangent(5) * 16 - arc_cotangent(239) * 4
}

macro_rules! operators {
    ($($operator:ident $method:ident |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl $operator for Fixed {
            type Output = Self;
            fn $method(self, Self($b): Self) -> Self {
                let $a = self.0;
                Self($result)
            }
        }

        impl $operator<f64> for Fixed {
            type Output = Self;
            fn $method(self, other: f64) -> Self {
                self.$method(Self::of(other))
            }
        }
    )*};
}

operators! {
    Add add |a, b| a + b;
    Sub sub |a, b| a - b;
    Mul mul |a, b| (a * b) >> POINT;
    Div div |a, b| (a << POINT) / b;
}

impl Neg for Fixed {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0)
    }
}
