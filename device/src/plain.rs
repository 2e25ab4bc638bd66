//! The data that can cross between the host and a GPU.

use core::num::NonZero;

use crate::Layout;
use crate::parameter::{Packed, Parameter, kind};

/// Plain old data, which can be stored on a GPU: it holds no pointer, and every bit pattern is a valid value. Numbers,
/// `Option<NonZero<_>>`, arrays of plain data and structs with `#[derive(Plain)]` qualify.
///
/// Buffers, shared memory and shuffles hold only such types, so a race or an unwritten slot can give
/// a wrong number, but never an invalid value.
///
/// # Safety
///
/// Every bit pattern must be a valid `Self`, `Self` must hold no pointer, and the items below must
/// be as they are described. Use the derive.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored on a GPU",
    label = "not plain data",
    note = "plain data is numbers, arrays of plain data, and structs with `#[derive(Clone, Copy, Plain)]`"
)]
pub unsafe trait Plain:
    Copy + 'static + for<'a> Parameter<Kind = kind::Value<Self>, Received<'a> = Self>
{
    /// Whether some byte of the type belongs to no field.
    #[doc(hidden)]
    const PADDED: bool;

    /// Writes the fields to `to` and leaves the padding between them as it is.
    ///
    /// # Safety
    ///
    /// `to` must be valid for writing `size_of::<Self>()` bytes. It need not be aligned.
    #[doc(hidden)]
    unsafe fn write_fields(self, to: *mut u8);
}

macro_rules! numbers {
    ($($(#[$hint:meta])? $number:ty => $value:ty),* $(,)?) => {$(
        $(#[$hint])?
        // SAFETY: a number has no padding, no pointer and no invalid bits.
        unsafe impl Plain for $number {
            const PADDED: bool = false;

            #[inline(always)]
            unsafe fn write_fields(self, to: *mut u8) {
                // SAFETY: the caller gives room for a `Self`.
                unsafe { to.cast::<Self>().write_unaligned(self) }
            }
        }

        $(#[$hint])?
        // SAFETY: the value slot has the number's own bytes.
        unsafe impl Parameter for $number {
            const LAYOUT: Layout = Layout::of::<Self>(stringify!($number));
            crate::by_value!($value);
        }
    )*};
}

numbers! {
    u8 => u8, u16 => u16, u32 => u32, u64 => u64, usize => usize, u128 => Packed<u128>,
    i8 => i8, i16 => i16, i32 => i32, i64 => i64, isize => isize, i128 => Packed<i128>,
    f32 => f32, f64 => f64,
}

/// Rust guarantees that an `Option<NonZero<_>>` has the layout of its integer, with zero for `None`. These types are
/// kept out of the list of implementors in rustc's error messages.
macro_rules! options {
    ($($integer:ty),*) => {
        numbers!($(#[diagnostic::do_not_recommend] Option<NonZero<$integer>> => $integer),*);
    };
}

options!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

// SAFETY: an array adds no padding, pointer or invalid bits to its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const PADDED: bool = T::PADDED;

    #[inline(always)]
    unsafe fn write_fields(self, to: *mut u8) {
        for (i, element) in self.iter().enumerate() {
            // SAFETY: element `i` lies within the room that the caller gives.
            unsafe { element.write_fields(to.add(i * size_of::<T>())) }
        }
    }
}

// SAFETY: the value slot has the array's own bytes.
unsafe impl<T: Plain, const N: usize> Parameter for [T; N] {
    const LAYOUT: Layout = Layout::of::<Self>("array").with_field("", N, T::LAYOUT);
    crate::by_value!(Packed<Self>);
}
