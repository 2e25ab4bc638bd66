//! Votes, matches and shuffles among some lanes of a warp, for any plain data.

use core::mem::MaybeUninit;

use crate::generator::of_group;
use crate::warp::{LANES, lane};
use crate::{Plain, hardware, unrolled};

/// The lanes that take part in a warp operation. They lie within one aligned run of `WIDTH` lanes. A lane's *place* is
/// its number within that run, and the bits of a mask are numbered in the same way.
pub trait Members: Copy {
    /// A power of two.
    const WIDTH: usize;
    /// A bit for each place.
    const ALL: u32 = u32::MAX >> (LANES - Self::WIDTH);

    /// The member mask of one instruction, which must come straight after this call.
    fn mask(self) -> u32;

    #[inline(always)]
    fn place() -> usize {
        lane() % Self::WIDTH
    }

    /// The lane at which this run starts.
    #[inline(always)]
    fn first_lane() -> u32 {
        Self::of_run((lane() / Self::WIDTH * Self::WIDTH) as u32)
    }

    /// Tells the compiler that `value` is uniform across the run. For a whole warp, the compiler can work that out
    /// itself.
    #[inline(always)]
    fn of_run(value: u32) -> u32 {
        if const { Self::WIDTH == LANES } {
            value
        } else {
            of_group(value, Self::WIDTH as u32)
        }
    }

    /// A bit for each place before this lane's.
    #[inline(always)]
    fn below() -> u32 {
        (1 << Self::place()) - 1
    }

    /// The bits of this run, from those of the warp.
    #[inline(always)]
    fn own_bits(of_warp: u32) -> u32 {
        of_warp >> Self::first_lane() & Self::ALL
    }

    #[inline(always)]
    fn vote(self, vote: bool) -> u32 {
        Self::own_bits(hardware::ballot(self.mask(), vote))
    }

    #[inline(always)]
    fn alike<T: Plain>(self, value: T) -> u32 {
        let mut same = u32::MAX;
        map_words(value, |word| {
            same &= hardware::matching(self.mask(), word);
            word
        });
        Self::own_bits(same)
    }

    /// The bare shuffle instruction. Its result is undefined if the source lane has exited or does not exist.
    #[inline(always)]
    fn exchange<T: Plain, const MODE: u8>(self, value: T, operand: usize) -> T {
        map_words(value, |word| {
            hardware::shuffle::<MODE>(self.mask(), word, operand as u32, Self::WIDTH as u32)
        })
    }
}

/// A `T` that is padded and aligned to whole 32-bit words.
#[repr(C)]
struct Words<T>(T, [u32; 0]);

/// Changes each 32 bits of `value`, whose padding counts as zeros.
#[inline(always)]
pub fn map_words<T: Plain>(value: T, mut change: impl FnMut(u32) -> u32) -> T {
    let mut storage = MaybeUninit::<Words<T>>::zeroed();
    let words = storage.as_mut_ptr().cast::<u32>();
    // SAFETY: `storage` starts with room for a `T`, all its bytes stay initialised, and any bits are
    // a valid `T`.
    unsafe {
        value.write_fields(words.cast());
        if const { size_of::<Words<T>>() == size_of::<u64>() } {
            // Unroll this in the source, so that the compiler's analysis of which lanes hold equal values sees no loop.
            unrolled!(for i in 0..2 => *words.add(i) = change(*words.add(i)));
        } else {
            for i in 0..size_of::<Words<T>>() / size_of::<u32>() {
                *words.add(i) = change(*words.add(i));
            }
        }
        storage.assume_init().0
    }
}
