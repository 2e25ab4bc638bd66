//! The digits of a sort's keys, and how many keys have each.

use core::ops::BitXor;

use warpsmith::prelude::*;

use super::counting::{self, count_privately, for_each_row};
use crate::primitives::columns::Columns;

/// The number of values that a digit can have. A digit is one byte of the key.
pub const DIGITS: usize = 256;

/// The bits of a key or value. All types of one size share their kernels.
pub trait Bits: Plain + PartialEq + BitXor<Output = Self> {
    /// All ones.
    const ONES: Self;
    /// The highest bit.
    const SIGN: Self;
    /// No bit.
    const NONE: Self;

    /// Whether the highest bit is set.
    fn is_negative(self) -> bool;
    /// The byte at `index`, from the lowest.
    fn byte(self, index: u32) -> u32;
}

macro_rules! bits {
    ($($bits:ty),*) => {$(
        impl Bits for $bits {
            const ONES: Self = Self::MAX;
            const SIGN: Self = 1 << (Self::BITS - 1);
            const NONE: Self = 0;

            #[inline(always)]
            fn is_negative(self) -> bool {
                self >= Self::SIGN
            }

            #[inline(always)]
            fn byte(self, index: u32) -> u32 {
                u32::from((self >> (8 * index)) as u8)
            }
        }
    )*};
}
bits!(u32, u64);

/// The bits to flip so that keys compare as unsigned integers.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Order<B> {
    /// For a key whose highest bit is clear.
    pub positive: B,
    /// For a key whose highest bit is set. It has the same highest bit as `positive`.
    pub negative: B,
}

impl<B: Bits> Order<B> {
    /// The order of unsigned keys, which flips no bits.
    pub const PLAIN: Self = Self {
        positive: B::NONE,
        negative: B::NONE,
    };

    #[inline(always)]
    pub(super) fn flip(self, key: B) -> B {
        key ^ if key.is_negative() {
            self.negative
        } else {
            self.positive
        }
    }

    /// Whether there are no bits to flip.
    #[inline(always)]
    pub(super) fn is_plain(self) -> bool {
        self.negative == B::NONE && self.positive == B::NONE
    }

    /// The order that undoes this one's flips.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        let Self { positive, negative } = self;
        match positive.is_negative() {
            true => Self {
                positive: negative,
                negative: positive,
            },
            false => self,
        }
    }

    /// The key whose digits are all the highest.
    #[inline(always)]
    pub(super) fn last(self) -> B {
        self.inverse().flip(B::ONES)
    }
}

/// Counts the digits of all passes in one read of the keys. `counts` has `DIGITS` counters for each pass.
#[kernel(block = counting::THREADS, instances(u32, u64))]
pub fn count_digits<B: Bits>(order: Order<B>, keys: Columns<(B,)>, counts: Cells<u32>) {
    let private = shared![u32; size_of::<u64>() * DIGITS].slice(0..size_of::<B>() * DIGITS);
    count_privately(private, counts, |private| {
        for_each_row(
            keys,
            #[inline(always)]
            |(key,)| {
                for pass in 0..size_of::<B>() {
                    let bin = pass * DIGITS + order.flip(key).byte(pass as u32) as usize;
                    private.atomic(bin).scope(Scope::Block).add(1);
                }
            },
        );
    });
}
