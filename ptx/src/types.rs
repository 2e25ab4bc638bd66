//! PTX's fundamental types and state spaces.

use std::fmt;

/// How the bits of a [`Type`] are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Untyped bits.
    Bits,
    /// An unsigned integer.
    Unsigned,
    /// A two's complement integer.
    Signed,
    /// One or more floating-point numbers.
    Float,
    /// True or false.
    Predicate,
}

macro_rules! types {
    ($($variant:ident $name:literal $size:literal $class:ident,)*) => {
        /// The type of a variable or of an instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Type {
            $(#[doc = concat!("`.", $name, "`")] $variant,)*
        }

        impl Type {
            /// The type with this name, given without its dot.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The name, without its dot.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The size in bytes. A predicate has none, as it cannot be stored.
            pub fn size(self) -> usize {
                match self {
                    $(Self::$variant => $size,)*
                }
            }

            /// How the bits are read.
            pub fn class(self) -> Class {
                match self {
                    $(Self::$variant => Class::$class,)*
                }
            }
        }
    };
}

types! {
    Pred "pred" 0 Predicate,
    B8 "b8" 1 Bits,
    B16 "b16" 2 Bits,
    B32 "b32" 4 Bits,
    B64 "b64" 8 Bits,
    B128 "b128" 16 Bits,
    U8 "u8" 1 Unsigned,
    U16 "u16" 2 Unsigned,
    U32 "u32" 4 Unsigned,
    U64 "u64" 8 Unsigned,
    U16x2 "u16x2" 4 Unsigned,
    S8 "s8" 1 Signed,
    S16 "s16" 2 Signed,
    S32 "s32" 4 Signed,
    S64 "s64" 8 Signed,
    S16x2 "s16x2" 4 Signed,
    F16 "f16" 2 Float,
    F16x2 "f16x2" 4 Float,
    Bf16 "bf16" 2 Float,
    Bf16x2 "bf16x2" 4 Float,
    Tf32 "tf32" 4 Float,
    E4m3x2 "e4m3x2" 2 Float,
    E5m2x2 "e5m2x2" 2 Float,
    F32 "f32" 4 Float,
    F64 "f64" 8 Float,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.name())
    }
}

/// The memory in which a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Shared by all threads.
    Global,
    /// Shared by all threads, and read-only to them.
    Const,
    /// Shared by the threads of a block.
    Shared,
    /// Private to a thread.
    Local,
    /// The parameters of a kernel or a call.
    Param,
}

impl Space {
    /// The space with this name, given without its dot.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "global" => Some(Self::Global),
            "const" => Some(Self::Const),
            "shared" => Some(Self::Shared),
            "local" => Some(Self::Local),
            "param" => Some(Self::Param),
            _ => None,
        }
    }
}
