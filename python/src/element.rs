//! The types that an array can hold, and what Python calls them.

use dlpark::ffi::{DLDataType, DLDataTypeCode as Code};
use warpsmith::{F8E4M3, F8E5M2, Plain};

/// A type that an [`Array`](crate::Array) can hold: an integer of up to 64 bits, `f32`, `f64`, [`F8E4M3`] or [`F8E5M2`].
///
/// The feature `half` adds `f16` and `bf16`, and `num-complex` adds `Complex<f32>` and `Complex<f64>`.
pub trait Element: Plain + Send + Sync + 'static {
    #[doc(hidden)]
    const KIND: Code;
}

macro_rules! elements {
    ($kind:ident: $($element:ty),*) => {
        $(impl Element for $element {
            const KIND: Code = Code::$kind;
        })*
    };
}

elements!(INT: i8, i16, i32, i64);
elements!(UINT: u8, u16, u32, u64);
elements!(FLOAT: f32, f64);
elements!(FLOAT8_E4M3FN: F8E4M3);
elements!(FLOAT8_E5M2: F8E5M2);
#[cfg(feature = "half")]
elements!(FLOAT: half::f16);
#[cfg(feature = "half")]
elements!(BFLOAT: half::bf16);
#[cfg(feature = "num-complex")]
elements!(COMPLEX: num_complex::Complex<f32>, num_complex::Complex<f64>);

pub fn dtype_of<T: Element>() -> DLDataType {
    const { assert!(size_of::<T>() <= 16, "DLPack has no such type") };
    DLDataType::scalar(T::KIND, 8 * size_of::<T>() as u8)
}

/// The name that NumPy and PyTorch give the type.
pub fn name_of(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let scalar = match code {
        Code::INT => format!("int{bits}"),
        Code::UINT => format!("uint{bits}"),
        Code::FLOAT => format!("float{bits}"),
        Code::BFLOAT => format!("bfloat{bits}"),
        Code::COMPLEX => format!("complex{bits}"),
        Code::BOOL => "bool".to_owned(),
        Code::FLOAT8_E4M3FN => "float8_e4m3fn".to_owned(),
        Code::FLOAT8_E5M2 => "float8_e5m2".to_owned(),
        Code(code) => format!("DLPack's type {code} of {bits} bits"),
    };
    match lanes {
        1 => scalar,
        _ => format!("vectors of {lanes} times {scalar}"),
    }
}
