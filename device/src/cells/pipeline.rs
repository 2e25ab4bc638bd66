//! Asynchronous copies from a buffer to shared memory: PTX's `cp.async`. They run while the thread computes. A kernel
//! that uses them must have `target = 80` or more.
//!
//! A thread [starts](copy) some copies, [`commit`]s them as a group, and later [`wait`]s for its older
//! groups. Other threads see the data after a barrier that follows that wait. Until then the cells hold
//! old or new values, as in a race.

use super::{Runs, Shared, check_index};
use crate::generator::needs;
use crate::{Plain, Vector, ptx};

/// Starts to copy run number `run` of `from` to the cell at `index`, like CUDA's `__pipeline_memcpy_async`. If `run` is
/// `None`, the cell is filled with zeros.
///
/// A run must be 16 bytes. Panics if an index is out of bounds, or if `from` is not in global memory, as
/// buffers are.
#[doc(alias("__pipeline_memcpy_async", "memcpy_async"))]
#[inline(always)]
#[track_caller]
pub fn copy<T: Plain, const N: usize>(
    to: Shared<Vector<T, N>>,
    index: usize,
    from: Runs<T, N>,
    run: Option<usize>,
) {
    Source::new(from).copy(to, index, run);
}

/// [`Runs`] that are known to be in global memory. [`copy`] checks that on every call, so in a loop it is faster to
/// make a `Source` once.
#[derive(Clone, Copy)]
pub struct Source<'a, T, const N: usize> {
    runs: Runs<'a, T, N>,
    address: u64,
}

impl<'a, T: Plain, const N: usize> Source<'a, T, N> {
    /// Panics if `runs` are not in global memory, as buffers are.
    #[inline(always)]
    #[track_caller]
    pub fn new(runs: Runs<'a, T, N>) -> Self {
        let address = global_address(runs.0.as_ptr());
        Self { runs, address }
    }

    /// The runs that this source reads.
    #[inline(always)]
    pub fn runs(self) -> Runs<'a, T, N> {
        self.runs
    }

    /// As [`copy`].
    #[inline(always)]
    #[track_caller]
    pub fn copy(self, to: Shared<Vector<T, N>>, index: usize, run: Option<usize>) {
        const { assert!(size_of::<[T; N]>() == 16, "a run must be 16 bytes") };
        needs!(PipelineCopy);
        let target = to.window_address(index);
        let (run, bytes) = run.map_or((0, 0u32), |run| {
            check_index(run, self.runs.len());
            (run as u64, 16)
        });
        // The PTX computes the address itself. Given the Rust for that, LLVM would scale the run first, and then need a
        // 64-bit select between two addresses.
        // SAFETY: both sides are aligned, in bounds and in the right space, and the cell holds plain data.
        // Global memory outlives the launch, so the copy may outlive the borrow.
        unsafe {
            ptx!(
                concat!(
                    "{{\n\t.reg .b64 from;\n\tmad.lo.u64 from, {1}, 16, {2};\n\t",
                    "cp.async.cg.shared.global [{0}], [from], 16, {3};\n\t}}"
                ),
                in(reg32) target, in(reg64) run, in(reg64) self.address, in(reg32) bytes, options(nostack)
            );
        }
    }
}

/// CUDA's `__pipeline_commit`: makes a group of the copies that this thread has started since its last commit. The
/// group may be empty.
#[doc(alias = "__pipeline_commit")]
#[inline(always)]
pub fn commit() {
    needs!(PipelineCommit);
    // SAFETY: this touches nothing.
    unsafe { ptx!("cp.async.commit_group;", options(nostack)) }
}

/// CUDA's `__pipeline_wait_prior`: waits for all of this thread's groups except the `NEWEST` most recent ones.
#[doc(alias = "__pipeline_wait_prior")]
#[inline(always)]
pub fn wait<const NEWEST: usize>() {
    needs!(PipelineWait);
    // SAFETY: this completes copies that were checked when they started.
    unsafe { ptx!("cp.async.wait_group {};", const NEWEST, options(nostack)) }
}

/// Converts a generic address to a global one. Panics if it is not in global memory, since a slice can also be on the
/// stack or in constant memory.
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
