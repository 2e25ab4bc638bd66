//! Two 16-bit floats that are one word.

use crate::parameter::Packed;
use crate::{Layout, Parameter, Plain};

/// Two `f16` or two `bf16` that are aligned to 4 bytes, like CUDA's `half2`. One atomic instruction adds to both.
///
/// Each half of that add is atomic, but the two need not be so together.
///
/// `cells.cast::<Pair<f16>>()` gives the pairs of some [`Cells`](crate::Cells).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(4))]
pub struct Pair<T>(pub [T; 2]);

// SAFETY: it is an array of plain data, and any padding after it.
unsafe impl<T: Plain> Plain for Pair<T> {
    const PADDED: bool = T::PADDED || size_of::<Self>() > size_of::<[T; 2]>();

    #[inline(always)]
    unsafe fn write_fields(self, to: *mut u8) {
        // SAFETY: the array starts the pair, for which the caller gives room.
        unsafe { self.0.write_fields(to) }
    }
}

// SAFETY: the value slot has the pair's own bytes.
unsafe impl<T: Plain> Parameter for Pair<T> {
    const LAYOUT: Layout = Layout::of::<Self>("pair").with_field("", 2, T::LAYOUT);
    crate::by_value!(Packed<Self>);
}
