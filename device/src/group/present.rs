//! Reductions and scans over the lanes of a group that have not returned.
//!
//! Nearly always every lane is present, and the values are combined in a tree. Otherwise each lane visits the others
//! one by one, which is slow but takes little code.

use super::Lanes;
use super::members::Members;
use crate::generator::keep_rolled;
use crate::hardware::{FROM, UP, XOR};
use crate::warp::LANES;
use crate::{Plain, generator, unrolled};

/// The number of steps in a tree over a whole warp.
const STEPS: usize = LANES.ilog2() as usize;

#[derive(Clone, Copy)]
pub struct Present<M> {
    members: M,
    /// Bit `i` is set if the lane in place `i` is there.
    bits: u32,
}

impl<const N: usize> Present<Lanes<N>> {
    /// Finds which lanes of the group are present, by waiting until each has either arrived here or exited.
    #[inline(always)]
    pub fn now() -> Self {
        match generator::whole_group_is_here(N as u32) && Lanes::<N>::fill_block() {
            true => Self::of(Lanes, Lanes::<N>::ALL),
            false => Self::of(Lanes, Lanes::<N>.vote(true)),
        }
    }
}

impl<M: Members> Present<M> {
    #[inline(always)]
    pub fn of(members: M, bits: u32) -> Self {
        Self { members, bits }
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.bits
    }

    #[inline(always)]
    pub fn is_whole(self) -> bool {
        self.bits == M::ALL
    }

    /// Whether the lane in place `place % WIDTH` is there.
    #[inline(always)]
    pub fn has(self, place: usize) -> bool {
        self.is_whole() || self.bits >> (place % M::WIDTH) & 1 != 0
    }

    #[inline(always)]
    pub fn is_first(self) -> bool {
        M::place() == self.bits.trailing_zeros() as usize
    }

    #[inline(always)]
    pub fn is_last(self) -> bool {
        M::place() + self.bits.leading_zeros() as usize == LANES - 1
    }

    #[inline(always)]
    pub fn shuffle<T: Plain>(self, value: T, from: usize) -> T {
        let from = if self.has(from) { from } else { M::place() };
        self.members.exchange::<T, FROM>(value, from)
    }

    #[inline(always)]
    pub fn reduce<T: Plain>(self, mut value: T, combine: &impl Fn(T, T) -> T) -> T {
        if !self.is_whole() {
            return self.one_by_one(M::WIDTH, value, combine);
        }
        Self::for_distances(
            #[inline(always)]
            |distance| {
                let other = self.members.exchange::<T, XOR>(value, distance);
                // Both lanes combine the two runs in their order. Where the order does not matter, this choice folds away.
                let (lower, upper) = match M::place() & distance == 0 {
                    true => (value, other),
                    false => (other, value),
                };
                value = combine(lower, upper);
            },
        );
        value
    }

    #[inline(always)]
    pub fn inclusive_scan<T: Plain>(self, mut value: T, combine: &impl Fn(T, T) -> T) -> T {
        if !self.is_whole() {
            return self.one_by_one(M::place(), value, combine);
        }
        Self::for_distances(
            #[inline(always)]
            |distance| {
                let below = self.members.exchange::<T, UP>(value, distance);
                if M::place() >= distance {
                    value = combine(below, value);
                }
            },
        );
        value
    }

    /// Turns an inclusive scan into an exclusive one.
    #[inline(always)]
    pub fn shift<T: Plain>(self, first: T, inclusive: T, combine: &impl Fn(T, T) -> T) -> T {
        if self.is_whole() {
            let before = self.members.exchange::<T, UP>(inclusive, 1);
            return if M::place() == 0 {
                first
            } else {
                combine(first, before)
            };
        }
        let below = self.bits & M::below();
        let before = self.members.exchange::<T, FROM>(inclusive, highest(below));
        if below == 0 {
            first
        } else {
            combine(first, before)
        }
    }

    /// Visits the powers of two below the width.
    #[inline(always)]
    fn for_distances(mut visit: impl FnMut(usize)) {
        unrolled!(for step in 0..STEPS => if 1 << step < M::WIDTH { visit(1 << step) });
    }

    /// The values of the lanes up to `last`, combined.
    #[inline(always)]
    fn one_by_one<T: Plain>(self, last: usize, value: T, combine: &impl Fn(T, T) -> T) -> T {
        let first = self.bits.trailing_zeros() as usize;
        let mut total = self.members.exchange::<T, FROM>(value, first);
        for_others(
            self.bits,
            M::WIDTH,
            #[inline(always)]
            |from| {
                let theirs = self.members.exchange::<T, FROM>(value, from);
                if from <= last {
                    total = combine(total, theirs);
                }
            },
        );
        total
    }
}

/// Visits the position of each set bit below `width`, except the lowest. It is a counted loop, so that the compiler can
/// see that it ends.
#[inline(always)]
pub fn for_others(bits: u32, width: usize, mut visit: impl FnMut(usize)) {
    let (others, mut place) = (bits & bits.wrapping_sub(1), 1);
    while place < width {
        keep_rolled();
        if others >> place & 1 != 0 {
            visit(place);
        }
        place += 1;
    }
}

/// The place of the highest bit that is set. If none is, it is past any lane.
#[inline(always)]
pub fn highest(bits: u32) -> usize {
    (LANES - 1).wrapping_sub(bits.leading_zeros() as usize)
}
