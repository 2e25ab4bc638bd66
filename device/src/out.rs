//! A buffer that every thread writes its own part of.

use core::marker::PhantomData;

use crate::parameter::{Parameter, kind};
use crate::{Layout, Plain, grid, thread};

/// A buffer that a kernel writes. Thread `t` of `n` owns the elements `t`, `t + n`, `t + 2n` and so
/// on, so no two threads can reach the same one, whatever the shape of the launch.
///
/// The launcher takes a `&mut Buffer<T>` for it.
pub struct Out<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T> Out<'a, T> {
    /// The length of the whole buffer.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the buffer has no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// This thread's elements with their indices: `for (i, y) in y.owned() { .. }`.
    ///
    /// Threads make different numbers of passes, so a body with a barrier or a shuffle needs
    /// [`lockstep`](Self::lockstep).
    #[inline]
    pub fn owned(self) -> Owned<Self> {
        Owned(self)
    }

    /// Like [`owned`](Self::owned), but the whole block makes the same number of passes, so the body
    /// may hold barriers and shuffles. A thread whose index is past the end gets `None`.
    #[inline]
    pub fn lockstep(self) -> Lockstep<'a, T> {
        Lockstep {
            out: self,
            index: thread::index(),
        }
    }
}

// SAFETY: the launcher borrows the buffer exclusively, and `Out` lends each element to one thread.
unsafe impl<T: Plain> Parameter for Out<'_, T> {
    type Kind = kind::Writes<T>;
    type Pointer = &'static mut [T; 0];
    type Value = usize;
    type Received<'a> = Out<'a, T>;
    const LAYOUT: Layout = T::LAYOUT.tagged("out");

    #[inline(always)]
    unsafe fn receive(start: Self::Pointer, len: usize, _: &()) -> Out<'_, T> {
        Out {
            start: start.as_mut_ptr(),
            len,
            borrow: PhantomData,
        }
    }
}

mod sealed {
    /// One output, or several of one length.
    pub trait Outputs {
        type Element;

        fn count(&self) -> usize;

        /// # Safety
        ///
        /// `index` must be below `count()`, belong to this thread, and be asked for only once.
        unsafe fn element(&self, index: usize) -> Self::Element;
    }
}
use sealed::Outputs;

impl<'a, T> Outputs for Out<'a, T> {
    type Element = &'a mut T;

    #[inline]
    fn count(&self) -> usize {
        self.len
    }

    #[inline]
    unsafe fn element(&self, index: usize) -> &'a mut T {
        // SAFETY: the element is in bounds, and nothing else refers to it.
        unsafe { &mut *self.start.add(index) }
    }
}

/// Two outputs of one length, from [`Owned::zip`].
pub struct Zip<A, B>(A, B);

impl<A: Outputs, B: Outputs> Outputs for Zip<A, B> {
    type Element = (A::Element, B::Element);

    #[inline]
    fn count(&self) -> usize {
        self.0.count()
    }

    #[inline]
    unsafe fn element(&self, index: usize) -> Self::Element {
        // SAFETY: `zip` checked that the lengths are equal, so the caller's promise covers both.
        unsafe { (self.0.element(index), self.1.element(index)) }
    }
}

/// A thread's elements, from [`Out::owned`].
///
/// It is not an `Iterator`, because `zip`, `enumerate` and `skip` would count per thread, and give
/// another result for each shape of launch.
#[must_use = "loop over it with `for`"]
pub struct Owned<O>(O);

impl<O: Outputs> Owned<O> {
    /// Walks a second output too: `for (i, (a, b)) in a.owned().zip(b.owned())`.
    ///
    /// # Panics
    ///
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn zip<P: Outputs>(self, other: Owned<P>) -> Owned<Zip<O, P>> {
        assert!(
            self.0.count() == other.0.count(),
            "zipped outputs differ in length"
        );
        Owned(Zip(self.0, other.0))
    }
}

impl<O: Outputs> IntoIterator for Owned<O> {
    type Item = (usize, O::Element);
    type IntoIter = OwnedIter<O>;

    #[inline]
    fn into_iter(self) -> OwnedIter<O> {
        OwnedIter {
            outputs: self.0,
            index: thread::index(),
        }
    }
}

/// The iterator behind [`Owned`].
pub struct OwnedIter<O> {
    outputs: O,
    index: usize,
}

impl<O: Outputs> Iterator for OwnedIter<O> {
    type Item = (usize, O::Element);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.index;
        if index >= self.outputs.count() {
            return None;
        }
        // Cannot wrap: the runtime keeps lengths and thread counts below 2^63.
        self.index += grid::threads();
        // SAFETY: the index is in bounds, is this thread's by the stride, and only grows.
        Some((index, unsafe { self.outputs.element(index) }))
    }
}

/// A thread's elements in step with its block, from [`Out::lockstep`].
#[must_use = "loop over it with `for`"]
pub struct Lockstep<'a, T> {
    out: Out<'a, T>,
    index: usize,
}

impl<'a, T> IntoIterator for Lockstep<'a, T> {
    type Item = (usize, Option<&'a mut T>);
    type IntoIter = LockstepIter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        LockstepIter(self)
    }
}

/// The iterator behind [`Lockstep`].
pub struct LockstepIter<'a, T>(Lockstep<'a, T>);

impl<'a, T> Iterator for LockstepIter<'a, T> {
    type Item = (usize, Option<&'a mut T>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let Lockstep { out, index } = &mut self.0;
        let current = *index;
        if current - thread::index_in_block() >= out.len {
            return None;
        }
        *index += grid::threads();
        // SAFETY: the index is in bounds, is this thread's by the stride, and only grows.
        let element = (current < out.len).then(|| unsafe { out.element(current) });
        Some((current, element))
    }
}
