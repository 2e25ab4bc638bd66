//! Groups of neighbouring lanes.

use super::members::Members;
use super::present::Present;
use super::{Group, sealed};
use crate::generator::launcher_checked;
use crate::hardware::{self, DOWN, UP, XOR};
use crate::warp::LANES;
use crate::{Plain, block, grid, thread};

/// A [`Group`] of `N` neighbouring lanes, where `N` is 2, 4, 8, 16 or 32: CUDA's `tiled_partition<N>`.
///
/// The groups of one warp can take different branches, and loop different numbers of times. Lanes and the bits of a
/// vote are counted from the group's first. If `N` does not divide a block, its last group is smaller.
///
/// A shuffle from a lane that has returned, or that the block does not have, gives a lane its own value.
///
/// ```no_run
/// # use warpsmith_device::group::{Group, Lanes};
/// # let row = [0.0f32; 100];
/// let part: f32 = Lanes::<16>::stride(0..row.len()).map(|i| row[i]).sum();
/// let sum = Lanes::<16>::reduce(part, |a, b| a + b);
/// ```
#[doc(alias("tiled_partition", "thread_block_tile"))]
#[derive(Clone, Copy)]
pub struct Lanes<const N: usize>;

/// The whole warp, as a [`Group`].
pub type Warp = Lanes<LANES>;

impl<const N: usize> Members for Lanes<N> {
    const WIDTH: usize = {
        assert!(
            N.is_power_of_two() && N >= 2 && N <= LANES,
            "a group has 2, 4, 8, 16 or 32 lanes"
        );
        N
    };

    #[inline(always)]
    fn mask(self) -> u32 {
        if const { N == LANES } {
            u32::MAX
        } else {
            Self::of_run(Self::ALL << Self::first_lane())
        }
    }
}

impl<const N: usize> Lanes<N> {
    /// Whether the block consists of whole groups.
    #[inline(always)]
    pub(crate) fn fill_block() -> bool {
        let is_even = block::threads().is_multiple_of(N);
        launcher_checked(is_even) || is_even
    }
}

impl<const N: usize> sealed::Sealed for Lanes<N> {
    const MOST_THREADS: usize = Self::WIDTH;
}

impl<const N: usize> Group for Lanes<N> {
    #[inline(always)]
    fn rank() -> usize {
        Self::place()
    }

    #[inline(always)]
    fn threads() -> usize {
        match Self::fill_block() {
            true => N,
            false => (block::threads() - Self::index_in_block() * N).min(N),
        }
    }

    #[inline(always)]
    fn index_in_grid() -> usize {
        block::index() * block::threads().div_ceil(N) + Self::index_in_block()
    }

    #[inline(always)]
    fn count() -> usize {
        grid::blocks() * block::threads().div_ceil(N)
    }

    #[inline(always)]
    fn sync() {
        hardware::warp_barrier(Self.mask());
    }

    #[inline(always)]
    fn any(vote: bool) -> bool {
        Self::ballot(vote) != 0
    }

    #[inline(always)]
    fn reduce<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
        Present::<Self>::now().reduce(value, &combine)
    }

    #[inline(always)]
    fn inclusive_scan<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
        Present::<Self>::now().inclusive_scan(value, &combine)
    }

    #[inline(always)]
    fn exclusive_scan<T: Plain>(first: T, value: T, combine: impl Fn(T, T) -> T) -> T {
        let present = Present::<Self>::now();
        present.shift(first, present.inclusive_scan(value, &combine), &combine)
    }
}

impl<const N: usize> Lanes<N> {
    /// This group's number within its block.
    #[doc(alias = "meta_group_rank")]
    #[inline(always)]
    pub fn index_in_block() -> usize {
        thread::index_in_block() / Self::WIDTH
    }

    /// Bit `i` is set if lane `i` votes true.
    #[inline(always)]
    pub fn ballot(vote: bool) -> u32 {
        Self.vote(vote)
    }

    /// Bit `i` is set if the `value` of lane `i` has the same bits as this lane's.
    #[doc(alias = "match_any")]
    #[inline(always)]
    pub fn matching<T: Plain>(value: T) -> u32 {
        Self.alike(value)
    }

    /// The `value` of lane `from % N`.
    #[doc(alias = "shfl")]
    #[inline(always)]
    pub fn shuffle<T: Plain>(value: T, from: usize) -> T {
        Present::<Self>::now().shuffle(value, from)
    }

    /// The `value` of the lane `distance` below this one, or this lane's own where there is none.
    #[inline(always)]
    pub fn shuffle_up<T: Plain>(value: T, distance: usize) -> T {
        let distance = Self::within(distance);
        let source = Self::place().wrapping_sub(distance);
        Self.exchange::<T, UP>(value, Self::reaching(source, distance))
    }

    /// The `value` of the lane `distance` above this one, or this lane's own where there is none.
    #[inline(always)]
    pub fn shuffle_down<T: Plain>(value: T, distance: usize) -> T {
        let distance = Self::within(distance);
        Self.exchange::<T, DOWN>(value, Self::reaching(Self::place() + distance, distance))
    }

    /// The `value` of lane `(rank() ^ mask) % N`.
    #[inline(always)]
    pub fn shuffle_xor<T: Plain>(value: T, mask: usize) -> T {
        // The hardware would let a larger mask reach into an earlier group.
        let mask = mask % N;
        Self.exchange::<T, XOR>(value, Self::reaching(Self::place() ^ mask, mask))
    }

    /// Replaces a distance that leaves the group with 0. The hardware reads only five bits of a distance, so it would
    /// treat 33 as 1.
    #[inline(always)]
    fn within(distance: usize) -> usize {
        if distance < N { distance } else { 0 }
    }

    /// Returns `operand` if lane `source` is present. Otherwise returns 0, which makes the shuffle read this lane's own
    /// value.
    #[inline(always)]
    fn reaching(source: usize, operand: usize) -> usize {
        if Present::<Self>::now().has(source) {
            operand
        } else {
            0
        }
    }
}
