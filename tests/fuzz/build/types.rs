//! The types of the random functions, and their constants.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub struct Integer {
    pub signed: bool,
    pub bits: u32,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Bool,
    Integer(Integer),
    Float(u32),
    Array(Box<Type>, usize),
    Optional(Box<Type>),
    /// The program's struct, whose fields are its `Program::fields`.
    Record,
    /// The program's enum: a variant for each of the same fields, and two with none.
    Choice,
}

pub const U32: Integer = Integer::new(false, 32);

impl Integer {
    pub const fn new(signed: bool, bits: u32) -> Self {
        Self { signed, bits }
    }

    pub fn random(rng: &mut Rng) -> Self {
        let bits = [8, 8, 16, 16, 32, 32, 32, 64, 64, 128];
        Self::new(rng.bool(), bits[rng.usize(..bits.len())])
    }

    /// An integer constant, usually one for which the backend selects special instructions.
    pub fn constant(self, rng: &mut Rng) -> String {
        let power = 1u128 << rng.u32(..self.bits);
        let top = 1u128 << (self.bits - 1);
        let value = match rng.u8(..10) {
            0..3 => rng.u128(..10),
            3 => power,
            4 => power - 1,
            5 => (power - 1) << rng.u32(..self.bits),
            6 => top - rng.u128(..2),
            7 => 0xff << (8 * rng.u32(..self.bits / 8)),
            _ => rng.u128(..) >> (128 - self.bits + rng.u32(..self.bits)),
        };
        self.literal(if rng.u8(..4) == 0 {
            value.wrapping_neg()
        } else {
            value
        })
    }

    pub fn literal(self, value: u128) -> String {
        let unused = 128 - self.bits;
        match self.signed {
            true => format!("({}{self})", (value << unused) as i128 >> unused),
            false => format!("{}{self}", value << unused >> unused),
        }
    }
}

impl Type {
    pub fn random_scalar(rng: &mut Rng) -> Self {
        match rng.u8(..12) {
            0 => Self::Float(32),
            1 => Self::Float(64),
            _ => Self::Integer(Integer::random(rng)),
        }
    }
}

/// A float constant, usually one at a boundary of casts or rounding.
pub fn float_constant(bits: u32, rng: &mut Rng) -> String {
    let sign = if rng.bool() { "-" } else { "" };
    let magnitude = match rng.u8(..8) {
        0 => {
            let names = ["INFINITY", "NAN", "MAX", "MIN_POSITIVE", "EPSILON"];
            return format!("({sign}f{bits}::{})", names[rng.usize(..names.len())]);
        }
        1 | 2 => 2f64.powi([7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127][rng.usize(..11)]),
        3..6 => f64::from(rng.u8(..6)) / 2.0,
        _ => rng.f64() * 2f64.powi(rng.i32(-8..40)),
    };
    format!("({sign}{magnitude:e}f{bits})")
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Float(bits) => write!(f, "f{bits}"),
            Self::Array(element, len) => write!(f, "[{element}; {len}]"),
            Self::Optional(inner) => write!(f, "Option<{inner}>"),
            Self::Record => write!(f, "Record"),
            Self::Choice => write!(f, "Choice"),
        }
    }
}
