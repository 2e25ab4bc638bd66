//! Arithmetic before it is rounded.

use super::{F64, Rounding};
use Number::{Finite, Infinite, Nan};

/// An unrounded value, independent of any format. An inexact one has enough bits that its lowest can serve as a
/// sticky bit for all that were dropped.
#[derive(Clone, Copy)]
pub enum Number {
    Nan,
    Infinite {
        negative: bool,
    },
    Finite {
        negative: bool,
        significand: u128,
        exponent: i32,
    },
}

/// Moves the leading bit of a significand that is not 0 to position `top`.
fn normalize(significand: u128, exponent: i32, top: u32) -> (u128, i32) {
    let shift = top - significand.ilog2();
    (significand << shift, exponent - shift as i32)
}

impl Number {
    pub const ONE: Self = Finite {
        negative: false,
        significand: 1,
        exponent: 0,
    };

    pub fn from_integer(value: i128) -> Self {
        Finite {
            negative: value < 0,
            significand: value.unsigned_abs(),
            exponent: 0,
        }
    }

    pub fn from_f64(value: f64) -> Self {
        F64.decode(value.to_bits())
    }

    fn is_negative(self) -> bool {
        matches!(
            self,
            Infinite { negative: true } | Finite { negative: true, .. }
        )
    }

    pub fn negated(mut self) -> Self {
        if let Infinite { negative } | Finite { negative, .. } = &mut self {
            *negative = !*negative;
        }
        self
    }

    pub fn to_integral(self, rounding: Rounding) -> Self {
        match self {
            Finite {
                negative,
                significand,
                exponent: exponent @ ..0,
            } => {
                let significand = rounding.divide(significand, exponent.unsigned_abs(), negative);
                Finite {
                    negative,
                    significand,
                    exponent: 0,
                }
            }
            other => other,
        }
    }

    /// The sum of two exact numbers. `rounding` decides only the sign of a zero.
    #[inline]
    pub fn plus(self, other: Self, rounding: Rounding) -> Self {
        let opposite = self.is_negative() != other.is_negative();
        let cancelled = Finite {
            negative: rounding == Rounding::Down,
            significand: 0,
            exponent: 0,
        };
        match (self, other) {
            (Nan, _) | (_, Nan) => Nan,
            (Infinite { .. }, Infinite { .. }) if opposite => Nan,
            (Finite { significand: 0, .. }, Finite { significand: 0, .. }) if opposite => cancelled,
            (Infinite { .. }, _) | (_, Finite { significand: 0, .. }) => self,
            (_, Infinite { .. }) | (Finite { significand: 0, .. }, _) => other,
            (
                Finite {
                    significand: a,
                    exponent: x,
                    ..
                },
                Finite {
                    significand: b,
                    exponent: y,
                    ..
                },
            ) => {
                let (a, b) = (normalize(a, x, 125), normalize(b, y, 125));
                let (larger, (large, exponent), (small, below)) = if (a.1, a.0) >= (b.1, b.0) {
                    (self, a, b)
                } else {
                    (other, b, a)
                };
                let shift = (exponent - below).min(127) as u32;
                let small = small >> shift | u128::from(small.trailing_zeros() < shift);
                match if opposite {
                    large - small
                } else {
                    large + small
                } {
                    0 => cancelled,
                    significand => Finite {
                        negative: larger.is_negative(),
                        significand,
                        exponent,
                    },
                }
            }
        }
    }

    /// The exact product of two decoded numbers.
    #[inline]
    pub fn times(self, other: Self) -> Self {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (
                Finite {
                    significand: a,
                    exponent: x,
                    ..
                },
                Finite {
                    significand: b,
                    exponent: y,
                    ..
                },
            ) => Finite {
                negative,
                significand: a * b,
                exponent: x + y,
            },
            (Nan | Finite { significand: 0, .. }, _) | (_, Nan | Finite { significand: 0, .. }) => {
                Nan
            }
            _ => Infinite { negative },
        }
    }

    /// The quotient of two decoded numbers.
    pub fn over(self, other: Self) -> Self {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (Nan, _) | (_, Nan) | (Infinite { .. }, Infinite { .. }) => Nan,
            (Finite { significand: 0, .. }, Finite { significand: 0, .. }) => Nan,
            (Infinite { .. }, _) | (_, Finite { significand: 0, .. }) => Infinite { negative },
            (Finite { significand: 0, .. }, _) | (_, Infinite { .. }) => Finite {
                negative,
                significand: 0,
                exponent: 0,
            },
            (
                Finite {
                    significand: a,
                    exponent: x,
                    ..
                },
                Finite {
                    significand: b,
                    exponent: y,
                    ..
                },
            ) => {
                let (a, x) = normalize(a, x, 125);
                Finite {
                    negative,
                    significand: (a / b) | u128::from(a % b != 0),
                    exponent: x - y,
                }
            }
        }
    }

    /// The square root of a decoded number.
    pub fn root(self) -> Self {
        match self {
            Finite { significand: 0, .. } | Infinite { negative: false } => self,
            Finite {
                negative: false,
                significand,
                exponent,
            } => {
                let (a, x) = normalize(significand, exponent, 124);
                let (a, x) = (a << (x & 1), x - (x & 1));
                let root = a.isqrt();
                Finite {
                    negative: false,
                    significand: root | u128::from(root * root != a),
                    exponent: x / 2,
                }
            }
            _ => Nan,
        }
    }
}
