//! A buffer that a kernel reads from constant memory.

use core::marker::PhantomData;
use core::ops::Deref;

use super::{List, Parameter, Value, kind};
use crate::{Layout, Plain, generator};

/// A value of up to 64 KiB in constant memory, which the host or another kernel sets: CUDA's `__constant__` with
/// `cudaMemcpyToSymbolAsync`. It dereferences to the value.
///
/// As for a `&T`, the launcher takes a `&Buffer<T>` of one element. If that has changed, the launch first copies it to
/// the kernel's constant memory, which is fast where all lanes of a warp read the same address.
#[derive(Clone, Copy)]
pub struct Constant<'a, T>(&'a T);

impl<T> Deref for Constant<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

/// The slot, which holds the buffer's address for the runtime to copy from. Only a launch can make one.
#[repr(transparent)]
pub struct Source<T>(u64, PhantomData<T>);

// SAFETY: the launcher checks that there is an element, and nothing writes its copy while the kernel runs.
unsafe impl<T: Plain> Parameter for Constant<'_, T> {
    type Kind = kind::ReadsOne<T>;
    type Slots<Rest: List> = Value<Source<T>, Rest>;
    type State = *const T;
    type Received<'a> = Constant<'a, T>;
    const LAYOUT: Layout = {
        assert!(size_of::<T>() != 0, "a `Constant` needs at least one byte");
        T::LAYOUT.tagged("constant")
    };

    #[inline(always)]
    fn open<Rest: List>(Value(source, rest): Self::Slots<Rest>) -> (*const T, Rest) {
        (generator::constant_copy(source.0), rest)
    }

    #[inline(always)]
    unsafe fn lend(copy: &mut *const T) -> Constant<'_, T> {
        // SAFETY: the copy has the size and alignment of a `T`, and any bits are a valid one.
        Constant(unsafe { &**copy })
    }
}
