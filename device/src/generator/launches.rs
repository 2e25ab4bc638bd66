//! In the GPU build of a whole program, each launch becomes a marker call that tells the compiler which kernel instance
//! is needed.

use core::any::type_name;
use core::marker::PhantomData;

use warpsmith_abi::Record;

use super::record;
use crate::parameter::{Closure, End, Packed, Pointer, Value};
use crate::signature::Signature;

unsafe extern "Rust" {
    /// See `warpsmith_abi::inferred::MARKER`.
    #[track_caller]
    safe fn warpsmith_launches(
        record: &'static Record,
        type_name: &str,
        holds_address: bool,
        captures_align: usize,
    );
}

/// Makes rustc generate the kernel's entry, and the compiler find it.
#[track_caller]
pub fn launches<K: Signature>() {
    warpsmith_launches(
        const { &record::<K>(K::PATH) },
        const { type_name::<K>() },
        const { <K::Slots as Addresses>::IN_VALUE },
        const { <K::Slots as Captures>::ALIGN },
    );
}

/// Holds for a type with no reference or pointer in it, to any depth.
auto trait NoAddress {}

impl<T: ?Sized> !NoAddress for &T {}
impl<T: ?Sized> !NoAddress for &mut T {}
impl<T: ?Sized> !NoAddress for *const T {}
impl<T: ?Sized> !NoAddress for *mut T {}
impl<T: ?Sized> NoAddress for PhantomData<T> {}

macro_rules! function_pointers {
    ($($first:ident $($rest:ident)*)?) => {
        impl<R $(, $first $(, $rest)*)?> !NoAddress for fn($($first $(, $rest)*)?) -> R {}
        impl<R $(, $first $(, $rest)*)?> !NoAddress for unsafe fn($($first $(, $rest)*)?) -> R {}
        impl<R $(, $first $(, $rest)*)?> !NoAddress for extern "C" fn($($first $(, $rest)*)?) -> R {}
        impl<R $(, $first $(, $rest)*)?> !NoAddress for unsafe extern "C" fn($($first $(, $rest)*)?) -> R {}
        $(function_pointers!($($rest)*);)?
    };
}
function_pointers!(A B C D E F G H I J K L M N O P);

/// A list of slots, or what one slot holds.
trait Addresses {
    /// Whether a slot that is sent by value holds an address of the host's.
    const IN_VALUE: bool;
}

impl<T> Addresses for T {
    default const IN_VALUE: bool = true;
}

impl Addresses for End {
    const IN_VALUE: bool = false;
}

impl<P, Rest> Addresses for Pointer<P, Rest> {
    const IN_VALUE: bool = Rest::IN_VALUE;
}

impl<V: NoAddress, Rest> Addresses for Value<V, Rest> {
    const IN_VALUE: bool = Rest::IN_VALUE;
}

/// A list of slots.
trait Captures {
    /// The greatest alignment of a closure in it that captures something, or zero.
    const ALIGN: usize;
}

impl<T> Captures for T {
    default const ALIGN: usize = 0;
}

impl<P, Rest> Captures for Pointer<P, Rest> {
    const ALIGN: usize = Rest::ALIGN;
}

impl<V, Rest> Captures for Value<V, Rest> {
    default const ALIGN: usize = Rest::ALIGN;
}

impl<F, Rest> Captures for Value<Packed<Closure<F>>, Rest> {
    const ALIGN: usize = match size_of::<F>() > 0 && align_of::<F>() > Rest::ALIGN {
        true => align_of::<F>(),
        false => Rest::ALIGN,
    };
}
