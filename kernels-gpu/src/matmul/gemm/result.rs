//! Takes the sums of a product to C. It works on `Sums` of any size, and so serves `mma` and `wgmma` alike.

use warpsmith::mma::Sums;
use warpsmith::prelude::*;

use super::{Epilogue, Place};
use crate::matmul::Shape;
use crate::tile_io::{Output, Target};

/// C, and how a sum is stored in it.
#[derive(Clone, Copy, Parameter)]
pub struct Destination<'a, O: Output, E: Epilogue> {
    /// All the matrices of the batch.
    pub c: Cells<'a, O>,
    /// What happens to a sum on its way there.
    pub update: Update<'a, E>,
}

/// How a product updates C, whether a kernel reaches C through cells or through a tensor map.
#[derive(Clone, Copy, Parameter)]
pub struct Update<'a, E: Epilogue> {
    /// The elements from the start of one matrix of C to the start of the next.
    pub batch_stride: usize,
    /// The multiplier of A B.
    pub alpha: f32,
    /// The multiplier of the old C, which is not read if this is zero.
    pub beta: f32,
    /// The function that is applied to each element just before it is stored.
    pub epilogue: E,
    /// The extra buffer that the epilogue can read.
    pub data: &'a [E::Data],
}

impl<'a, O: Output, E: Epilogue> Destination<'a, O, E> {
    /// Stores the [`values`](Self::values) of the sums whose first row and column are at `corner`. That column must
    /// be even. What lies outside C is dropped.
    #[inline(always)]
    pub(crate) fn store<const N: usize, const WARPS: usize>(
        self,
        shape: Shape,
        corner: Place,
        sums: Sums<N, WARPS>,
    ) {
        let values = self.values(shape, corner, sums);
        self.target(shape, corner).store(values);
    }

    /// The epilogue of `alpha * sums + beta * C`. What lies outside C is unspecified.
    #[inline(always)]
    pub(crate) fn values<const N: usize, const WARPS: usize>(
        self,
        shape: Shape,
        corner: Place,
        sums: Sums<N, WARPS>,
    ) -> Sums<N, WARPS> {
        let target = self.target(shape, corner);
        let mut values = sums.map(
            #[inline(always)]
            |_, _, sum| self.update.alpha * sum,
        );
        if self.update.beta != 0.0 {
            values = target.add_scaled(values, self.update.beta);
        }
        target.map_inside(
            values,
            #[inline(always)]
            |row, column, value, _| {
                let place = Place {
                    batch: corner.batch,
                    row: corner.row + row,
                    column: corner.column + column,
                };
                self.update.epilogue.apply(place, value, self.update.data)
            },
        )
    }

    #[inline(always)]
    fn target<const N: usize, const WARPS: usize>(
        self,
        Shape { m, n, .. }: Shape,
        Place { batch, row, column }: Place,
    ) -> Target<'a, O, N, WARPS> {
        Target::new(
            self.c,
            batch * self.update.batch_stride,
            [m, n],
            [row, column],
        )
    }
}
