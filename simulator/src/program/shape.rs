//! Which argument types are compatible with which parameter types.
//!
//! The rules are those of `ptxas` 13.0, less the cases that it accepts and then compiles wrongly.

use super::Result;
use super::operands::fits;
use std::fmt;
use warpsmith_ptx::{self as ptx, Formal, Type};

/// The declared type of an argument or a result.
#[derive(Clone, Copy)]
pub enum Shape {
    Scalar(Type),
    Vector(Type, usize),
    Array { size: usize, align: usize },
}

impl Shape {
    pub fn of_variable(variable: &ptx::Variable) -> Self {
        let ptx::Variable {
            ty, size, align, ..
        } = *variable;
        match size / ty.size() {
            _ if variable.is_array => Self::Array { size, align },
            1 => Self::Scalar(ty),
            width => Self::Vector(ty, width),
        }
    }

    pub fn of_formal(function: &ptx::Function, formal: Formal) -> Self {
        match formal {
            Formal::Register(index) => Self::Scalar(function.registers[index].ty),
            Formal::Vector { first, width } => Self::Vector(function.registers[first].ty, width),
            Formal::Variable(index) => Self::of_variable(&function.variables[index]),
        }
    }

    pub fn size(self) -> usize {
        match self {
            Self::Scalar(ty) => ty.size(),
            Self::Vector(ty, width) => ty.size() * width,
            Self::Array { size, .. } => size,
        }
    }

    /// The bytes that its parts have together.
    pub fn parcel_bytes(self) -> usize {
        match self {
            // A predicate fills its cell.
            Self::Scalar(Type::Pred) => 4,
            _ => self.size(),
        }
    }

    /// Refuses a shape that cannot be passed: in `.param` if `in_memory` is set, and in `.reg` otherwise.
    pub fn check(self, in_memory: bool) -> Result {
        match self {
            Self::Scalar(Type::B128) => {
                Err("`ptxas` loses part of a .b128 in a call; pass a .v2 .b64 or an array".into())
            }
            Self::Vector(..) | Self::Scalar(Type::F16x2) if in_memory => {
                Err(format!("{self} cannot be passed in `.param`"))
            }
            Self::Vector(..) if self.size() > 16 => Err("a vector has at most 16 bytes".into()),
            _ => Ok(()),
        }
    }

    /// Whether a value of this shape can stand for a `formal` one.
    pub fn suits(self, formal: Self, in_memory: bool) -> bool {
        let plain = |ty| if ty == Type::F16x2 { Type::B32 } else { ty };
        match (self, formal) {
            (Self::Scalar(a), Self::Scalar(b)) => fits(plain(a), plain(b), false),
            (Self::Vector(_, a), Self::Vector(_, b)) => a == b && self.size() == formal.size(),
            // Between a vector and a scalar register, `ptxas` moves only the first element.
            (Self::Scalar(_), Self::Vector(..)) => in_memory && self.size() == formal.size(),
            (Self::Array { align: a, .. }, Self::Array { align: b, .. }) => {
                a == b && self.size() == formal.size()
            }
            _ => false,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(ty) => write!(f, "a {ty}"),
            Self::Vector(ty, width) => write!(f, "a .v{width} {ty}"),
            Self::Array { size, align } => write!(f, "an array of {size} bytes aligned to {align}"),
        }
    }
}
