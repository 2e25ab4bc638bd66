//! The buffers that a primitive reads.

use warpsmith::{Buffer, Plain};

use super::error::{Error, exactly};
use crate::primitives::Row;
use crate::primitives::columns::{ColumnsArguments, Nothing};

/// Buffers of one length whose elements make the row `R`: `&x`, `(&x, &y)` or `(&x, &y, &z)`.
pub trait Inputs<R: Row> {
    /// The common length of the buffers, and the arguments for the kernel's launcher.
    #[doc(hidden)]
    fn columns<'a>(
        &'a self,
        nothing: &'a Buffer<Nothing>,
    ) -> Result<(usize, ColumnsArguments<'a, R>), Error>;
}

impl<A: Plain> Inputs<(A,)> for &Buffer<A> {
    fn columns<'a>(
        &'a self,
        nothing: &'a Buffer<Nothing>,
    ) -> Result<(usize, ColumnsArguments<'a, (A,)>), Error> {
        let (a, b, c) = (*self, nothing, nothing);
        Ok((a.len(), ColumnsArguments { a, b, c }))
    }
}

impl<A: Plain, B: Plain> Inputs<(A, B)> for (&Buffer<A>, &Buffer<B>) {
    fn columns<'a>(
        &'a self,
        c: &'a Buffer<Nothing>,
    ) -> Result<(usize, ColumnsArguments<'a, (A, B)>), Error> {
        let (a, b) = *self;
        exactly("the second input", b.len(), a.len())?;
        Ok((a.len(), ColumnsArguments { a, b, c }))
    }
}

impl<A: Plain, B: Plain, C: Plain> Inputs<(A, B, C)> for (&Buffer<A>, &Buffer<B>, &Buffer<C>) {
    fn columns<'a>(
        &'a self,
        _: &'a Buffer<Nothing>,
    ) -> Result<(usize, ColumnsArguments<'a, (A, B, C)>), Error> {
        let (a, b, c) = *self;
        exactly("the second input", b.len(), a.len())?;
        exactly("the third input", c.len(), a.len())?;
        Ok((a.len(), ColumnsArguments { a, b, c }))
    }
}
