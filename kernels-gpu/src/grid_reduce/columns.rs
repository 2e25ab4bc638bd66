//! Up to three inputs of one length, which a warp reads a chunk at a time.

use warpsmith::prelude::*;
use warpsmith::warp::LANES;

/// The element of an input that is not there.
pub type Nothing = [u8; 0];

/// The inputs of a primitive. Those that its row does not have are empty.
#[derive(Clone, Copy, Parameter)]
pub struct Columns<'a, R: Row> {
    /// The first input.
    pub a: &'a [R::A],
    /// The second.
    pub b: &'a [R::B],
    /// The third.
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

    /// The row at `start + offset`, if `offset` is below `len`. That is the only check left for each row.
    #[doc(hidden)]
    fn get(columns: Columns<Self>, start: usize, len: usize, offset: usize) -> Option<Self>;

    /// Visits this lane's part of a whole chunk, unless an input is misaligned for wide loads.
    #[doc(hidden)]
    fn visit_runs<const RUN: usize, const ROUNDS: usize>(
        columns: Columns<Self>,
        start: usize,
        visit: impl FnMut(usize, usize, Self),
    ) -> bool;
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
            fn visit_runs<const RUN: usize, const ROUNDS: usize>(
                columns: Columns<Self>,
                start: usize,
                mut visit: impl FnMut(usize, usize, Self),
            ) -> bool {
                $(let Some($column) = Runs::<_, RUN>::new(&columns.$column[start..][..LANES * RUN * ROUNDS]) else {
                    return false;
                };)*
                unrolled!(for round in 0..ROUNDS => {
                    $(let $column = $column.get(round * LANES + warp::lane());)*
                    unrolled!(for k in 0..RUN => visit(round, k, ($($column[k],)*)));
                });
                true
            }
        }
    )*};
}

rows! {
    (a: A) without [B C];
    (a: A, b: B) without [C];
    (a: A, b: B, c: C) without [];
}

/// Where in its chunk this lane's element `k` of a round is. In each round, the lanes take neighbouring
/// runs, so that a warp's access is one piece of memory.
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
        let mut values = [[padding; RUN]; ROUNDS];
        let is_read = start + LANES * RUN * ROUNDS <= end
            && R::visit_runs::<RUN, ROUNDS>(
                self,
                start,
                #[inline(always)]
                |round, k, row| {
                    values[round][k] = map(start + place::<RUN>(round, k), row);
                },
            );
        if !is_read && start < end {
            let len = (end - start).min(LANES * RUN * ROUNDS);
            unrolled!(for round in 0..ROUNDS => unrolled!(for k in 0..RUN => {
                let offset = place::<RUN>(round, k);
                if let Some(row) = R::get(self, start, len, offset) {
                    values[round][k] = map(start + offset, row);
                }
            }));
        }
        values
    }
}
