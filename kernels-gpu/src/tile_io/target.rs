//! The part of a matrix in a buffer that some [`Sums`] go to.

use half::{bf16, f16};
use warpsmith::mma::{PerRow, Sums, round_pair};
use warpsmith::prelude::*;

/// The element types of a result: `f32`, `half::f16` and `half::bf16`.
pub trait Output: warpsmith::hopper::Output + Into<f32> {
    /// Rounds two values to the nearest of this type.
    #[doc(hidden)]
    fn round(values: [f32; 2]) -> [Self; 2];
}

impl Output for f32 {
    #[inline(always)]
    fn round(values: [f32; 2]) -> [f32; 2] {
        values
    }
}

macro_rules! halves {
    ($($half:ty),*) => {$(
        impl Output for $half {
            #[inline(always)]
            fn round(values: [f32; 2]) -> [Self; 2] {
                round_pair(values).0
            }
        }
    )*};
}
halves!(f16, bf16);

/// A thread's two rows of a tile that has the size of `Sums<N, WARPS>`, cut off at the edges of the matrix.
#[derive(Clone, Copy)]
pub struct Target<'a, O, const N: usize, const WARPS: usize> {
    rows: PerRow<Cells<'a, O>, WARPS>,
    /// Whether each of the thread's pairs is aligned, and is all inside the matrix or all outside it.
    has_pairs: bool,
}

impl<'a, O: Output, const N: usize, const WARPS: usize> Target<'a, O, N, WARPS> {
    /// The tile from `[top, left]` on, in the matrix that starts at element `start` of a buffer. `left` must be even.
    #[inline(always)]
    pub fn new(
        buffer: Cells<'a, O>,
        start: usize,
        [height, width]: [usize; 2],
        [top, left]: [usize; 2],
    ) -> Self {
        let matrix = buffer.slice(start..start + height * width);
        let len = width.saturating_sub(left).min(Sums::<N, WARPS>::COLUMNS);
        let rows = PerRow::numbers().map(
            #[inline(always)]
            |row| {
                // Neither `min` has any effect for a row inside the matrix. They remove a bounds check that differs
                // between threads, after which `ptxas` would not use its uniform registers.
                let first = ((top + row) * width + left).min(matrix.len());
                let rest = matrix.slice(first..matrix.len());
                rest.slice(0..rest.len().min(if top + row < height { len } else { 0 }))
            },
        );
        let has_pairs = width.is_multiple_of(2) && matrix.runs::<2>().is_some();
        Self { rows, has_pairs }
    }

    /// Replaces each of the sums that is inside the matrix with `function` of its row and column in the tile, its
    /// value, and its row's cells.
    #[cfg(feature = "sm80")]
    #[inline(always)]
    pub fn map_inside(
        self,
        sums: Sums<N, WARPS>,
        mut function: impl FnMut(usize, usize, f32, Cells<O>) -> f32,
    ) -> Sums<N, WARPS> {
        sums.map_with(
            PerRow::numbers().zip(self.rows, |row, cells| (row, cells)),
            #[inline(always)]
            |(row, cells), column, value| match column < cells.len() {
                true => function(row, column, value, cells),
                false => value,
            },
        )
    }

    /// Adds `factor` times what the matrix holds to the sums that are inside it.
    #[cfg(feature = "sm80")]
    #[inline(always)]
    pub fn add_scaled(self, sums: Sums<N, WARPS>, factor: f32) -> Sums<N, WARPS> {
        let whole = self.rows.map(
            #[inline(always)]
            |cells| match cells.len() == Sums::<N, WARPS>::COLUMNS {
                true => cells.runs::<2>(),
                false => None,
            },
        );
        let Some(rows) = whole.transpose() else {
            return self.map_inside(
                sums,
                #[inline(always)]
                |_, column, sum, old| sum + factor * old.get(column).into(),
            );
        };
        // With no test between them, many loads are in flight at once.
        sums.map_pairs_with(
            rows,
            #[inline(always)]
            |pairs, column, [a, b]| {
                let old = pairs.get(column / 2);
                [a + factor * old[0].into(), b + factor * old[1].into()]
            },
        )
    }

    /// Rounds and stores the sums that are inside the matrix.
    #[inline(always)]
    pub fn store(self, sums: Sums<N, WARPS>) {
        if self.has_pairs {
            let rows = self.rows.map(
                #[inline(always)]
                |cells| {
                    (
                        cells.runs::<2>().expect("the rows are aligned"),
                        cells.cast::<[O; 2]>().len(),
                    )
                },
            );
            sums.for_each_pair_with(
                rows,
                #[inline(always)]
                |(pairs, len), column, values| {
                    if column / 2 < len {
                        pairs.set(column / 2, O::round(values));
                    }
                },
            );
        } else {
            sums.for_each_pair_with(
                self.rows,
                #[inline(always)]
                |cells, column, values| {
                    let values = O::round(values);
                    unrolled!(for i in 0..2 => if column + i < cells.len() {
                        cells.set(column + i, values[i]);
                    });
                },
            );
        }
    }
}
