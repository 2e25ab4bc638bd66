//! Closures as parameters.

use core::ops::Deref;
use core::{hint, ptr};

use super::{ByValue, List, Packed, Parameter, Value, kind};
use crate::Layout;

/// A closure, or a struct of closures, as a value that a kernel can take.
///
/// A kernel whose parameter has an `Fn` bound needs no wrapper. This one is for a field of a `#[derive(Parameter)]`
/// group, and for a type that implements a trait which a generic kernel asks for.
///
/// What it captures is copied to the GPU, so that must hold no reference or pointer. The build refuses one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Closure<F>(pub F);

impl<F> Deref for Closure<F> {
    type Target = F;

    #[inline(always)]
    fn deref(&self) -> &F {
        &self.0
    }
}

// SAFETY: the slot has the value's own bytes. One compiler lays them out for both builds, and the GPU's refuses an address.
unsafe impl<F: Copy + Send + 'static> Parameter for Closure<F> {
    const LAYOUT: Layout = Layout::of::<F>("closure").with_field("", align_of::<F>(), u8::LAYOUT);
    crate::by_value!(Packed<Self>);
}

// SAFETY: it writes every byte of the value.
unsafe impl<F: Copy + Send + 'static> ByValue for Closure<F> {
    unsafe fn write_bytes(&self, to: *mut u8) {
        // SAFETY: the caller gives room for a `Self`.
        unsafe { ptr::copy_nonoverlapping(ptr::from_ref(self).cast(), to, size_of::<Self>()) };
        // A closure's padding cannot be located, so it is copied uninitialised. `black_box` makes the optimiser treat
        // those bytes as written.
        hint::black_box(to);
    }
}

/// What `#[kernel]` makes of a parameter with an `Fn` bound: a [`Closure`] that both sides see unwrapped.
pub struct Unwrapped<F>(F);

// SAFETY: it travels as a `Closure` does.
unsafe impl<F: Copy + Send + 'static> Parameter for Unwrapped<F> {
    type Kind = kind::Captures<F>;
    type Slots<Rest: List> = Value<Packed<Closure<F>>, Rest>;
    type State = Packed<Closure<F>>;
    type Received<'a> = F;
    const LAYOUT: Layout = Closure::<F>::LAYOUT;

    #[inline(always)]
    fn open<Rest: List>(slots: Self::Slots<Rest>) -> (Self::State, Rest) {
        Closure::<F>::open(slots)
    }

    #[inline(always)]
    unsafe fn lend(state: &mut Self::State) -> F {
        // SAFETY: the caller's promise.
        unsafe { Closure::<F>::lend(state).0 }
    }
}
