//! Reads and updates of memory that are atomic with respect to other host threads.

use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

#[repr(align(64))]
struct Turnstile(Mutex<()>);

/// Rust has no stable 16-byte atomics, so such an access takes one of these locks, chosen by its address.
static WIDE: [Turnstile; 64] = [const { Turnstile(Mutex::new(())) }; 64];

/// Atomically replaces the `size` bytes at `pointer` with the result of `change`, or leaves them if that is `None`.
/// Returns the old value.
///
/// # Safety
/// `pointer` is good for `size` bytes, a power of two up to 16.
pub unsafe fn update_indivisibly(
    pointer: *mut u8,
    size: usize,
    change: impl Fn(u128) -> Option<u128>,
) -> u128 {
    macro_rules! with {
        ($atomic:ty) => {{
            // SAFETY: the caller vouches for the size, and the arm below for the alignment.
            let cell = unsafe { <$atomic>::from_ptr(pointer.cast()) };
            let (Ok(old) | Err(old)) =
                cell.try_update(SeqCst, SeqCst, |old| change(old.into()).map(|new| new as _));
            old.into()
        }};
    }
    match size {
        // Global buffers are aligned on the host, so a misaligned pointer is to memory that only this host thread
        // uses.
        _ if size > 8 || pointer.addr() & (size - 1) != 0 => {
            let _turn = WIDE[pointer.addr() / 512 % WIDE.len()].0.lock();
            // SAFETY: the same contract, and the lock keeps the others out.
            unsafe { update_privately(pointer, size, change) }
        }
        1 => with!(AtomicU8),
        2 => with!(AtomicU16),
        4 => with!(AtomicU32),
        _ => with!(AtomicU64),
    }
}

/// A non-atomic [`update_indivisibly`], for memory that only this host thread can reach.
///
/// # Safety
/// As for [`update_indivisibly`].
#[inline(always)]
pub unsafe fn update_privately(
    pointer: *mut u8,
    size: usize,
    change: impl Fn(u128) -> Option<u128>,
) -> u128 {
    macro_rules! with {
        ($type:ty) => {{
            // SAFETY: the caller vouches for the size.
            let old = unsafe { pointer.cast::<$type>().read_unaligned() }.into();
            if let Some(new) = change(old) {
                // SAFETY: as above.
                unsafe { pointer.cast::<$type>().write_unaligned(new as _) };
            }
            old
        }};
    }
    match size {
        1 => with!(u8),
        2 => with!(u16),
        4 => with!(u32),
        8 => with!(u64),
        _ => with!(u128),
    }
}

/// # Safety
/// As for [`update_indivisibly`].
pub unsafe fn read_indivisibly(pointer: *mut u8, size: usize) -> u128 {
    // SAFETY: the same contract.
    unsafe { update_indivisibly(pointer, size, |_| None) }
}
