//! Sums of products, and the work on them that stays in registers.

use core::marker::PhantomData;

use super::format::round_to_word;
use super::rows::LANES_OF_ROW;
use super::{Half, Left, PerRow, SIDE};
use crate::{ptx, unrolled, warp};

/// A matrix of `f32` sums, of `16 * WARPS` rows by `16 * N` columns, in the registers of `WARPS` consecutive warps.
/// It is the accumulator of `mma` with one warp, and of `wgmma` with four.
///
/// Each warp has 16 rows: warp `w` of the block has those from `w % WARPS * 16` on. A thread has elements of two
/// rows that are 8 apart, and in each a pair of neighbours from every 8 columns. That is `8 * N` registers. Every
/// method is unrolled, so `N` is at most 32.
#[doc(alias("accumulator", "fragment"))]
#[derive(Clone, Copy)]
pub struct Sums<const N: usize, const WARPS: usize = 1>(
    /// For every 16 columns, four pairs: the upper and the lower row of the first 8 columns, then of the rest.
    pub(crate) [[f32; 8]; N],
);

/// A sum of products, 16 by 16 in `f32`. Each thread holds four pairs of neighbours in a row.
pub type Accumulator = Sums<1>;

impl<const N: usize, const WARPS: usize> Sums<N, WARPS> {
    /// A matrix of zeros, in place of CUDA's `fill_fragment`.
    #[doc(alias = "fill_fragment")]
    pub const ZERO: Self = Self([[0.0; 8]; N]);
    /// The number of rows.
    pub const ROWS: usize = SIDE * WARPS;
    /// The number of columns.
    pub const COLUMNS: usize = SIDE * N;

    /// Calls `visit` with the row, the first column and the values of each of this thread's pairs. That column
    /// is even.
    #[doc(alias = "store_matrix_sync")]
    #[inline(always)]
    pub fn for_each_pair(self, visit: impl FnMut(usize, usize, [f32; 2])) {
        self.for_each_pair_with(PerRow::numbers(), visit);
    }

    /// As [`for_each_pair`](Self::for_each_pair), with the row's value in `rows` in the place of its number.
    #[inline(always)]
    pub fn for_each_pair_with<T: Copy>(
        self,
        rows: PerRow<T, WARPS>,
        mut visit: impl FnMut(T, usize, [f32; 2]),
    ) {
        let _ = self.map_pairs_with(
            rows,
            #[inline(always)]
            |of_row, column, pair| {
                visit(of_row, column, pair);
                pair
            },
        );
    }

    /// As [`for_each_pair_with`](Self::for_each_pair_with), but each pair is replaced with what `function` gives.
    #[inline(always)]
    #[must_use]
    pub fn map_pairs_with<T: Copy>(
        mut self,
        rows: PerRow<T, WARPS>,
        mut function: impl FnMut(T, usize, [f32; 2]) -> [f32; 2],
    ) -> Self {
        let mut first = first_column() as u32;
        if WARPS > 1 {
            // The optimiser would work out all the columns ahead of a loop over tiles, and hold a register for each.
            // SAFETY: this does nothing.
            unsafe { ptx!("/* {} */", inout(reg32) first, options(nomem, nostack)) };
            first &= 2 * (LANES_OF_ROW as u32 - 1);
        }
        self.pairs(
            #[inline(always)]
            |row, offset, pair| *pair = function(rows.0[row], first as usize + offset, *pair),
        );
        self
    }

    /// `function` of each element's row, column and value.
    #[inline(always)]
    #[must_use]
    pub fn map(self, function: impl FnMut(usize, usize, f32) -> f32) -> Self {
        self.map_with(PerRow::numbers(), function)
    }

    /// Replaces each element with `function` of its row, column and value.
    #[inline(always)]
    pub fn map_in_place(&mut self, function: impl FnMut(usize, usize, f32) -> f32) {
        *self = self.map(function);
    }

    /// As [`map`](Self::map), with the row's value in `rows` in the place of its number.
    #[inline(always)]
    #[must_use]
    pub fn map_with<T: Copy>(
        self,
        rows: PerRow<T, WARPS>,
        mut function: impl FnMut(T, usize, f32) -> f32,
    ) -> Self {
        self.map_pairs_with(
            rows,
            #[inline(always)]
            |of_row, column, [a, b]| [function(of_row, column, a), function(of_row, column + 1, b)],
        )
    }

