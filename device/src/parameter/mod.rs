//! The types that a kernel can take as parameters, and how each is passed from the host.

mod buffers;
mod closure;
mod constant;
pub mod kind;
mod slots;

pub use closure::Closure;
#[doc(hidden)]
pub use closure::Unwrapped;
pub use constant::Constant;
pub use slots::{End, List, MAX_SLOTS, Packed, Pointer, Value};

use crate::{Layout, Plain};

/// A type that a kernel can take as a parameter.
///
/// A parameter is passed in one or more *slots*, each of which is a parameter of the PTX entry. A pointer gets a slot
/// of its own, so that it can be a Rust reference, which tells the optimiser that the buffer is read-only or unaliased.
/// A group's slots are simply those of its fields, so grouping costs nothing. `#[kernel]` handles every parameter
/// through this trait.
///
/// # Safety
///
/// The slots must be those that [`Self::Kind`] sends. What `lend` returns must allow no more than that
/// kind borrows, and must not outlive its state.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel parameter",
    label = "cannot go to a GPU",
    note = "a kernel takes numbers, `bool`, arrays and `#[derive(Clone, Copy, Plain)]` structs by value, `&[T]` to read a buffer, and `Out<T>` or `Cells<T>` to write one",
    note = "`#[derive(Parameter)]` makes one of a struct of those, or of an enum with no fields"
)]
pub unsafe trait Parameter {
    /// What the launcher takes and sends; one of [`kind`].
    type Kind;
    /// Its slots, followed by `Rest`.
    type Slots<Rest: List>: List;
    /// The state that each thread keeps for this parameter while the kernel runs.
    type State;
    /// `Self`, borrowing for `'a`.
    type Received<'a>;
    /// The layout of the value, or of a buffer's element.
    const LAYOUT: Layout;

    /// Takes its slots off the list.
    fn open<Rest: List>(slots: Self::Slots<Rest>) -> (Self::State, Rest);

    /// Makes the value that the kernel's function receives.
    ///
    /// # Safety
    ///
    /// The slots must come from a launcher, and each thread may call this once.
    unsafe fn lend(state: &mut Self::State) -> Self::Received<'_>;

    /// Runs in every thread once the kernel has returned.
    ///
    /// # Safety
    ///
    /// As for `lend`.
    #[inline(always)]
    unsafe fn close(_state: Self::State) {}
}

/// A parameter that travels as its own bytes: [`Plain`] data, or a [`Closure`].
///
/// # Safety
///
/// `write_bytes` must leave a value that is valid on the GPU.
pub unsafe trait ByValue:
    Copy + 'static + for<'a> Parameter<Kind = kind::Value<Self>, Received<'a> = Self>
{
    /// # Safety
    ///
    /// `to` must be valid for writing `size_of::<Self>()` bytes. It need not be aligned.
    #[doc(hidden)]
    unsafe fn write_bytes(&self, to: *mut u8);
}

// SAFETY: any bits are a valid value.
unsafe impl<T: Plain> ByValue for T {
    #[inline(always)]
    unsafe fn write_bytes(&self, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { self.write_fields(to) }
    }
}

/// The items of a [`Parameter`] that is one value, whose slot is itself or a [`Packed`] of it.
#[macro_export]
#[doc(hidden)]
macro_rules! by_value {
    ($slot:ty) => {
        type Kind = $crate::parameter::kind::Value<Self>;
        type Slots<__Rest: $crate::parameter::List> = $crate::parameter::Value<$slot, __Rest>;
        type State = $slot;
        type Received<'__launch> = Self;

        #[inline(always)]
        fn open<__Rest: $crate::parameter::List>(slots: Self::Slots<__Rest>) -> ($slot, __Rest) {
            (slots.0, slots.1)
        }

        #[inline(always)]
        unsafe fn lend(state: &mut $slot) -> Self {
            // SAFETY: the slot has the value's own bytes.
            unsafe { ::core::mem::transmute_copy(state) }
        }
    };
}

/// The items of a [`Parameter`] that is a buffer's address, as a `$pointer`, and its length.
macro_rules! by_address {
    ($pointer:ty) => {
        type Slots<Rest: $crate::parameter::List> =
            $crate::parameter::Pointer<$pointer, $crate::parameter::Value<usize, Rest>>;
        type State = ($pointer, usize);

        #[inline(always)]
        fn open<Rest: $crate::parameter::List>(slots: Self::Slots<Rest>) -> (Self::State, Rest) {
            let $crate::parameter::Pointer(start, $crate::parameter::Value(len, rest)) = slots;
            ((start, len), rest)
        }
    };
}
pub(crate) use by_address;

/// The items of a [`Parameter`] that travels as `$first` and then `$second`.
macro_rules! by_pair {
    ($first:ty, $second:ty) => {
        type Slots<Rest: $crate::parameter::List> =
            <$first as Parameter>::Slots<<$second as Parameter>::Slots<Rest>>;
        type State = (<$first as Parameter>::State, <$second as Parameter>::State);

        #[inline(always)]
        fn open<Rest: $crate::parameter::List>(slots: Self::Slots<Rest>) -> (Self::State, Rest) {
            let (first, slots) = <$first as Parameter>::open(slots);
            let (second, rest) = <$second as Parameter>::open(slots);
            ((first, second), rest)
        }
    };
}
pub(crate) use by_pair;

// SAFETY: any word gives a valid `bool`.
unsafe impl Parameter for bool {
    type Kind = kind::Numbered<bool>;
    type Slots<Rest: List> = Value<u32, Rest>;
    type State = u32;
    type Received<'a> = bool;
    const LAYOUT: Layout = Layout::of::<bool>("bool");

    #[inline(always)]
    fn open<Rest: List>(Value(number, rest): Value<u32, Rest>) -> (u32, Rest) {
        (number, rest)
    }

    #[inline(always)]
    unsafe fn lend(number: &mut u32) -> bool {
        *number != 0
    }
}

impl kind::Number for bool {
    fn number(&self) -> u32 {
        u32::from(*self)
    }
}
