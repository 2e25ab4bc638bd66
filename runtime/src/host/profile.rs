//! Named ranges on the timeline of Nsight Systems, and of any other tool that reads NVTX.
//!
//! They take the feature `nvtx`, with which each launch also gets a range named for its kernel. Without the
//! feature, all this compiles to nothing.

use core::marker::PhantomData;

/// A range on this thread's timeline, which ends when this is dropped.
#[must_use = "the range ends when this is dropped, so keep it in a variable"]
pub struct Range {
    #[cfg(all(feature = "nvtx", not(target_arch = "nvptx64")))]
    _open: nvtx::LocalRange,
    /// A range ends on the thread that began it, with or without the feature.
    thread: PhantomData<*const ()>,
}

/// Starts a range. Ranges nest, and a profiler counts the kernels that are launched within one as part of it.
///
/// ```
/// let device = warpsmith::Device::best()?;
/// let _range = warpsmith::profile::range("set up");
/// let buffer = device.zeros::<f32>(1024)?;
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[inline]
#[doc(alias = "nvtxRangePush", alias = "nvtx")]
#[allow(unused_variables, reason = "only the feature uses the name")]
pub fn range(name: &str) -> Range {
    Range {
        #[cfg(all(feature = "nvtx", not(target_arch = "nvptx64")))]
        _open: nvtx::LocalRange::new(nvtx::Str::from_str_lossy(name)),
        thread: PhantomData,
    }
}
