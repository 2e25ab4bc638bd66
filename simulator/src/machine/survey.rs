//! Checks the 32 addresses of an access at once, by their distances from the first.

use crate::lanes::dispatch::versioned;
use crate::lanes::{ALL, Cell, Mask, Registers, Row, Slot, blend, first};
use std::hint::black_box;
use std::ops::BitOr;

/// The pattern of a warp's addresses.
#[derive(Clone, Copy)]
pub enum Pattern {
    /// All at one place.
    Uniform,
    /// All 32, each right after the one before.
    Contiguous,
    Scattered,
}

type SurveyFn = unsafe fn(&Survey, Registers, Mask, u64, u64) -> Option<Pattern>;

pub struct Survey {
    run: SurveyFn,
    base: Slot,
    size: u32,
}

impl Survey {
    /// For accesses of `size` bytes at some fixed offset from the register `base`.
    pub fn new(base: Slot, size: usize) -> Self {
        Self {
            run: if base.wide {
                survey::<u64>()
            } else {
                survey::<u32>()
            },
            base,
            size: size as u32,
        }
    }

    /// Returns the pattern if every lane is aligned and has an offset of at most `last` in the allocation. The
    /// caller has checked the first lane, whose offset is `lead`.
    #[inline(always)]
    pub fn run(&self, registers: Registers, lanes: Mask, lead: u64, last: u64) -> Option<Pattern> {
        // SAFETY: `new` picked a version that this CPU has, for the width of `base`.
        unsafe { (self.run)(self, registers, lanes, lead, last) }
    }
}

/// An address of 32 or 64 bits. Arithmetic on 32 bits wraps, which is harmless because such addresses only reach
/// allocations far smaller than 2 GiB.
trait Word: Cell + Ord + From<u32> + BitOr<Output = Self> {
    fn truncate(value: u64) -> Self;
    fn minus(self, other: Self) -> Self;
}

macro_rules! word {
    ($($type:ty),*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn truncate(value: u64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}
word!(u32, u64);

/// Combines a value of each lane. Each reduction is a loop of its own, which vectorises best.
#[inline(always)]
fn reduce<W: Word>(row: &Row<W>, value: impl Fn(usize, W) -> W, combine: impl Fn(W, W) -> W) -> W {
    let mut total = W::default();
    for (lane, &cell) in row.iter().enumerate() {
        total = combine(total, value(lane, cell));
    }
    total
}

versioned! {
    fn survey[W: Word](survey: &Survey, registers: Registers, lanes: Mask, lead: u64, last: u64) -> Option<Pattern> {
        // SAFETY: the base is a row of this width, and nothing writes it meanwhile.
        let mut row = unsafe { &*registers.pointer::<W>(survey.base.offset) };
        let (start, size) = (row[first(lanes)], survey.size);
        // `black_box` makes each pass load the row afresh. Left alone, the optimiser shares the
        // loads between passes, and takes the vectors apart to do so.
        let filled;
        if lanes != ALL {
            filled = blend(lanes, row, &[start; 32]);
            row = black_box(&filled);
        }
        let differing = reduce(row, |_, base| base ^ start, W::bitor);
        if differing == W::default() {
            return Some(Pattern::Uniform);
        }
        if differing & W::from(size - 1) != W::default() {
            return None;
        }
        let row = black_box(row);
        if row[31].minus(start) == W::from(31 * size) && lead + u64::from(31 * size) <= last {
            let strays = reduce(row, |lane, base| base.minus(start) ^ W::from((lane as u32).wrapping_mul(size)), W::bitor);
            if strays == W::default() {
                return Some(Pattern::Contiguous);
            }
        }
        let origin = start.minus(W::truncate(lead));
        let furthest = reduce(black_box(row), |_, base| base.minus(origin), W::max);
        (furthest.into() <= last).then_some(Pattern::Scattered)
    }
}
