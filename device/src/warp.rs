//! The warp: 32 threads that can read each other's registers.
//!
//! Every thread of the warp that has not returned must reach the same call. A shuffle from a lane that has
//! returned, or that the block does not have, gives a lane its own value.
//!
//! [`Lanes`](crate::group::Lanes) has the same operations for a part of a warp.

use crate::group::members::Members;
use crate::group::present::Present;
use crate::group::{Group, Warp};
use crate::{Plain, hardware, thread, unrolled};

/// The number of lanes in a warp.
#[doc(alias = "warpSize")]
pub const LANES: usize = 32;

/// This thread's number within its warp, from 0 to 31: PTX's `%laneid`.
#[doc(alias("laneid", "lane_id"))]
#[inline]
pub fn lane() -> usize {
    thread::index_in_block() % LANES
}

/// A mask of the lanes before this one: PTX's `%lanemask_lt`.
///
/// `(ballot(vote) & lanes_below()).count_ones()` is this lane's rank among those that voted true.
#[doc(alias = "lanemask_lt")]
#[inline]
pub fn lanes_below() -> u32 {
    Warp::below()
}

/// This warp's number within its block.
#[inline]
pub fn index() -> usize {
    Warp::index_in_block()
}

/// The number of threads in this warp. It is 32, except in the last warp of a block whose size is not a multiple of 32.
#[inline]
pub fn threads() -> usize {
    Warp::threads()
}

/// CUDA's `__syncwarp`: waits for the warp's threads, and makes their writes visible to each other.
#[doc(alias = "__syncwarp")]
#[inline(always)]
pub fn sync() {
    Warp::sync();
}

/// CUDA's `__ballot_sync`: returns a mask in which bit `i` is set if lane `i` votes true.
#[doc(alias = "__ballot_sync")]
#[inline(always)]
pub fn ballot(vote: bool) -> u32 {
    Warp::ballot(vote)
}

/// CUDA's `__any_sync`: whether any lane votes true.
#[doc(alias = "__any_sync")]
#[inline(always)]
pub fn any(vote: bool) -> bool {
    Warp::any(vote)
}

/// CUDA's `__all_sync`: whether all lanes vote true.
#[doc(alias = "__all_sync")]
#[inline(always)]
pub fn all(vote: bool) -> bool {
    Warp::all(vote)
}

/// CUDA's `__match_any_sync`: returns a mask of the lanes whose `value` has the same bits as this lane's.
#[doc(alias = "__match_any_sync")]
#[inline(always)]
pub fn matching<T: Plain>(value: T) -> u32 {
    Warp::matching(value)
}

/// As [`matching`], for the lowest `BITS` bits of `value`, from 1 to 32.
///
/// This takes one vote for each bit, so its cost is fixed. The instruction behind `matching` gets slower as more of the
/// lanes' values differ.
#[inline(always)]
pub fn matching_bits<const BITS: usize>(value: u32) -> u32 {
    const { assert!(BITS > 0, "there must be a bit to compare") };
    // A lane that has returned votes like one whose bits are all clear, so it is left out from the start.
    let (mut same, mut even) = (Present::<Warp>::now().bits(), 0);
    unrolled!(for bit in 0..BITS => {
        let own = hardware::masked(value, 1 << bit);
        let agreeing = hardware::inverted_unless(own, ballot(own != 0));
        match bit % 2 {
            0 => even = agreeing,
            _ => same = hardware::in_all(same, even, agreeing),
        }
    });
    if BITS % 2 == 1 { same & even } else { same }
}

/// Combines a value from each lane that has not returned, like CUB's `WarpReduce`. Every lane gets the result.
///
/// The values are combined in lane order, so `combine` must be associative but need not be commutative.
#[doc(alias("WarpReduce", "__reduce_add_sync"))]
#[inline(always)]
pub fn reduce<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
    Warp::reduce(value, combine)
}

/// An inclusive prefix scan over the warp, like CUB's `WarpScan`: combines the values of the lanes up to and including
/// this one. `combine` must be associative.
#[doc(alias = "WarpScan")]
#[inline(always)]
pub fn inclusive_scan<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
    Warp::inclusive_scan(value, combine)
}

/// An exclusive prefix scan over the warp, like CUB's `WarpScan`: combines `first` with the values of the lanes before
/// this one. `combine` must be associative.
#[doc(alias = "WarpScan")]
#[inline(always)]
pub fn exclusive_scan<T: Plain>(first: T, value: T, combine: impl Fn(T, T) -> T) -> T {
    Warp::exclusive_scan(first, value, combine)
}

/// CUDA's `__shfl_sync`: returns the `value` of lane `from % 32`.
#[doc(alias("__shfl_sync", "broadcast"))]
#[inline(always)]
pub fn shuffle<T: Plain>(value: T, from: usize) -> T {
    Warp::shuffle(value, from)
}

/// CUDA's `__shfl_up_sync`: returns the `value` of the lane `distance` below this one, or this lane's own if there is
/// no such lane.
#[doc(alias = "__shfl_up_sync")]
#[inline(always)]
pub fn shuffle_up<T: Plain>(value: T, distance: usize) -> T {
    Warp::shuffle_up(value, distance)
}

/// CUDA's `__shfl_down_sync`: returns the `value` of the lane `distance` above this one, or this lane's own if there is
/// no such lane.
#[doc(alias = "__shfl_down_sync")]
#[inline(always)]
pub fn shuffle_down<T: Plain>(value: T, distance: usize) -> T {
    Warp::shuffle_down(value, distance)
}

/// CUDA's `__shfl_xor_sync`: returns the `value` of lane `(lane() ^ mask) % 32`.
#[doc(alias("__shfl_xor_sync", "butterfly"))]
#[inline(always)]
pub fn shuffle_xor<T: Plain>(value: T, mask: usize) -> T {
    Warp::shuffle_xor(value, mask)
}
