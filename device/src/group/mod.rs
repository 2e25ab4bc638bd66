//! Sets of threads that work together, as CUDA's cooperative groups do.
//!
//! A [`Group`] is a type: [`Lanes<N>`], a [`Warp`] or a [`Block`]. The threads of a launch are divided into groups of
//! each sort, and a function such as [`Group::reduce`] works on the one that the calling thread is in. [`Active`] is
//! a value, for the lanes that happen to be running together.
//!
//! In the source, `members` wraps the vote and shuffle instructions, and `present` builds reductions and scans on
//! those.

mod active;
mod lanes;
pub(crate) mod members;
pub(crate) mod present;

use core::iter::StepBy;
use core::ops::Range;

pub use active::Active;
pub use lanes::{Lanes, Warp};

use crate::{Plain, block, grid, thread};

/// A way of dividing a launch's threads into groups, none of which crosses a block.
///
/// Every thread of a group that has not returned must reach the same call. Different groups are independent.
#[doc(alias("cooperative_groups", "thread_group"))]
pub trait Group: sealed::Sealed + Copy + 'static {
    /// This thread's place in its group.
    #[doc(alias = "thread_rank")]
    fn rank() -> usize;

    /// The number of threads in this group.
    #[doc(alias = "num_threads")]
    fn threads() -> usize;

    /// This group's number within the launch, from 0 to [`count`](Self::count).
    fn index_in_grid() -> usize;

    /// The number of groups in the launch.
    fn count() -> usize;

    /// Waits for the group's threads, and makes their writes visible to each other.
    fn sync();

    /// Whether any thread of the group votes true.
    fn any(vote: bool) -> bool;

    /// Whether all threads of the group vote true.
    #[inline(always)]
    fn all(vote: bool) -> bool {
        !Self::any(!vote)
    }

    /// The values of all its threads that have not returned, combined in their order; each gets the result.
    /// `combine` must be associative.
    fn reduce<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T;

    /// The values of the threads up to this one, combined in order. Otherwise as [`reduce`](Self::reduce).
    fn inclusive_scan<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T;

    /// `first`, combined with the values of the threads before this one. Otherwise as [`reduce`](Self::reduce).
    fn exclusive_scan<T: Plain>(first: T, value: T, combine: impl Fn(T, T) -> T) -> T;

    /// This thread's share of a range that the whole group works on. Neighbouring threads get neighbouring indices,
    /// so their accesses are coalesced.
    #[inline(always)]
    fn stride(range: Range<usize>) -> StepBy<Range<usize>> {
        (range.start.saturating_add(Self::rank())..range.end).step_by(Self::threads())
    }
}

pub(crate) mod sealed {
    /// The safety of `Out` relies on two facts about each implementation. No two threads have both the same
    /// `index_in_grid` and the same `rank`, and those two are below `count` and `threads`.
    pub trait Sealed {
        /// The largest size of such a group. It identifies the kind of group in a parameter's layout.
        const MOST_THREADS: usize;
    }
}

/// The whole block, as a [`Group`].
#[doc(alias = "thread_block")]
#[derive(Clone, Copy)]
pub struct Block;

impl sealed::Sealed for Block {
    const MOST_THREADS: usize = block::MAX_THREADS;
}

impl Group for Block {
    #[inline(always)]
    fn rank() -> usize {
        thread::index_in_block()
    }

    #[inline(always)]
    fn threads() -> usize {
        block::threads()
    }

    #[inline(always)]
    fn index_in_grid() -> usize {
        block::index()
    }

    #[inline(always)]
    fn count() -> usize {
        grid::blocks()
    }

    #[inline(always)]
    fn sync() {
        block::sync();
    }

    #[inline(always)]
    fn any(vote: bool) -> bool {
        block::sync_any(vote)
    }

    #[inline(always)]
    fn reduce<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
        block::reduce(value, combine)
    }

    #[inline(always)]
    fn inclusive_scan<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
        block::inclusive_scan(value, combine)
    }

    #[inline(always)]
    fn exclusive_scan<T: Plain>(first: T, value: T, combine: impl Fn(T, T) -> T) -> T {
        block::exclusive_scan(first, value, combine)
    }
}
