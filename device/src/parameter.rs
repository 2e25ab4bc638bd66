//! What a kernel can take, and how each kind of parameter travels.

use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use crate::{Layout, Plain};

/// A type that a kernel can take as a parameter.
///
/// A parameter travels in two slots, a pointer and then a value, and a slot of size zero is left
/// out. The pointer has a slot of its own so that it can be a reference: that is how the optimiser
/// learns that a buffer is read-only or unaliased. `#[kernel]` knows nothing but this trait.
///
/// # Safety
///
/// The slots must be those that [`Self::Kind`] sends. What `receive` returns must allow no more
/// than that kind borrows, and must not outlive `'a`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel parameter",
    label = "cannot go to a GPU",
    note = "a kernel takes numbers, `bool`, arrays, structs with `#[derive(Clone, Copy, Plain)]`, `&[T]` to read a buffer, `Out<T>` to write one, and slices of atomics"
)]
pub unsafe trait Parameter {
    /// What the launcher takes and sends; one of [`kind`].
    type Kind;
    /// The first slot.
    type Pointer;
    /// The second slot.
    type Value;
    /// `Self`, borrowing for `'a`.
    type Received<'a>;
    /// The layout of the value, or of a buffer's element.
    const LAYOUT: Layout;

    /// Rebuilds the parameter on the device, for no longer than `launch` is borrowed.
    ///
    /// # Safety
    ///
    /// The slots must come from a launcher, and each thread may call this once.
    unsafe fn receive(
        pointer: Self::Pointer,
        value: Self::Value,
        launch: &(),
    ) -> Self::Received<'_>;
}

/// What a launcher takes for a parameter, and what it sends.
pub mod kind {
    use core::marker::PhantomData;

    /// Takes a `T`, and sends its bytes as the value.
    pub struct Value<T>(PhantomData<T>);
    /// Takes a `bool`, and sends one byte as the value.
    pub struct Flag;
    /// Takes a `&Buffer<T>`, and sends its address and length.
    pub struct Reads<T>(PhantomData<T>);
    /// Takes a `&mut Buffer<T>`, and sends its address and length.
    pub struct Writes<T>(PhantomData<T>);
}

/// The value slot of a struct or array. A parameter aligned above 16 bytes crashes both code
/// generators, so this lowers the alignment.
#[repr(C, packed(16))]
pub struct Packed<T>(pub T);

// SAFETY: any byte gives a valid `bool`.
unsafe impl Parameter for bool {
    type Kind = kind::Flag;
    type Pointer = ();
    type Value = u8;
    type Received<'a> = bool;
    const LAYOUT: Layout = Layout::of::<bool>("bool");

    #[inline(always)]
    unsafe fn receive((): (), value: u8, _: &()) -> bool {
        value != 0
    }
}

// SAFETY: the launcher borrows the buffer shared, so nothing writes it while the kernel runs.
unsafe impl<T: Plain> Parameter for &[T] {
    type Kind = kind::Reads<T>;
    // An empty array, because a reference to one element would promise that there is one.
    type Pointer = &'static [T; 0];
    type Value = usize;
    type Received<'a> = &'a [T];
    const LAYOUT: Layout = T::LAYOUT.tagged("slice");

    #[inline(always)]
    unsafe fn receive(start: Self::Pointer, len: usize, _: &()) -> &[T] {
        // SAFETY: the launcher sent the address and length of a live buffer.
        unsafe { core::slice::from_raw_parts(start.as_ptr(), len) }
    }
}

macro_rules! atomics {
    ($($atomic:ty => $number:ty),*) => {$(
        // SAFETY: the launcher borrows the buffer exclusively, and every access to it is atomic.
        unsafe impl Parameter for &[$atomic] {
            type Kind = kind::Writes<$number>;
            type Pointer = *const $atomic;
            type Value = usize;
            type Received<'a> = &'a [$atomic];
            const LAYOUT: Layout = <$number>::LAYOUT.tagged("atomics");

            #[inline(always)]
            unsafe fn receive(start: Self::Pointer, len: usize, _: &()) -> &[$atomic] {
                // SAFETY: the launcher sent a live buffer of numbers, each aligned to its size.
                unsafe { core::slice::from_raw_parts(start, len) }
            }
        }
    )*};
}

atomics!(AtomicU32 => u32, AtomicI32 => i32, AtomicU64 => u64, AtomicI64 => i64);
