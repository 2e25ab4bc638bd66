//! The bits of a floating-point format, and rounding to it.

use super::Number::{self, Finite, Infinite, Nan};
use super::Rounding;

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

impl Format {
    pub const fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    pub const fn fraction_bits(self) -> u32 {
        self.fraction_bits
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
    pub const fn min_exponent(self) -> i32 {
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
    #[inline(always)]
    pub fn to_f64(self, bits: u64) -> f64 {
        let magnitude = bits & self.nan();
        match self {
            F64 => f64::from_bits(bits),
            F32 => f32::from_bits(bits as u32).into(),
            _ if magnitude > self.largest() => {
                f64::from_bits(F64.encode(self.decode(bits), Rounding::Zero))
            }
            _ => {
                // With the fractions lined up, only the exponent's bias differs, for subnormal numbers too.
                let bias = (2045 + self.min_exponent()) as u64;
                let scale = u64::from(bits & self.sign() != 0) << 63 | bias << 52;
                f64::from_bits(magnitude << (52 - self.fraction_bits)) * f64::from_bits(scale)
            }
        }
    }
}
