//! The instructions for shared memory, and those that only newer GPUs have. They use `ptx!`, which also compiles on the
//! host, so they need no separate host versions.

use crate::{generator, ptx};

/// The address of `count` values of `T` in shared memory, aligned to at least 16 bytes. A static cannot be generic,
/// so the compiler makes one for each instance of this function, and puts its address in the place of the calls.
///
/// `count` must be a constant at the call. Pass a closure as `Site`: its type is unique to its place in the source and
/// to the generic arguments there, so each use gets its own instance of this function.
#[inline(never)]
pub fn fixed_shared<T, Site>(_count: usize, _: Site) -> *mut T {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_abi::annotations::warpsmith_shared(
        const { size_of::<T>() },
        const { align_of::<crate::Vector<T, 0>>() },
    )
    .cast();
    #[cfg(not(target_arch = "nvptx64"))]
    super::gpu_only()
}

/// A bit for each lane of the warp that runs this instruction with this one.
#[inline(always)]
pub fn active_mask() -> u32 {
    let lanes;
    // SAFETY: it writes only its register.
    unsafe { ptx!("activemask.b32 {};", out(reg32) lanes, options(nomem, nostack)) };
    lanes
}

/// The start and size of the shared memory that the launch asked for.
#[inline(always)]
pub fn dynamic_shared() -> (*mut u8, usize) {
    (generator::dynamic_shared_start(), dynamic_shared_bytes())
}

macro_rules! register {
    ($name:literal) => {{
        let value: u32;
        // SAFETY: reading a special register has no precondition.
        unsafe { ptx!(concat!("mov.u32 {}, ", $name, ";"), out(reg32) value, options(pure, nomem, nostack)) };
        value as usize
    }};
}

#[inline(always)]
pub fn dynamic_shared_bytes() -> usize {
    register!("%dynamic_smem_size")
}

#[inline(always)]
pub fn cluster_rank() -> usize {
    register!("%cluster_ctarank")
}

#[inline(always)]
pub fn cluster_blocks() -> usize {
    register!("%cluster_nctarank")
}

#[inline(always)]
pub fn cluster_barrier() {
    // SAFETY: a barrier touches nothing. This form does not need a warp's threads to arrive together.
    unsafe {
        ptx!(
            "barrier.cluster.arrive.release;\n\tbarrier.cluster.wait.acquire;",
            options(nostack)
        )
    }
}

/// A cluster barrier for a thread that has finished, and takes part only to be counted. Its PTX differs from that of
/// `cluster_barrier`, so that the compiler adds no check that all threads are at the same barrier.
#[inline(always)]
pub fn idle_at_cluster_barrier() {
    // SAFETY: as in `cluster_barrier`.
    unsafe {
        ptx!(
            "barrier.cluster.arrive;\n\tbarrier.cluster.wait;",
            options(nostack)
        )
    }
}

/// # Safety
///
/// `address` must be in shared memory, and the cluster must have a block of this rank.
#[inline(always)]
pub unsafe fn in_block(address: *mut u8, rank: u32) -> *mut u8 {
    let mapped;
    // SAFETY: the caller's promise. It is not `nomem`, so the optimiser sees that the address escapes.
    unsafe {
        ptx!("mapa.u64 {}, {}, {};", out(reg64) mapped, in(reg64) address, in(reg32) rank, options(nostack))
    };
    mapped
}

#[inline(always)]
pub fn wait_for_predecessor() {
    // SAFETY: waiting touches nothing.
    unsafe { ptx!("griddepcontrol.wait;", options(nostack)) }
}

#[inline(always)]
pub fn launch_dependents() {
    // SAFETY: a dependent kernel waits for this one to end before it touches anything.
    unsafe { ptx!("griddepcontrol.launch_dependents;", options(nostack)) }
}

/// Returns `address` unchanged, but hides its origin from the optimiser.
#[inline(always)]
pub fn opaque(address: *mut u8) -> *mut u8 {
    let same;
    // SAFETY: this copies a register.
    unsafe { ptx!("mov.u64 {}, {};", out(reg64) same, in(reg64) address, options(nostack)) };
    same
}

/// The sum over the lanes of the warp that have not exited. It needs sm_80.
#[inline(always)]
pub fn add_across_warp(word: u32) -> u32 {
    let sum;
    // SAFETY: it reads and writes only registers.
    unsafe {
        ptx!("redux.sync.add.u32 {}, {}, 0xffffffff;", out(reg32) sum, in(reg32) word, options(nomem, nostack))
    };
    sum
}
