//! A value for each row of some sums.

use super::{SIDE, first_row};
use crate::group::Warp;
use crate::group::members::Members;
use crate::group::present::Present;
use crate::hardware::XOR;
use crate::{Plain, unrolled, warp};

/// The neighbouring lanes that share a row.
pub(super) const LANES_OF_ROW: usize = 4;

/// A value for each row of [`Sums`](super::Sums) that `WARPS` warps hold, such as its maximum.
///
/// A thread has elements of two rows, and so two values. Four threads share each row, and each has its own copy
/// of the value; [`across_threads`](Self::across_threads) combines the four.
#[derive(Clone, Copy)]
pub struct PerRow<T, const WARPS: usize = 1>(pub(crate) [T; 2]);

impl<const WARPS: usize> PerRow<usize, WARPS> {
    /// The number of each row.
    #[inline(always)]
    pub fn numbers() -> Self {
        let upper = first_row::<WARPS>() + warp::lane() / LANES_OF_ROW;
        Self([upper, upper + SIDE / 2])
    }
}

impl<T: Copy, const WARPS: usize> PerRow<Option<T>, WARPS> {
    /// The values, if both of this thread's rows have one.
    #[inline(always)]
    pub fn transpose(self) -> Option<PerRow<T, WARPS>> {
        Some(PerRow([self.0[0]?, self.0[1]?]))
    }
}

impl<T: Copy, const WARPS: usize> PerRow<T, WARPS> {
    /// `value` for every row.
    #[inline(always)]
    pub const fn splat(value: T) -> Self {
        Self([value; 2])
    }

    /// `function` of each value.
    #[inline(always)]
    pub fn map<U>(self, mut function: impl FnMut(T) -> U) -> PerRow<U, WARPS> {
        PerRow([function(self.0[0]), function(self.0[1])])
    }

    /// `function` of each value and `other`'s value for the same row.
    #[inline(always)]
    pub fn zip<S: Copy, U>(
        self,
        other: PerRow<S, WARPS>,
        mut function: impl FnMut(T, S) -> U,
    ) -> PerRow<U, WARPS> {
        PerRow([
            function(self.0[0], other.0[0]),
            function(self.0[1], other.0[1]),
        ])
    }

    /// Calls `visit` with the number and the value of each of this thread's two rows.
    #[inline(always)]
    pub fn for_each(self, visit: impl FnMut(usize, T)) {
        PerRow::numbers().zip(self, visit);
    }

    /// As [`for_each`](Self::for_each), but in only one of the four threads of each row, so that `visit` can store
    /// the value without a race.
    #[inline(always)]
    pub fn for_each_once(self, visit: impl FnMut(usize, T)) {
        if warp::lane().is_multiple_of(LANES_OF_ROW) {
            self.for_each(visit);
        }
    }

    /// Combines the values that the four threads of each row have, in two shuffles, and gives each the result. This
    /// finishes [`Sums::fold_rows`](super::Sums::fold_rows). `combine` must be associative and commutative.
    ///
    /// Panics unless the whole warp is here.
    #[inline(always)]
    #[track_caller]
    pub fn across_threads(mut self, combine: impl Fn(T, T) -> T) -> Self
    where
        T: Plain,
    {
        assert!(
            Present::<Warp>::now().is_whole(),
            "a reduction of rows needs all 32 lanes of its warp"
        );
        unrolled!(for step in 0..2 => unrolled!(for row in 0..2 => {
            let other = Warp {}.exchange::<T, XOR>(self.0[row], 1 << step);
            self.0[row] = combine(self.0[row], other);
        }));
        self
    }
}
