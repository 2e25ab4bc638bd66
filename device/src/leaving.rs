//! The code that a thread runs as it ends. It keeps other blocks from waiting for this one for ever, and from accessing
//! its shared memory after that is freed.
//!
//! Nothing here waits for a thread of the same block, which may be at a barrier that this one skipped.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use crate::hardware::atomic::Space;
use crate::{Atomic, Scope, block, fault, grid, hardware, thread};

/// Three counters in the block's shared memory: the threads of this block that have ended, the blocks of the cluster
/// that have ended, and the blocks that have reached [`whole_cluster_is_here`].
#[inline(always)]
fn counts() -> [*mut u32; 3] {
    let first = hardware::fixed_shared::<u32, _>(3, || ());
    [first, first.wrapping_add(1), first.wrapping_add(2)]
}

#[inline(always)]
fn shared(count: *mut u32) -> Atomic<'static, u32> {
    // SAFETY: it is one of `counts`, which are only ever accessed atomically.
    unsafe { Atomic::from_ptr(count, Space::Shared) }
}

/// Zeroes the counters, and waits until every block of the cluster has started. A block's shared memory does not exist
/// before then, so no other block may access it.
#[inline(always)]
pub fn enter_cluster() {
    if thread::index_in_block() == 0 {
        let [threads, blocks, present] = counts();
        shared(threads).store(0);
        shared(blocks).store(0);
        shared(present).store(0);
    }
    hardware::cluster_barrier();
}

/// Adds one to a count in every block of the cluster.
#[inline(always)]
fn tell_cluster(count: *mut u32) {
    for rank in 0..hardware::cluster_blocks() as u32 {
        // SAFETY: that block is still there, since it stays until this one has told it of its end.
        let theirs = unsafe {
            Atomic::from_ptr(
                hardware::in_block(count.cast(), rank).cast::<u32>(),
                Space::Generic,
            )
        };
        theirs.ordering(Release).scope(Scope::Device).add(1);
    }
}

/// A cluster barrier that also returns whether the first thread of every block reached it. A kernel may call this only
/// once.
#[inline(always)]
pub fn whole_cluster_is_here() -> bool {
    let [_, _, present] = counts();
    if thread::index_in_block() == 0 {
        tell_cluster(present);
    }
    hardware::cluster_barrier();
    shared(present).scope(Scope::Device).load() == hardware::cluster_blocks() as u32
}

/// Keeps the last thread of each block, and with it the block's memory, until the whole cluster has ended.
///
/// A thread that panics comes here too: the compiler has it call this function before it exits.
#[inline(never)]
#[cfg_attr(target_arch = "nvptx64", unsafe(no_mangle))]
pub fn warpsmith_leave_cluster() {
    let ([threads, blocks, _], size) = (counts(), hardware::cluster_blocks() as u32);
    if size == 1 || shared(threads).ordering(AcqRel).add(1) != block::threads() as u32 - 1 {
        return;
    }
    tell_cluster(blocks);
    // The other blocks' barriers count this thread until it exits, so it waits by taking part in them.
    while shared(blocks).ordering(Acquire).scope(Scope::Device).load() != size {
        hardware::idle_at_cluster_barrier();
    }
}

/// Tells the blocks that wait in [`grid::sync`] that this one will never come.
#[inline(always)]
pub fn leave_grid() {
    let departures = fault::departures();
    // The last one leaves a zero for the next launch.
    if thread::index_in_block() == 0
        && departures.ordering(AcqRel).add(1) == grid::blocks() as u64 - 1
    {
        departures.store(0);
    }
}