    /// `function` of each element and its row's value in `rows`.
    #[inline(always)]
    #[must_use]
    pub fn zip_rows<T: Copy>(
        self,
        rows: PerRow<T, WARPS>,
        mut function: impl FnMut(f32, T) -> f32,
    ) -> Self {
        self.map_with(
            rows,
            #[inline(always)]
            |of_row, _, value| function(value, of_row),
        )
    }

    /// `function` of each element and the same element of `other`.
    #[inline(always)]
    #[must_use]
    pub fn zip(mut self, other: Self, mut function: impl FnMut(f32, f32) -> f32) -> Self {
        unrolled!(for j in 0..N => unrolled!(for i in 0..8 => {
            self.0[j][i] = function(self.0[j][i], other.0[j][i]);
        }));
        self
    }

    /// Replaces with `value` the elements of each row from its column in `ends` on, as a mask does. An end may be
    /// outside the matrix. This takes fewer registers than a [`map`](Self::map) that compares columns.
    #[inline(always)]
    #[must_use]
    pub fn fill_from(mut self, ends: PerRow<i32, WARPS>, value: f32) -> Self {
        let ends = ends.map(|end| end.max(0) - first_column() as i32);
        self.pairs(
            #[inline(always)]
            |row, offset, pair| {
                unrolled!(for i in 0..2 => if (offset + i) as i32 >= ends.0[row] {
                    pair[i] = value;
                });
            },
        );
        self
    }

    /// Folds this thread's own elements of each row into `start`. That is a quarter of the row, and needs no other
    /// thread, so a loop can fold many sums and call [`PerRow::across_threads`] once at its end.
    #[inline(always)]
    pub fn fold_rows<T: Copy>(
        mut self,
        mut start: PerRow<T, WARPS>,
        mut fold: impl FnMut(T, f32) -> T,
    ) -> PerRow<T, WARPS> {
        self.pairs(
            #[inline(always)]
            |row, _, pair| unrolled!(for i in 0..2 => start.0[row] = fold(start.0[row], pair[i])),
        );
        start
    }

    /// All the elements of each row, combined. `combine` must be associative and commutative.
    ///
    /// Panics unless the whole warp is here.
    #[inline(always)]
    #[track_caller]
    pub fn reduce_rows(self, combine: impl Fn(f32, f32) -> f32) -> PerRow<f32, WARPS> {
        const { assert!(N > 0, "a row needs an element") };
        let own = self.fold_rows(
            PerRow::splat(None),
            #[inline(always)]
            |so_far, value| match so_far {
                Some(so_far) => Some(combine(so_far, value)),
                None => Some(value),
            },
        );
        own.map(Option::unwrap_or_default).across_threads(combine)
    }

    /// The 16 columns from `16 * fragment` on. Panics unless `fragment` is below `N`.
    ///
    /// The sums stay in registers only if `fragment` is a constant, as it is in [`unrolled!`](crate::unrolled!).
    #[inline(always)]
    #[track_caller]
    pub fn fragment(self, fragment: usize) -> Sums<1, WARPS> {
        Sums([self.0[fragment]])
    }

    /// That [`fragment`](Self::fragment), rounded to the nearest `T`, as the left factor of another product. It takes
    /// four instructions, and no thread needs another's values.
    #[inline(always)]
    #[track_caller]
    pub fn to_left<T: Half>(self, fragment: usize) -> Left<T, WARPS> {
        let (sums, mut words) = (self.0[fragment], [0; 4]);
        unrolled!(for i in 0..4 => words[i] = round_to_word::<T>([sums[2 * i], sums[2 * i + 1]]));
        Left(words, PhantomData)
    }

    /// All the fragments, as [`to_left`](Self::to_left) gives each.
    #[inline(always)]
    pub fn to_lefts<T: Half>(self) -> [Left<T, WARPS>; N] {
        let mut lefts = [Left([0; 4], PhantomData); N];
        unrolled!(for j in 0..N => lefts[j] = self.to_left(j));
        lefts
    }

    /// Visits each pair, with which of the thread's two rows it is in, and its distance from the thread's first column.
    #[inline(always)]
    fn pairs(&mut self, mut visit: impl FnMut(usize, usize, &mut [f32; 2])) {
        unrolled!(for j in 0..N => unrolled!(for i in 0..4 => {
            let sums = &mut self.0[j];
            let mut pair = [sums[2 * i], sums[2 * i + 1]];
            visit(i % 2, j * SIDE + i / 2 * (SIDE / 2), &mut pair);
            [sums[2 * i], sums[2 * i + 1]] = pair;
        }));
    }
}

/// The column of this thread's first element.
#[inline(always)]
fn first_column() -> usize {
    warp::lane() % LANES_OF_ROW * 2
}
