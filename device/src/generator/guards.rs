//! Run-time guards. The compiler inserts calls to them wherever safe code could otherwise hang or compute with
//! undefined values. It finds them by name.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::fault::{self, report};
use crate::{block, hardware, shared, warp};

/// How many passes of a loop go by between two reads of the fault record. Each read waits for the L2 cache.
const PASSES_PER_POLL: u32 = 256;
/// How many passes a loop may continue while a panic's message is being formatted. The loop may be part of that
/// formatting, so it must not end at once.
const PASSES_OF_GRACE: u32 = 1 << 16;

/// Runs between the passes of a loop that can depend on another thread, and ends this thread if any has panicked.
#[unsafe(no_mangle)]
fn warpsmith_poll(passes: &mut u32) {
    *passes = passes.wrapping_add(1);
    if passes.is_multiple_of(PASSES_PER_POLL) {
        let state = fault::flags().0.load();
        if state == fault::REPORTED
            || state == fault::CLAIMED && passes.is_multiple_of(PASSES_OF_GRACE)
        {
            report::exit()
        }
    }
}

#[unsafe(no_mangle)]
fn warpsmith_next_pass(passes: u32) -> u32 {
    passes.wrapping_add(1)
}

/// Hashes a site's number with the pass of a loop. The multiplier is odd, so changing either the site or the pass
/// changes the result.
#[unsafe(no_mangle)]
fn warpsmith_in_pass(site: u32, pass: u32) -> u32 {
    site.wrapping_mul(0x9e37_79b1).wrapping_add(pass)
}

// The next five functions are called before a barrier or a warp operation, and `site` is that operation's unique
// number. `line` is passed by reference, so that the kernel's code does not change when its source moves to another
// line.

#[unsafe(no_mangle)]
fn warpsmith_check_group(site: u32, line: &u32, lanes: u32) {
    let first = warp::lane() as u32 & lanes.wrapping_neg();
    if group_elsewhere(site, u32::MAX >> (u32::BITS - lanes) << first) {
        elsewhere(line)
    }
}

#[unsafe(no_mangle)]
fn warpsmith_check_warp(site: u32, line: &u32) {
    if lanes_elsewhere(site) {
        elsewhere(line)
    }
}

#[unsafe(no_mangle)]
fn warpsmith_check_block(site: u32, line: &u32) {
    if lanes_elsewhere(site) || warps_elsewhere(site) {
        elsewhere(line)
    }
}

/// Like `warpsmith_check_block`, but uses votes, for a kernel that has no shared memory to spare.
#[unsafe(no_mangle)]
fn warpsmith_check_crowded_block(site: u32, line: &u32) {
    if lanes_elsewhere(site) || warps_vote_apart(site) {
        elsewhere(line)
    }
}

#[unsafe(no_mangle)]
fn warpsmith_check_full_warp(site: u32, line: &u32) {
    warpsmith_check_warp(site, line);
    if hardware::ballot(u32::MAX, true) != u32::MAX {
        let message =
            "the matrix operation on line {} needs all 32 lanes of its warp, but some have left";
        report::fixed(None, message, [*line as usize])
    }
}

#[inline(always)]
fn elsewhere(line: &u32) -> ! {
    let message = "some threads wait at the barrier or warp operation on line {}, and others at a different \
                   one, or in another pass; all that have not returned must reach the same, as they do in a loop over `lockstep()`";
    report::fixed(None, message, [*line as usize])
}

// These comparisons of sites are never inlined, so that threads which come from different sites meet at the same
// instruction.

#[inline(never)]
fn lanes_elsewhere(site: u32) -> bool {
    is_elsewhere(site, u32::MAX)
}

#[inline(never)]
fn group_elsewhere(site: u32, members: u32) -> bool {
    is_elsewhere(site, members)
}

#[inline(always)]
fn is_elsewhere(site: u32, members: u32) -> bool {
    (hardware::matching(members, site) ^ hardware::ballot(members, true)) & members != 0
}

#[inline(never)]
fn warps_elsewhere(site: u32) -> bool {
    let any_site = shared![u32; 1].atomic(0);
    any_site.store(site);
    block::sync();
    block::sync_any(any_site.load() != site)
}

#[inline(never)]
fn warps_vote_apart(site: u32) -> bool {
    let (all, mut bit, mut differ) = (block::sync_count(true), 0, false);
    while bit < u32::BITS {
        let ones = block::sync_count(site >> bit & 1 != 0);
        differ |= ones != 0 && ones != all;
        bit += 1;
    }
    differ
}

/// Changes a byte or a half-word atomically, through the word that holds it, and gives its old value.
/// `mask` has its bits.
#[inline(always)]
unsafe fn update(address: *mut u8, mask: u32, change: impl Fn(u32) -> Option<u32>) -> u32 {
    let shift = address.addr() as u32 % 4 * 8;
    // SAFETY: the compiler pads all memory that can hold such an atomic to whole words.
    let word = unsafe { AtomicU32::from_ptr(address.map_addr(|address| address & !3).cast()) };
    let merge =
        |old: u32| Some(old & !(mask << shift) | (change(old >> shift & mask)? & mask) << shift);
    let (Ok(old) | Err(old)) = word.try_update(Relaxed, Relaxed, merge);
    old >> shift & mask
}

macro_rules! narrow_atomics {
    (|$old:ident, $new:ident, $expected:ident, $signed:ident| $($name:literal => $change:expr,)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("warpsmith_narrow_", $name))]
            #[allow(unused_variables)]
            unsafe fn operation(address: *mut u8, mask: u32, $new: u32, $expected: u32) -> u32 {
                // Moved to the top, the bits compare as the signed number does.
                let $signed = |value: u32| (value << mask.leading_zeros()) as i32;
                // SAFETY: the compiler calls this in the place of an atomic access to that address.
                unsafe { update(address, mask, |$old| $change) }
            }
        };
    )*};
}

narrow_atomics! { |old, new, expected, signed|
    "load" => None,
    "cmpxchg" => (old == expected).then_some(new),
    "xchg" => Some(new),
    "add" => Some(old.wrapping_add(new)),
    "sub" => Some(old.wrapping_sub(new)),
    "and" => Some(old & new),
    "nand" => Some(!(old & new)),
    "or" => Some(old | new),
    "xor" => Some(old ^ new),
    "max" => (signed(new) > signed(old)).then_some(new),
    "min" => (signed(new) < signed(old)).then_some(new),
    "umax" => (new > old).then_some(new),
    "umin" => (new < old).then_some(new),
}
