//! The parts of a panic's message. A part refers to a run-time value by the number of its word in the fault record.

use alloc::string::String;
use alloc::vec::Vec;

use nanoserde::{DeBin, SerBin};

/// One piece of a message.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub enum Part {
    /// Literal text.
    Text(String),
    /// A placeholder: parts whose values are formatted with these options.
    Placeholder(Spec, Vec<Part>),
    /// One value, which starts at this word.
    Value(Scalar, Style, u16),
    /// A string that is known when the kernel is compiled.
    ConstantStr(Style, String),
    /// A string. The word holds the start and the length of its run of bytes.
    Str(Style, u16),
    /// The `Debug` of an array: its first word, and the number of its elements.
    Array(Scalar, u16, u16),
    /// The `Debug` of a slice. The word holds the start and the length of its run of bytes.
    Slice(Scalar, u16),
    /// What one of `Formatter`'s `debug_*` builders writes, given this name and these fields.
    Group(Builder, String, Vec<Field>),
    /// A choice by the value of this word, such as between an enum's variants.
    Choice(u16, Vec<Case>),
}

/// A field of a [`Part::Group`].
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Field {
    /// The field's name, which is empty except in a struct.
    pub name: String,
    /// Its value.
    pub parts: Vec<Part>,
}

/// A case of a [`Part::Choice`].
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Case {
    /// The value that selects this case. `None` is the default case, and comes last.
    pub value: Option<u64>,
    /// What is written in this case.
    pub parts: Vec<Part>,
}

/// One of `Formatter`'s builders.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
pub enum Builder {
    /// `debug_struct`.
    Struct,
    /// `debug_tuple`.
    Tuple,
    /// `debug_list`.
    List,
}

/// A primitive type. A number has its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
pub enum Scalar {
    /// `u8` to `u128`.
    Unsigned(u8),
    /// `i8` to `i128`.
    Signed(u8),
    /// `f32` or `f64`.
    Float(u8),
    /// `bool`.
    Bool,
    /// `char`.
    Char,
    /// `()`.
    Unit,
}

impl Scalar {
    /// Its size in memory.
    pub fn bytes(self) -> usize {
        match self {
            Self::Unsigned(bytes) | Self::Signed(bytes) | Self::Float(bytes) => bytes.into(),
            Self::Bool => 1,
            Self::Char => 4,
            Self::Unit => 0,
        }
    }

    /// The number of 64-bit words that a value takes in the record. The least significant word comes first.
    pub fn words(self) -> usize {
        self.bytes().div_ceil(size_of::<u64>())
    }
}

/// A trait of `core::fmt`.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
#[allow(missing_docs, reason = "each has the name of its trait")]
pub enum Style {
    Display,
    Debug,
    Binary,
    Octal,
    LowerHex,
    UpperHex,
    LowerExp,
    UpperExp,
}

/// The options after the colon in a placeholder.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
pub struct Spec {
    /// The character that pads to the width.
    pub fill: u32,
    /// `<`, `^` or `>`.
    pub align: Option<Align>,
    /// `+`.
    pub plus: bool,
    /// `#`.
    pub alternate: bool,
    /// `0`.
    pub zero: bool,
    /// The style that `x?` or `X?` gives to the `Debug` of an integer.
    pub debug_integers: Option<Style>,
    /// The least number of characters.
    pub width: Option<Count>,
    /// The number after the dot.
    pub precision: Option<Count>,
}

impl Spec {
    /// The options of a plain `{}`.
    pub const PLAIN: Self = Self {
        fill: ' ' as u32,
        align: None,
        plus: false,
        alternate: false,
        zero: false,
        debug_integers: None,
        width: None,
        precision: None,
    };
}

/// Where a value stands within its width.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
#[allow(missing_docs, reason = "these are the names of `fmt::Alignment`")]
pub enum Align {
    Left,
    Center,
    Right,
}

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
pub enum Count {
    /// A count that is written in the format string.
    Fixed(u16),
    /// A count that is given at run time, in this word.
    Word(u16),
}

/// Encodes `parts` as the constant that a kernel holds.
pub fn encode(parts: Vec<Part>) -> Vec<u8> {
    parts.serialize_bin()
}

/// Decodes the result of [`encode`].
pub fn decode(bytes: &[u8]) -> Option<Vec<Part>> {
    DeBin::deserialize_bin(bytes).ok()
}
