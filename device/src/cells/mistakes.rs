//! Indexing, which newcomers try on shared memory and other `Cells`. It is declared with a bound that nothing
//! satisfies, so that the compile error can say what to write instead.

use core::ops::{Index, IndexMut};

use super::Cells;

#[diagnostic::on_unimplemented(
    message = "shared memory and other `Cells` cannot be indexed, because other threads may change an element",
    label = "read with `cells.get(i)`, and write with `cells.set(i, value)`",
    note = "for an atomic update, use `cells.atomic(i)`"
)]
pub trait Indexes {}

impl<T, P, I: Indexes> Index<I> for Cells<'_, T, P> {
    type Output = T;

    fn index(&self, _: I) -> &T {
        unreachable!("nothing implements `Indexes`")
    }
}

impl<T, P, I: Indexes> IndexMut<I> for Cells<'_, T, P> {
    fn index_mut(&mut self, _: I) -> &mut T {
        unreachable!("nothing implements `Indexes`")
    }
}
