//! NVTX ranges: named spans on the timeline of Nsight Systems, or of any other tool that reads NVTX.
//!
//! They need the feature `nvtx`, which also gives each launch a range named after its kernel. Without the feature,
//! this module compiles to nothing.

use core::marker::PhantomData;

/// A range on this thread's timeline, which ends when this is dropped.
#[must_use = "the range ends when this is dropped, so keep it in a variable"]
pub struct Range {
    #[cfg(all(feature = "nvtx", not(target_arch = "nvptx64")))]
    _open: nvtx::LocalRange,
    /// Makes the type `!Send` with or without the feature, because a range must end on the thread that began it.
    thread: PhantomData<*const ()>,
}

/// Starts an NVTX range, like `nvtxRangePush`. Ranges nest, and a profiler attributes the kernels that are launched
/// inside a range to that range.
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
