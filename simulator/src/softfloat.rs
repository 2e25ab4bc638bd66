//! IEEE 754 arithmetic in integers, for every format and rounding mode that the host lacks.

/// A binary floating-point format.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

pub const F64: Format = Format {
    exponent_bits: 11,
    fraction_bits: 52,
};
pub const F32: Format = Format {
    exponent_bits: 8,
    fraction_bits: 23,
};
/// The upper 19 bits of a single-precision number.
pub const TF32: Format = Format {
    exponent_bits: 8,
    fraction_bits: 10,
};
pub const F16: Format = Format {
    exponent_bits: 5,
    fraction_bits: 10,
};
pub const BF16: Format = Format {
    exponent_bits: 8,
    fraction_bits: 7,
};
pub const E5M2: Format = Format {
    exponent_bits: 5,
    fraction_bits: 2,
};
/// It has no infinity: the top exponent holds numbers, and only all ones is NaN.
pub const E4M3: Format = Format {
    exponent_bits: 4,
    fraction_bits: 3,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Zero,
    Down,
    Up,
}

/// A value of no particular format. An inexact one has so many bits that its lowest can stand for
/// all that were dropped.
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

use Number::{Finite, Infinite, Nan};

impl Rounding {
    /// `magnitude / 2^shift`, rounded for a number of this sign.
    fn divide(self, magnitude: u128, shift: u32, negative: bool) -> u128 {
        // Magnitudes stay below 2^127, so beyond this shift only "not zero" matters.
        let (magnitude, shift) = if shift > 127 {
            (magnitude.min(1), 127)
        } else {
            (magnitude, shift)
        };
        let (kept, unit) = (magnitude >> shift, 1u128 << shift);
        let twice_rest = (magnitude & (unit - 1)) << 1;
        let up = match self {
            Self::NearestEven => twice_rest + (kept & 1) > unit,
            Self::NearestAway => twice_rest >= unit,
            Self::Zero => false,
            Self::Down => twice_rest != 0 && negative,
            Self::Up => twice_rest != 0 && !negative,
        };
        kept + u128::from(up)
    }
}

impl Format {
    pub const fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    pub const fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The NaN that instructions give.
    pub const fn nan(self) -> u64 {
        self.sign() - 1
    }

    const fn infinity(self) -> u64 {
        self.nan() >> self.fraction_bits << self.fraction_bits
    }

    pub const fn one(self) -> u64 {
        ((1 << (self.exponent_bits - 1)) - 1) << self.fraction_bits
    }

    fn largest(self) -> u64 {
        if self == E4M3 {
            self.nan() - 1
        } else {
            self.infinity() - 1
        }
    }

    /// The exponent of the smallest normal number.
    const fn min_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1))
    }

    pub fn is_nan(self, bits: u64) -> bool {
        bits & self.nan()
            > if self == E4M3 {
                self.largest()
            } else {
                self.infinity()
            }
    }

    /// Turns a subnormal number into a zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 {
            bits & self.sign()
        } else {
            bits
        }
    }

    /// Turns an infinity into the largest number of its sign.
    pub fn keep_finite(self, bits: u64) -> u64 {
        if self.is_nan(bits) {
            bits
        } else {
            bits & self.sign() | (bits & self.nan()).min(self.largest())
        }
    }

    #[inline]
    pub fn decode(self, bits: u64) -> Number {
        let (negative, magnitude) = (bits & self.sign() != 0, bits & self.nan());
        if magnitude > self.largest() {
            return if self.is_nan(bits) {
                Nan
            } else {
                Infinite { negative }
            };
        }
        let steps = (magnitude >> self.fraction_bits).saturating_sub(1);
        let significand = (magnitude - (steps << self.fraction_bits)).into();
        let exponent = steps as i32 + self.min_exponent() - self.fraction_bits as i32;
        Finite {
            negative,
            significand,
            exponent,
        }
    }

    #[inline]
    pub fn encode(self, number: Number, rounding: Rounding) -> u64 {
        let overflow = if self == E4M3 {
            self.largest()
        } else {
            self.infinity()
        };
        let (negative, magnitude) = match number {
            Nan => return self.nan(),
            Infinite { negative } => (negative, overflow),
            Finite {
                negative,
                significand: 0,
                ..
            } => (negative, 0),
            Finite {
                negative,
                significand,
                exponent,
            } => {
                let top = (exponent + significand.ilog2() as i32).max(self.min_exponent());
                let rounded = match top - self.fraction_bits as i32 - exponent {
                    shift @ ..=0 => significand << -shift,
                    shift => rounding.divide(significand, shift as u32, negative),
                };
                // The leading bit, and any carry out of it, adds to the exponent.
                let bits = (((top - self.min_exponent()) as u128) << self.fraction_bits) + rounded;
                let rounds_away = || rounding.divide(3, 2, negative) == 1;
                match u64::try_from(bits) {
                    Ok(bits) if bits <= self.largest() => (negative, bits),
                    _ => (
                        negative,
                        if rounds_away() {
                            overflow
                        } else {
                            self.largest()
                        },
                    ),
                }
            }
        };
        if negative {
            magnitude | self.sign()
        } else {
            magnitude
        }
    }

    /// The value, exactly.
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            F64 => f64::from_bits(bits),
            F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(F64.encode(self.decode(bits), Rounding::Zero)),
        }
    }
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
