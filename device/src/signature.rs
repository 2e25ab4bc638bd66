//! What `#[kernel]` says of a kernel, and how its entry runs it.

use core::hint::assert_unchecked;

use warpsmith_abi::{Layout, Options};

use crate::parameter::List;
use crate::{block, hardware, leaving, thread, unrolled};

/// A kernel, with all its generic arguments chosen.
///
/// # Safety
///
/// The slots must be those of the parameters that its launcher sends.
pub unsafe trait Signature {
    /// The slots of all its parameters.
    type Slots: List;
    /// The path of its function.
    const PATH: &'static str;
    /// The name of each parameter.
    const NAMES: &'static [&'static str];
    /// The layout of each.
    const LAYOUTS: &'static [Layout];
    /// Its options.
    const OPTIONS: Options;

    /// Runs the user's function.
    ///
    /// # Safety
    ///
    /// The slots must come from the kernel's launcher, and each thread may call this once.
    unsafe fn run(slots: Self::Slots);
}

/// Everything that a thread runs: the set-up that the kernel's options need, the kernel's function, and the clean-up.
///
/// # Safety
///
/// As for [`Signature::run`].
#[inline(always)]
pub unsafe fn enter<K: Signature>(mut slots: K::Slots) {
    if K::OPTIONS.block[0] != 0 {
        let (shape, position) = (block::shape(), thread::position());
        // SAFETY: the launcher refuses any other block. Knowing it folds index arithmetic and checks.
        unrolled!(for k in 0..3 => unsafe {
            assert_unchecked(shape[k] == K::OPTIONS.block[k] as u32);
            assert_unchecked(position[k] < K::OPTIONS.block[k] as u32);
        });
    }
    if K::OPTIONS.dependent {
        hardware::wait_for_predecessor();
        // The previous kernel may have been writing the buffers until now. Hide the pointers, so that the optimiser
        // cannot move a load above the wait.
        slots = slots.hide_pointers();
    }
    let is_cluster = K::OPTIONS.cluster[0] != 0;
    if is_cluster {
        leaving::enter_cluster();
    }
    // SAFETY: the caller's promise.
    unsafe { K::run(slots) };
    if K::OPTIONS.cooperative {
        leaving::leave_grid();
    }
    if is_cluster {
        leaving::warpsmith_leave_cluster();
    }
}
