//! The warp: 32 threads that can read each other's registers.
//!
//! Every thread of the warp that has not returned must reach the same shuffle. A value taken from a
//! lane that has returned, or that the block does not have, is unspecified.

use core::mem::MaybeUninit;

use crate::{Plain, hardware, thread};

/// The number of lanes in a warp.
pub const LANES: usize = 32;

/// This thread's place in its warp.
#[inline]
pub fn lane() -> usize {
    thread::index_in_block() % LANES
}

/// The `value` of lane `from % 32`.
#[inline(always)]
pub fn shuffle<T: Plain>(value: T, from: usize) -> T {
    by_words::<T, { hardware::FROM }>(value, from as u32)
}

/// The `value` of the lane `distance` below this one, or this lane's own where there is none.
#[inline(always)]
pub fn shuffle_up<T: Plain>(value: T, distance: usize) -> T {
    by_words::<T, { hardware::UP }>(value, within_warp(distance))
}

/// The `value` of the lane `distance` above this one, or this lane's own where there is none.
#[inline(always)]
pub fn shuffle_down<T: Plain>(value: T, distance: usize) -> T {
    by_words::<T, { hardware::DOWN }>(value, within_warp(distance))
}

/// The `value` of lane `(lane() ^ mask) % 32`.
#[inline(always)]
pub fn shuffle_xor<T: Plain>(value: T, mask: usize) -> T {
    by_words::<T, { hardware::XOR }>(value, mask as u32)
}

/// The hardware reads five bits of a distance, so it would take 33 for 1.
#[inline(always)]
fn within_warp(distance: usize) -> u32 {
    if distance < LANES { distance as u32 } else { 0 }
}

/// A `T` that is padded and aligned to whole 32-bit words.
#[repr(C)]
struct Words<T>(T, [u32; 0]);

#[inline(always)]
fn by_words<T: Plain, const MODE: u8>(value: T, operand: u32) -> T {
    let mut storage = MaybeUninit::<Words<T>>::zeroed();
    let words = storage.as_mut_ptr().cast::<u32>();
    // SAFETY: `storage` starts with room for a `T`, all its bytes stay initialised, and any bits are
    // a valid `T`.
    unsafe {
        value.write_fields(words.cast());
        for i in 0..size_of::<Words<T>>() / size_of::<u32>() {
            *words.add(i) = hardware::shuffle::<MODE>(*words.add(i), operand);
        }
        storage.assume_init().0
    }
}
