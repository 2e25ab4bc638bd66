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
pub const LANES: usize = 32;

/// This thread's place in its warp.
#[inline]
pub fn lane() -> usize {
    thread::index_in_block() % LANES
}

/// Bit `i` is set if lane `i` comes before this one. With a [`ballot`], it ranks the lanes that voted.
#[inline]
pub fn lanes_below() -> u32 {
    Warp::below()
}

/// This warp's number within its block.
#[inline]
pub fn index() -> usize {
    Warp::index_in_block()
}

/// The number of threads in this warp: 32, but for the last warp of a block of an odd size.
#[inline]
pub fn threads() -> usize {
    Warp::threads()
}

/// Waits for the warp's threads, and makes their writes visible to each other.
#[inline(always)]
pub fn sync() {
    Warp::sync();
}

/// Bit `i` is set if lane `i` votes true.
#[inline(always)]
pub fn ballot(vote: bool) -> u32 {
    Warp::ballot(vote)
}

/// Whether any lane votes true.
#[inline(always)]
pub fn any(vote: bool) -> bool {
    Warp::any(vote)
}

/// Whether all lanes vote true.
#[inline(always)]
pub fn all(vote: bool) -> bool {
    Warp::all(vote)
}

/// Bit `i` is set if the `value` of lane `i` has the same bits as this lane's.
#[inline(always)]
pub fn matching<T: Plain>(value: T) -> u32 {
    Warp::matching(value)
}

/// As [`matching`], for the lowest `BITS` bits of `value`, from 1 to 32.
///
/// It takes a vote for each bit, whatever the values. The instruction behind `matching` slows down as more of them differ.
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

/// The values of all lanes that have not returned, combined in their order; each gets the result. `combine`
/// must be associative.
#[inline(always)]
pub fn reduce<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
    Warp::reduce(value, combine)
}

/// The values of the lanes up to this one, combined in order. Otherwise as [`reduce`].
#[inline(always)]
pub fn inclusive_scan<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
    Warp::inclusive_scan(value, combine)
}

/// `first`, combined with the values of the lanes before this one. Otherwise as [`reduce`].
#[inline(always)]
pub fn exclusive_scan<T: Plain>(first: T, value: T, combine: impl Fn(T, T) -> T) -> T {
    Warp::exclusive_scan(first, value, combine)
}

/// The `value` of lane `from % 32`.
#[inline(always)]
pub fn shuffle<T: Plain>(value: T, from: usize) -> T {
    Warp::shuffle(value, from)
}

/// The `value` of the lane `distance` below this one, or this lane's own where there is none.
#[inline(always)]
pub fn shuffle_up<T: Plain>(value: T, distance: usize) -> T {
    Warp::shuffle_up(value, distance)
}

/// The `value` of the lane `distance` above this one, or this lane's own where there is none.
#[inline(always)]
pub fn shuffle_down<T: Plain>(value: T, distance: usize) -> T {
    Warp::shuffle_down(value, distance)
}

/// The `value` of lane `(lane() ^ mask) % 32`.
#[inline(always)]
pub fn shuffle_xor<T: Plain>(value: T, mask: usize) -> T {
    Warp::shuffle_xor(value, mask)
}
