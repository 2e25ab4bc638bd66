//! A kernel's slots as a list in the type system.
//!
//! A macro cannot count the slots of a type. So an entry has a fixed number of parameters, and those
//! past the end of its list are `()`, which every code generator leaves out.

use crate::hardware;

/// The most slots that a kernel can have.
pub const MAX_SLOTS: usize = 64;

/// A list of slots.
pub trait List {
    /// The first slot.
    type Head;
    /// The others.
    type Tail: List;
    /// The number of slots.
    const LEN: usize;

    /// The list of `head` and then `tail`.
    fn join(head: Self::Head, tail: Self::Tail) -> Self;

    /// The same slots, with the origin of each pointer hidden from the optimiser.
    fn hide_pointers(self) -> Self;
}

/// No slots.
pub struct End;
/// A slot that holds a value, and the rest.
pub struct Value<V, Rest>(pub V, pub Rest);
/// A slot that holds a thin pointer or reference, and the rest.
pub struct Pointer<P, Rest>(pub P, pub Rest);

/// The slot of a struct or array. A parameter aligned above 16 bytes crashes both front ends, so
/// this lowers the alignment.
#[repr(C, packed(16))]
pub struct Packed<T>(pub T);

impl List for End {
    type Head = ();
    type Tail = End;
    const LEN: usize = 0;

    #[inline(always)]
    fn join((): (), End: End) -> End {
        End
    }

    #[inline(always)]
    fn hide_pointers(self) -> End {
        End
    }
}

impl<V, Rest: List> List for Value<V, Rest> {
    type Head = V;
    type Tail = Rest;
    const LEN: usize = 1 + Rest::LEN;

    #[inline(always)]
    fn join(value: V, rest: Rest) -> Self {
        Self(value, rest)
    }

    #[inline(always)]
    fn hide_pointers(self) -> Self {
        Self(self.0, self.1.hide_pointers())
    }
}

impl<P, Rest: List> List for Pointer<P, Rest> {
    type Head = P;
    type Tail = Rest;
    const LEN: usize = 1 + Rest::LEN;

    #[inline(always)]
    fn join(pointer: P, rest: Rest) -> Self {
        Self(pointer, rest)
    }

    #[inline(always)]
    fn hide_pointers(self) -> Self {
        const { assert!(size_of::<P>() == size_of::<*mut u8>()) };
        // SAFETY: the slot is a thin pointer, and gets its own address back.
        let hidden = unsafe {
            core::mem::transmute_copy(&hardware::opaque(core::mem::transmute_copy(&self.0)))
        };
        Self(hidden, self.1.hide_pointers())
    }
}
