//! Operations that newcomers try on an `Out`, and that it cannot allow. They are declared with bounds that nothing
//! satisfies, so that the compile error can explain why, and what to write instead.

use core::iter::Enumerate;
use core::ops::{Index, IndexMut};

use super::owned::{Outputs, OwnedIter};
use super::split::Split;
use super::{Out, Owned};

#[diagnostic::on_unimplemented(
    message = "an `Out` cannot be indexed, because two threads could pick one element",
    label = "walk this thread's own with `for (i, element) in out.owned()`",
    note = "to write anywhere, take `Cells<T>` and use `set`"
)]
pub trait Indexes {}

impl<T, S: Split, I: Indexes> Index<I> for Out<'_, T, S> {
    type Output = T;

    fn index(&self, _: I) -> &T {
        unreachable!("nothing implements `Indexes`")
    }
}

impl<T, S: Split, I: Indexes> IndexMut<I> for Out<'_, T, S> {
    fn index_mut(&mut self, _: I) -> &mut T {
        unreachable!("nothing implements `Indexes`")
    }
}

#[diagnostic::on_unimplemented(
    message = "an `Out` cannot be cloned, because a thread would then hold each element twice",
    label = "do all the work in one loop over `owned()`",
    note = "to come back to an element, take `Cells<T>`, which is `Copy`"
)]
pub trait Clones {}

impl<T, S: Split> Out<'_, T, S> {
    #[doc(hidden)]
    #[allow(clippy::should_implement_trait, reason = "it exists to say why not")]
    pub fn clone(&self) -> Self
    where
        Self: Clones,
    {
        unreachable!("nothing implements `Clones`")
    }
}

#[diagnostic::on_unimplemented(
    message = "`enumerate` would count within each thread, not within the buffer",
    label = "remove this; `owned()` already gives `(index, element)`"
)]
pub trait Enumerates {}

impl<O: Outputs> Owned<O> {
    #[doc(hidden)]
    pub fn enumerate(self) -> Enumerate<OwnedIter<O>>
    where
        O: Enumerates,
    {
        self.into_iter().enumerate()
    }
}
