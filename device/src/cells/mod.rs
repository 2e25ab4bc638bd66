//! Memory that any thread may write.

mod atomic;
mod copy;
mod mail;
mod mistakes;
pub mod pipeline;
mod runs;
mod shared;

use core::marker::PhantomData;
use core::ops::Range;

pub use atomic::{Atomic, AtomicInteger, AtomicNumber, Scope, fence};
pub use mail::Mail;
pub use runs::{CellRuns, Runs};
#[doc(hidden)]
pub use shared::declare_shared;
pub use shared::{Shared, dynamic_shared};

use crate::hardware::atomic::Space;
use crate::parameter::{Parameter, by_address, kind};
use crate::{Layout, Plain};

/// The memory that some [`Cells`] are in: [`InBuffer`], [`InShared`] or [`InCluster`].
pub trait Place: Copy + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        const SPACE: super::Space;
    }
}

macro_rules! places {
    ($($(#[$doc:meta])* $name:ident = $space:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;
        impl Place for $name {}
        impl sealed::Sealed for $name {
            const SPACE: Space = Space::$space;
        }
    )*};
}

places! {
    /// In a buffer.
    InBuffer = Global;
    /// In the block's own shared memory.
    InShared = Shared;
    /// In the shared memory of some block of the cluster.
    InCluster = Generic;
}

/// Elements that any thread may read and write: a buffer to scatter into, or [shared memory](Shared).
///
/// `Cells` hand out values and never references. A race condition can therefore give a stale value, but cannot corrupt
/// anything, and the simulator's checker reports it. A barrier, or [atomics](Self::atomic) with a suitable ordering,
/// must come between one thread's `set` and another thread's `get`.
///
/// As a parameter, the launcher takes a `&mut Buffer<T>` for it.
#[derive(Clone, Copy)]
pub struct Cells<'a, T, P = InBuffer> {
    start: *mut T,
    len: usize,
    place: PhantomData<(&'a (), P)>,
}

impl<'a, T: Plain, P: Place> Cells<'a, T, P> {
    /// # Safety
    ///
    /// For `'a`, `start` must be aligned and valid for `len` elements, to which no reference exists.
    #[inline(always)]
    pub(crate) unsafe fn from_raw_parts(start: *mut T, len: usize) -> Self {
        Self {
            start,
            len,
            place: PhantomData,
        }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The element at `index`. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        check_index(index, self.len);
        // SAFETY: the index is in bounds.
        unsafe { self.get_unchecked(index) }
    }

    /// Stores `value` at `index`. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        check_index(index, self.len);
        // SAFETY: the index is in bounds.
        unsafe { self.set_unchecked(index, value) }
    }

    /// The element at `index`, for atomic operations. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn atomic(self, index: usize) -> Atomic<'a, T>
    where
        T: AtomicNumber,
    {
        check_index(index, self.len);
        // SAFETY: the index is in bounds, and a number is aligned to its size.
        unsafe { Atomic::from_ptr(self.start.add(index), P::SPACE) }
    }

    /// The elements in `range`. Panics if the range is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, range: Range<usize>) -> Self {
        let len = units(self.len)[range.clone()].len();
        // SAFETY: the range is in bounds.
        unsafe { Self::from_raw_parts(self.start.add(range.start), len) }
    }

    /// Reinterprets the memory as elements of type `U`, as many as fit.
    ///
    /// Panics if the memory is misaligned for `U`. Shared arrays and whole buffers are aligned to at least 16 bytes.
    #[doc(alias = "reinterpret_cast")]
    #[inline(always)]
    #[track_caller]
    pub fn cast<U: Plain>(self) -> Cells<'a, U, P> {
        const { assert!(size_of::<U>() > 0, "cannot count elements of no size") };
        let start = self.start.cast::<U>();
        assert!(
            align_of::<U>() <= align_of::<T>() || start.is_aligned(),
            "the cells are misaligned for that type"
        );
        // SAFETY: the elements are aligned and within the same bytes, and any bits are a valid `U`.
        unsafe { Cells::from_raw_parts(start, self.len * size_of::<T>() / size_of::<U>()) }
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_ptr(self) -> *mut T {
        self.start
    }

    /// [`get`](Self::get) with no check.
    ///
    /// # Safety
    ///
    /// `index` must be in bounds.
    #[inline(always)]
    pub unsafe fn get_unchecked(self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { copy::load(self.start.add(index)) }
    }

    /// [`set`](Self::set) with no check.
    ///
    /// # Safety
    ///
    /// `index` must be in bounds.
    #[inline(always)]
    pub unsafe fn set_unchecked(self, index: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { copy::store(self.start.add(index), value) }
    }
}

impl<'a, T: Plain, const N: usize, P: Place> Cells<'a, [T; N], P> {
    /// The elements of one array: `tile.row(y).get(x)`. Panics if `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn row(self, index: usize) -> Cells<'a, T, P> {
        check_index(index, self.len);
        // SAFETY: the array is in bounds.
        unsafe { Cells::from_raw_parts(self.start.add(index).cast(), N) }
    }
}

// SAFETY: the launcher borrows the buffer exclusively, and `Cells` makes no references.
unsafe impl<T: Plain> Parameter for Cells<'_, T> {
    type Kind = kind::Writes<T>;
    type Received<'a> = Cells<'a, T>;
    const LAYOUT: Layout = T::LAYOUT.tagged("cells");
    by_address!(*mut T);

    #[inline(always)]
    unsafe fn lend(&mut (start, len): &mut Self::State) -> Cells<'_, T> {
        // SAFETY: the launcher sent the address and length of a live buffer.
        unsafe { Cells::from_raw_parts(start, len) }
    }
}

/// Panics unless `index < len`. It indexes a slice, so that the panic reports both numbers without bringing in
/// `core::fmt`.
#[inline(always)]
#[track_caller]
pub(crate) fn check_index(index: usize, len: usize) {
    units(len)[index]
}

#[inline(always)]
fn units(len: usize) -> &'static [()] {
    // SAFETY: elements of no size need no memory.
    unsafe { core::slice::from_raw_parts(core::ptr::dangling(), len) }
}
