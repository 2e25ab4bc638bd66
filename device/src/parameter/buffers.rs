//! Rust's own references and pointers as parameters.

use core::slice;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use super::{List, Parameter, Pointer, by_address, kind};
use crate::{Layout, Plain};

// SAFETY: the launcher borrows the buffer shared, so nothing writes it while the kernel runs.
unsafe impl<T: Plain> Parameter for &[T] {
    type Kind = kind::Reads<T>;
    type Received<'a> = &'a [T];
    const LAYOUT: Layout = T::LAYOUT.tagged("slice");
    // An empty array, because a reference to one element would promise that there is one.
    by_address!(&'static [T; 0]);

    #[inline(always)]
    unsafe fn lend((start, len): &mut Self::State) -> &[T] {
        // SAFETY: the launcher sent the address and length of a live buffer.
        unsafe { slice::from_raw_parts(start.as_ptr(), *len) }
    }
}

// SAFETY: likewise, and the launcher checks that there is an element.
unsafe impl<T: Plain> Parameter for &T {
    type Kind = kind::ReadsOne<T>;
    type Slots<Rest: List> = Pointer<&'static T, Rest>;
    type State = &'static T;
    type Received<'a> = &'a T;
    const LAYOUT: Layout = T::LAYOUT.tagged("reference");

    #[inline(always)]
    fn open<Rest: List>(Pointer(value, rest): Self::Slots<Rest>) -> (&'static T, Rest) {
        (value, rest)
    }

    #[inline(always)]
    unsafe fn lend(value: &mut Self::State) -> &T {
        value
    }
}

macro_rules! pointers {
    ($($pointer:ty => $kind:ident),*) => {$(
        // SAFETY: only `unsafe` code can use a raw pointer.
        unsafe impl<T: Plain> Parameter for $pointer {
            type Kind = kind::$kind<T>;
            type Received<'a> = Self;
            const LAYOUT: Layout = T::LAYOUT.tagged(stringify!($pointer));
            by_address!(Self);

            #[inline(always)]
            unsafe fn lend(&mut (start, _): &mut Self::State) -> Self {
                start
            }
        }
    )*};
}

pointers!(*const T => Reads, *mut T => Writes);

macro_rules! atomics {
    ($($atomic:ty => $number:ty),*) => {$(
        // SAFETY: the launcher borrows the buffer exclusively, and every access to it is atomic.
        unsafe impl Parameter for &[$atomic] {
            type Kind = kind::Writes<$number>;
            type Received<'a> = &'a [$atomic];
            const LAYOUT: Layout = <$number>::LAYOUT.tagged("atomics");
            by_address!(*const $atomic);

            #[inline(always)]
            unsafe fn lend(&mut (start, len): &mut Self::State) -> &[$atomic] {
                // SAFETY: the launcher sent a live buffer of numbers, each aligned to its size.
                unsafe { slice::from_raw_parts(start, len) }
            }
        }
    )*};
}

atomics!(AtomicU32 => u32, AtomicI32 => i32, AtomicU64 => u64, AtomicI64 => i64);
