//! A buffer that every thread writes its own part of.

pub(crate) mod domain;
mod mistakes;
mod owned;
mod red_black;
mod shares;
pub mod split;
mod tile;

use core::marker::PhantomData;

pub use owned::{Lockstep, Owned};
pub use red_black::{Around, Colour};
pub use shares::{RowShare, TileShare};
pub use tile::Tile;

use crate::parameter::{Parameter, by_address, by_pair, kind};
use crate::{Layout, Plain};
use domain::Linear;
use owned::Outputs;
use split::{Elements, Split};

/// A buffer that a kernel writes, in which each thread has its own elements. [`owned`](Self::owned) loops over them.
///
/// `S` says how the buffer is [split] into parts. Each part goes to exactly one thread or group, for any grid. Because
/// the split is in the type, all threads divide the buffer in the same way, and no two can hold a reference to the same
/// element.
///
/// For an `Out<T>` the launcher takes a `&mut Buffer<T>`.
pub struct Out<'a, T, S: Split = Elements> {
    start: *mut T,
    len: usize,
    geometry: <S::Extra as Parameter>::Received<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T: Plain, S: Split> Out<'a, T, S> {
    /// The number of elements in the whole buffer.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the buffer has no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A grid-stride loop over this thread's parts and their indices: `for (i, y) in y.owned() { .. }`.
    ///
    /// Threads make different numbers of passes, so a body with a barrier or a shuffle needs
    /// [`lockstep`](Self::lockstep), or a split [for each group](split::Per).
    #[doc(alias = "grid-stride loop")]
    #[inline]
    pub fn owned(self) -> Owned<Self> {
        Owned(self)
    }

    /// Like [`owned`](Self::owned), but the whole block makes the same number of passes, so the body
    /// may hold barriers and shuffles. A thread whose index is past the end gets `None`.
    #[inline]
    pub fn lockstep(self) -> Lockstep<Self>
    where
        S: Split<Domain = Linear>,
    {
        self.owned().lockstep()
    }
}

impl<'a, T: Plain, S: Split> Outputs for Out<'a, T, S> {
    type Domain = S::Domain;
    type Part = S::Part<'a, T>;

    #[inline(always)]
    fn domain(&self) -> S::Domain {
        S::domain(&self.geometry, self.len)
    }

    #[inline(always)]
    unsafe fn part(&self, index: domain::Index<S::Domain>) -> Self::Part {
        // SAFETY: the caller's promise, and the launcher checked the geometry against the length.
        unsafe { S::part(self.start, self.len, &self.geometry, index) }
    }
}

/// A buffer that nothing else in the launch refers to.
pub struct Exclusive<T>(PhantomData<T>);

// SAFETY: only `unsafe` code can use the pointer.
unsafe impl<T: Plain> Parameter for Exclusive<T> {
    type Kind = kind::Writes<T>;
    type Received<'a> = (*mut T, usize);
    const LAYOUT: Layout = T::LAYOUT;
    by_address!(&'static mut [T; 0]);

    #[inline(always)]
    unsafe fn lend((start, len): &mut Self::State) -> (*mut T, usize) {
        (start.as_mut_ptr(), *len)
    }
}

/// A buffer of which two threads may write the same element.
pub struct Aliased<T>(PhantomData<T>);

// SAFETY: only `unsafe` code can use the pointer.
unsafe impl<T: Plain> Parameter for Aliased<T> {
    type Kind = kind::Writes<T>;
    type Received<'a> = (*mut T, usize);
    const LAYOUT: Layout = T::LAYOUT;
    by_address!(*mut T);

    #[inline(always)]
    unsafe fn lend(state: &mut Self::State) -> (*mut T, usize) {
        *state
    }
}

// SAFETY: the launcher borrows the buffer exclusively, and the split keeps the parts apart.
unsafe impl<T: Plain, S: Split> Parameter for Out<'_, T, S> {
    type Kind = S::Kind<T>;
    type Received<'a> = Out<'a, T, S>;
    const LAYOUT: Layout = T::LAYOUT.with_field("out", 0, S::LAYOUT);
    by_pair!(S::Buffer<T>, S::Extra);

    #[inline(always)]
    unsafe fn lend((buffer, extra): &mut Self::State) -> Out<'_, T, S> {
        // SAFETY: the caller's promise.
        let ((start, len), geometry) =
            unsafe { (S::Buffer::<T>::lend(buffer), S::Extra::lend(extra)) };
        Out {
            start,
            len,
            geometry,
            borrow: PhantomData,
        }
    }
}
