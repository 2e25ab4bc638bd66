//! One argument of a kernel that is loaded at run time.

use core::any::type_name;
use core::fmt;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_ptx::{Class, Parameter};

use crate::Plain;
use crate::host::memory::allocation::Allocation;
use crate::host::memory::buffer::{Buffer, bytes_of};
use crate::host::memory::texture::TextureObject;
use crate::host::memory::view::{View, ViewMut};
use crate::host::order::history::{Access, Mode};

/// One argument in [`Parameters`](crate::Parameters).
///
/// Numbers, `bool` and `&TextureObject` convert into a value. So do a `&Buffer` that the kernel reads, and a
/// `&mut Buffer` that it may write. For other arguments, use [`Device::tensor_map`](crate::Device::tensor_map) or
/// the functions below.
///
/// A buffer is passed as its address, with no length, and a texture as its `cudaTextureObject_t`. The value keeps
/// the buffer or the texture alive.
#[derive(Clone)]
pub struct Value {
    pub(super) bytes: Vec<u8>,
    sort: Sort,
    /// The name of the value's type in error messages.
    pub(super) name: &'static str,
    pub(super) buffer: Option<(Access, Arc<Allocation>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Integer,
    Float,
    /// Untyped bytes, which match any parameter of the same size.
    Bytes,
}

impl Value {
    /// A null pointer.
    pub fn null() -> Self {
        Self {
            name: "null",
            ..Self::address(0)
        }
    }

    /// A raw device pointer, to memory that is not in a [`Buffer`].
    pub fn address(address: u64) -> Self {
        Self {
            name: "a pointer",
            ..address.into()
        }
    }

    /// The bytes of any plain data, such as a struct, an array or an `f16`.
    pub fn of<T: Plain>(value: T) -> Self {
        Self {
            name: type_name::<T>(),
            ..Self::from_bytes(&bytes_of(&value))
        }
    }

    /// Raw bytes, for any parameter of the same size.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.to_vec(),
            sort: Sort::Bytes,
            name: "raw data",
            buffer: None,
        }
    }

    fn pointer<T>(buffer: &Buffer<T>, mode: Mode) -> Self {
        let kept = (buffer.access(mode), buffer.allocation.clone());
        Self {
            name: "a buffer",
            buffer: Some(kept),
            ..buffer.address.into()
        }
    }

    pub(in crate::host) fn tensor_map<T>(map: &[u8], buffer: &Buffer<T>, mode: Mode) -> Self {
        Self {
            name: "a tensor map",
            buffer: Self::pointer(buffer, mode).buffer,
            ..Self::from_bytes(map)
        }
    }

    /// Whether the value matches the parameter in size, and as an integer or a float. Signedness is not compared,
    /// because compilers declare signed parameters as unsigned.
    pub(super) fn suits(&self, parameter: &Parameter) -> bool {
        let other = match parameter.ty.class() {
            Class::Bits => None,
            Class::Float => Some(Sort::Integer),
            _ => Some(Sort::Float),
        };
        self.bytes.len() == parameter.size && Some(self.sort) != other
    }
}

macro_rules! numbers {
    ($sort:ident: $($number:ty),*) => {$(
        impl From<$number> for Value {
            fn from(number: $number) -> Self {
                Self { sort: Sort::$sort, ..Self::of(number) }
            }
        }
    )*};
}

numbers!(Integer: u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
numbers!(Float: f32, f64);

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self {
            name: "bool",
            ..u8::from(flag).into()
        }
    }
}

macro_rules! buffers {
    ($($buffer:ty => $mode:ident),*) => {$(
        impl<T> From<$buffer> for Value {
            fn from(buffer: $buffer) -> Self {
                Self::pointer(buffer, Mode::$mode)
            }
        }
    )*};
}

buffers!(&Buffer<T> => Read, &View<'_, T> => Read, &ViewMut<'_, T> => Read, &mut Buffer<T> => Update, &mut ViewMut<'_, T> => Update);

impl<T, const D: usize> From<&TextureObject<T, D>> for Value {
    fn from(texture: &TextureObject<T, D>) -> Self {
        Self {
            name: "a texture",
            buffer: Some((texture.access(Mode::Read), texture.allocation.clone())),
            ..texture.raw.object.into()
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {:02x?}", self.name, self.bytes)
    }
}
