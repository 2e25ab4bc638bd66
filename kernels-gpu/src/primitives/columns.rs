//! Reads up to three inputs of one length.
//!
//! The inputs are *columns*, and their elements at one index form a *row*. A warp reads a *chunk* at a time, in
//! several *rounds*. In each round, each lane loads one *run* of consecutive rows with a vector load.

use warpsmith::prelude::*;
use warpsmith::warp::LANES;

/// The element of an input that is not there.
pub type Nothing = [u8; 0];

/// The input slices of a primitive's kernel. If the row type has fewer than three elements, the remaining slices
/// are empty.
#[derive(Clone, Copy, Parameter)]
pub struct Columns<'a, R: Row> {
    /// The first input.
    pub a: &'a [R::A],
    /// The second input.
    pub b: &'a [R::B],
    /// The third input.
    pub c: &'a [R::C],
}

/// The elements of all inputs at one index: a tuple of one, two or three kinds of plain data.
pub trait Row: Copy + 'static {
    #[doc(hidden)]
    type A: Plain;
    #[doc(hidden)]
    type B: Plain;
    #[doc(hidden)]
    type C: Plain;

    /// The row at `start + offset`, if `offset` is below `len`. That comparison is the only bounds check for each
    /// row.
    #[doc(hidden)]
    fn get(columns: Columns<Self>, start: usize, len: usize, offset: usize) -> Option<Self>;

    /// A function that loads run `i` of the `len` rows from `start` on, or `None` if an input is misaligned for
    /// vector loads.
    #[doc(hidden)]
    fn runs<const RUN: usize>(
        columns: Columns<Self>,
        start: usize,
        len: usize,
    ) -> Option<impl Fn(usize) -> [Self; RUN]>;
}

macro_rules! rows {
    ($(($($column:ident: $element:ident),*) without [$($absent:ident)*];)*) => {$(
        impl<$($element: Plain),*> Row for ($($element,)*) {
            $(type $element = $element;)*
            $(type $absent = Nothing;)*

            #[inline(always)]
            fn get(columns: Columns<Self>, start: usize, len: usize, offset: usize) -> Option<Self> {
                $(let $column = &columns.$column[start..][..len];)*
                Some(($(*$column.get(offset)?,)*))
            }

            #[inline(always)]
            fn runs<const RUN: usize>(columns: Columns<Self>, start: usize, len: usize) -> Option<impl Fn(usize) -> [Self; RUN]> {
                $(let $column = Runs::<_, RUN>::new(&columns.$column[start..][..len])?;)*
                Some(
                    #[inline(always)]
                    move |i| {
                        $(let $column = $column.get(i);)*
                        let mut rows = [($($column[0],)*); RUN];
                        unrolled!(for k in 0..RUN => rows[k] = ($($column[k],)*));
                        rows
                    },
                )
            }
        }
    )*};
}

rows! {
    (a: A) without [B C];
    (a: A, b: B) without [C];
    (a: A, b: B, c: C) without [];
}

/// The position in the chunk of this lane's element `k` of a round. In each round, adjacent lanes take adjacent
/// runs, so the warp's access is coalesced.
#[inline(always)]
pub fn place<const RUN: usize>(round: usize, k: usize) -> usize {
    (round * LANES + warp::lane()) * RUN + k
}

impl<R: Row> Columns<'_, R> {
    /// The length of each input.
    #[inline(always)]
    pub(super) fn len(self) -> usize {
        self.a.len()
    }

    /// This lane's part of the chunk at `start`, mapped, with `padding` for the indices from `end` on.
    #[inline(always)]
    pub(super) fn chunk<V: Copy, const RUN: usize, const ROUNDS: usize>(
        self,
        [start, end]: [usize; 2],
        padding: V,
        map: impl Fn(usize, R) -> V,
    ) -> [[V; RUN]; ROUNDS] {
        let len = LANES * RUN * ROUNDS;
        if start + len <= end
            && let Some(runs) = R::runs(self, start, len)
        {
            return whole_chunk(&runs, [start, 0], padding, map);
        }
        self.chunk_by_rows([start, end], padding, map)
    }

    /// Like [`chunk`](Self::chunk), with a scalar load for each row. It handles any alignment, and a partial chunk.
    #[inline(always)]
    pub(super) fn chunk_by_rows<V: Copy, const RUN: usize, const ROUNDS: usize>(
        self,
        [start, end]: [usize; 2],
        padding: V,
        map: impl Fn(usize, R) -> V,
    ) -> [[V; RUN]; ROUNDS] {
        let mut values = [[padding; RUN]; ROUNDS];
        let first = start + place::<RUN>(0, 0);
        if first < end {
            let len = (end - first).min(LANES * RUN * ROUNDS);
            unrolled!(for round in 0..ROUNDS => unrolled!(for k in 0..RUN => {
                let offset = round * LANES * RUN + k;
                if let Some(row) = R::get(self, first, len, offset) {
                    values[round][k] = map(first + offset, row);
                }
            }));
        }
        values
    }
}

/// This lane's part of the chunk at run number `first` of `runs`, whose rows begin at the index `start`. `any` only
/// initialises the array, and is overwritten.
#[inline(always)]
pub fn whole_chunk<R: Copy, V: Copy, const RUN: usize, const ROUNDS: usize>(
    runs: &impl Fn(usize) -> [R; RUN],
    [start, first]: [usize; 2],
    any: V,
    map: impl Fn(usize, R) -> V,
) -> [[V; RUN]; ROUNDS] {
    let mut values = [[any; RUN]; ROUNDS];
    unrolled!(for round in 0..ROUNDS => {
        let run = first + round * LANES + warp::lane();
        let rows = runs(run);
        unrolled!(for k in 0..RUN => values[round][k] = map(start + run * RUN + k, rows[k]));
    });
    values
}

/// The values of a run, combined.
#[inline(always)]
pub fn of_run<V: Copy, const RUN: usize>(combine: impl Fn(V, V) -> V, run: [V; RUN]) -> V {
    let mut total = run[0];
    unrolled!(for k in 0..RUN => if k > 0 {
        total = combine(total, run[k]);
    });
    total
}
