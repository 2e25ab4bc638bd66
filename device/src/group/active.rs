//! The lanes that are running together.

use super::members::Members;
use super::present::{Present, highest};
use crate::hardware::{self, FROM};
use crate::warp::{LANES, lane};
use crate::{Plain, unrolled};

/// The lanes of a warp that called [`Active::now`] together: CUDA's `coalesced_threads()`.
///
/// The hardware chooses the lanes, and may separate lanes that took the same branch, so a result should not depend on
/// the choice. Their ranks count from 0, in lane order.
///
/// Every lane of the group that has not returned must reach the same calls. The build fails unless the compiler can
/// prove that, because no run-time check could prevent a deadlock.
///
/// ```no_run
/// # use warpsmith_device::{Cells, group::Active};
/// # fn take(counter: Cells<u32>) -> u32 {
/// // One atomic for all the lanes that want a ticket.
/// let group = Active::now();
/// let first = match group.rank() {
///     0 => counter.atomic(0).add(group.threads() as u32),
///     _ => 0,
/// };
/// group.shuffle(first, 0) + group.rank() as u32
/// # }
/// ```
#[doc(alias("coalesced_threads", "coalesced_group", "__activemask"))]
#[derive(Clone, Copy)]
pub struct Active(u32);

impl Members for Active {
    const WIDTH: usize = LANES;

    #[inline(always)]
    fn mask(self) -> u32 {
        self.0
    }
}

impl Active {
    /// The lanes that are executing this call together.
    #[inline(always)]
    pub fn now() -> Self {
        Self(hardware::active_mask())
    }

    /// The group's mask, like CUDA's `__activemask()`: bit `i` is set if lane `i` of the warp is in the group.
    #[inline(always)]
    pub fn lanes(self) -> u32 {
        self.0
    }

    /// The number of lanes in the group.
    #[inline(always)]
    pub fn threads(self) -> usize {
        self.0.count_ones() as usize
    }

    /// This thread's number within the group, from 0.
    #[inline(always)]
    pub fn rank(self) -> usize {
        (self.0 & Self::below()).count_ones() as usize
    }

    /// Waits for the group's lanes, and makes their writes visible to each other.
    #[inline(always)]
    pub fn sync(self) {
        hardware::warp_barrier(self.0);
    }

    /// Bit `i` is set if the thread of rank `i` votes true.
    #[inline(always)]
    pub fn ballot(self, vote: bool) -> u32 {
        self.by_rank(self.voters(vote))
    }

    /// Whether any lane of the group votes true.
    #[inline(always)]
    pub fn any(self, vote: bool) -> bool {
        self.voters(vote) != 0
    }

    /// Whether all lanes of the group vote true.
    #[inline(always)]
    pub fn all(self, vote: bool) -> bool {
        !self.any(!vote)
    }

    /// Bit `i` is set if the `value` of the thread of rank `i` has the same bits as this one's.
    #[inline(always)]
    pub fn matching<T: Plain>(self, value: T) -> u32 {
        self.by_rank(self.alike(value))
    }

    /// Returns the `value` of the thread with this rank, or of the last thread if `rank` is too large. If that thread
    /// has returned, the result comes from the first thread that has not.
    #[inline(always)]
    pub fn shuffle<T: Plain>(self, value: T, rank: usize) -> T {
        let mut from_there = self.0;
        for _ in 0..rank.min(self.threads().wrapping_sub(1)) {
            from_there &= from_there.wrapping_sub(1);
        }
        let (wanted, present) = (from_there & from_there.wrapping_neg(), self.voters(true));
        let source = if wanted & present != 0 {
            wanted
        } else {
            present
        };
        self.exchange::<T, FROM>(value, source.trailing_zeros() as usize)
    }

    /// Combines the values of the lanes that have not returned, in lane order. Every lane gets the result. `combine`
    /// must be associative.
    #[inline(always)]
    pub fn reduce<T: Plain>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let present = self.voters(true);
        let through_here = self.scan(present, value, &combine);
        self.exchange::<T, FROM>(through_here, highest(present))
    }

    /// The values of the threads up to this one, combined in order. Otherwise as [`reduce`](Self::reduce).
    #[inline(always)]
    pub fn inclusive_scan<T: Plain>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.scan(self.voters(true), value, &combine)
    }

    /// `first`, combined with the values of the threads before this one. Otherwise as [`reduce`](Self::reduce).
    #[inline(always)]
    pub fn exclusive_scan<T: Plain>(self, first: T, value: T, combine: impl Fn(T, T) -> T) -> T {
        let present = self.voters(true);
        Present::of(self, present).shift(first, self.scan(present, value, &combine), &combine)
    }

    /// A bit for each lane that votes true.
    #[inline(always)]
    fn voters(self, vote: bool) -> u32 {
        self.vote(vote) & self.0
    }

    /// Moves the bit of each of their lanes to the place of its rank.
    #[inline(always)]
    fn by_rank(self, by_lane: u32) -> u32 {
        let (mut left, mut packed) = (by_lane & self.0, 0);
        while left != 0 {
            let lowest = left & left.wrapping_neg();
            packed |= 1 << (self.0 & (lowest - 1)).count_ones();
            left ^= lowest;
        }
        packed
    }

    /// An inclusive scan by pointer jumping. Each lane has combined a run of lanes, and points to the lane before that
    /// run. In each step it adds that lane's run and takes over its pointer, so the runs double in length whatever the
    /// gaps between the lanes.
    #[inline(always)]
    fn scan<T: Plain>(self, present: u32, mut value: T, combine: &impl Fn(T, T) -> T) -> T {
        let mut before = highest(present & Self::below()) as u32;
        unrolled!(for _ in 0..LANES.ilog2() as usize => {
            let has_more = before < LANES as u32;
            let source = if has_more { before as usize } else { lane() };
            let theirs = self.exchange::<T, FROM>(value, source);
            before = self.exchange::<u32, FROM>(before, source);
            if has_more {
                value = combine(theirs, value);
            }
        });
        value
    }
}
