//! The grid: all the blocks of a launch.

use core::sync::atomic::Ordering;

use crate::generator::needs;
use crate::hardware;
use crate::out::domain::{Domain, Linear};
use crate::{Scope, block, fault, fence, thread};

/// The blocks of the launch along x, y and z: CUDA's `gridDim`.
#[doc(alias = "gridDim")]
#[inline]
pub fn shape() -> [u32; 3] {
    hardware::grid_shape()
}

/// The number of blocks in the launch.
#[inline]
pub fn blocks() -> usize {
    let [x, y, z] = shape();
    // A grid is under 2^16 blocks high and deep, so that product fits 32 bits.
    x as usize * (y * z) as usize
}

/// The number of threads in the launch.
#[inline]
pub fn threads() -> usize {
    blocks() * block::threads()
}

/// The threads of the launch along x, y and z.
#[inline]
pub fn extent() -> [usize; 3] {
    let (blocks, threads) = (shape(), block::shape());
    core::array::from_fn(|k| blocks[k] as usize * threads[k] as usize)
}

/// A grid-stride loop over the indices below `count`: `for i in grid::stride(x.len()) { .. }`.
///
/// Each thread gets the same indices as it would from an [`Out`](crate::Out) of that length.
#[doc(alias = "grid-stride loop")]
#[inline(always)]
#[track_caller]
pub fn stride(count: usize) -> Stride {
    assert!(
        count <= isize::MAX as usize,
        "a grid-stride range must end below 2^63"
    );
    Stride(Linear::new(count))
}

/// A thread's indices, from [`stride`]. Like [`Owned`](crate::Owned), it is not an `Iterator`.
#[must_use = "loop over it with `for`"]
pub struct Stride(Linear);

impl IntoIterator for Stride {
    type Item = usize;
    type IntoIter = <Linear as Domain>::Walk;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.0.walk()
    }
}

/// A barrier for the whole launch, CUDA's `this_grid().sync()`: waits for every thread, and makes their writes to
/// [`Cells`](crate::Cells) visible.
///
/// All threads of a block must reach the same call. It panics if the first thread of any block has returned. If any
/// thread panics, the waiting threads end.
///
/// The kernel must have the option `cooperative`.
#[doc(alias("this_grid", "grid_group"))]
#[inline(always)]
#[track_caller]
pub fn sync() {
    /// The blocks' shares of one round add up to this bit. So the bit flips when the last block arrives, and the
    /// counter never needs a reset.
    const ROUND: u32 = 1 << 31;
    needs!(GridSync);
    let (faulted, arrivals) = fault::flags();
    let mut passed = false;
    block::sync();
    if thread::index_in_block() == 0 {
        let share = if block::index() == 0 {
            ROUND - (blocks() as u32 - 1)
        } else {
            1
        };
        let before = arrivals.ordering(Ordering::Release).add(share);
        let mut is_deserted = false;
        while !passed && !is_deserted && faulted.load() == 0 {
            // Read the departures before the arrivals. A block that has passed the barrier may end at once, and must
            // not be mistaken for one that never arrived.
            is_deserted = fault::departures().load() != 0;
            if is_deserted {
                fence(Ordering::Acquire, Scope::Device);
            }
            passed = (arrivals.load() ^ before) & ROUND != 0;
        }
        fence(Ordering::Acquire, Scope::Device);
    }
    // If the wait ended because another thread panicked, that panic is the one reported, and this one only ends the
    // thread.
    assert!(
        block::sync_any(passed),
        "the first thread of some block returned without reaching `grid::sync`"
    );
}

/// Spin-waits: calls `poll` until it returns `Some`, and returns the value. If any thread of the launch panics, this
/// thread ends instead of waiting for ever.
///
/// Use it to wait for a value that another block posts in a [`Mail`](crate::Mail), which has an example.
///
/// Wait only for a block that has already started. A GPU need not start another block while this one waits, so the
/// kernel could deadlock.
#[doc(alias("spin", "spin_wait"))]
#[inline(always)]
#[track_caller]
pub fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    loop {
        if let Some(value) = poll() {
            return value;
        }
        // Only the first panic is reported, so this one just ends the thread.
        assert!(fault::flags().0.load() == 0, "another thread has panicked");
    }
}

/// Lets the next kernel of the stream start early: CUDA's `cudaTriggerProgrammaticLaunchCompletion`.
///
/// That kernel must have the option `dependent`, and be launched with `Grid::programmatic`. It still waits for this
/// kernel to end before it touches memory. This kernel must have `target = 90` or more.
#[doc(alias("cudaTriggerProgrammaticLaunchCompletion", "PDL"))]
#[inline(always)]
pub fn launch_dependents() {
    needs!(LaunchDependents);
    hardware::launch_dependents();
}
