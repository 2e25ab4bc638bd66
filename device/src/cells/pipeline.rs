//! Copies from a buffer to shared memory that run while the thread computes. A kernel that uses them must
//! have `target = 80` or more.
//!
//! A thread [starts](copy) some copies, [`commit`]s them as a group, and later [`wait`]s for its older
//! groups. Other threads see the data after a barrier that follows that wait. Until then the cells hold
//! old or new values, as in a race.

use super::{Runs, Shared, check_index};
use crate::generator::needs;
use crate::{Plain, Vector, ptx};

/// Starts to copy run number `run` of `from` to the cell at `index`, or zeros if there is no `run`.
///
/// A run must be 16 bytes. Panics if an index is out of bounds, or if `from` is not in global memory, as
/// buffers are.
#[inline(always)]
#[track_caller]
pub fn copy<T: Plain, const N: usize>(
    to: Shared<Vector<T, N>>,
    index: usize,
    from: Runs<T, N>,
    run: Option<usize>,
) {
    const { assert!(size_of::<[T; N]>() == 16, "a run must be 16 bytes") };
    needs!(PipelineCopy);
    let (target, source) = (to.window_address(index), global_address(from.0.as_ptr()));
    let (offset, bytes) = run.map_or((0, 0u32), |run| {
        check_index(run, from.0.len());
        (16 * run as u64, 16)
    });
    // SAFETY: both sides are aligned, in bounds and in the right space, and the cell holds plain data.
    // Global memory outlives the launch, so the copy may outlive the borrow.
    unsafe {
        ptx!(
            "cp.async.cg.shared.global [{}], [{}], 16, {};",
            in(reg32) target, in(reg64) source + offset, in(reg32) bytes, options(nostack)
        );
    }
}

/// Makes a group of the copies that this thread has started since the last one. It may be empty.
#[inline(always)]
pub fn commit() {
    needs!(PipelineCommit);
    // SAFETY: this touches nothing.
    unsafe { ptx!("cp.async.commit_group;", options(nostack)) }
}

/// Waits for all of this thread's groups but the `NEWEST`.
#[inline(always)]
pub fn wait<const NEWEST: usize>() {
    needs!(PipelineWait);
    // SAFETY: this completes copies that were checked when they started.
    unsafe { ptx!("cp.async.wait_group {};", const NEWEST, options(nostack)) }
}

/// A slice can also be on the stack, or constant. The check depends only on the pointer, so it leaves any loop.
#[inline(always)]
#[track_caller]
fn global_address<T>(pointer: *const T) -> u64 {
    let (address, is_global): (u64, u32);
    // SAFETY: these instructions only compute.
    unsafe {
        ptx!(
            concat!(
                "{{\n\t.reg .pred inside;\n\tisspacep.global inside, {2};\n\t",
                "selp.u32 {1}, 1, 0, inside;\n\tcvta.to.global.u64 {0}, {2};\n\t}}"
            ),
            out(reg64) address, out(reg32) is_global, in(reg64) pointer, options(pure, nomem, nostack)
        );
    }
    assert!(is_global != 0, "an asynchronous copy must be from a buffer");
    address
}
