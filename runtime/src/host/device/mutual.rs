//! The methods of buffers, events and functions that take or return a `Device`.
//!
//! In the public API, `Device` and these types refer to each other. Inside the crate the types hold only a queue or
//! a context, which keeps the layers free of cycles, so the methods that mention `Device` are gathered here. Each
//! only converts between a `Device` and its queue. The modules that this file imports must not call them.

use core::ptr;
use std::sync::Arc;

use super::Device;
use crate::host::error::Result;
use crate::host::launch::function::Function;
use crate::host::launch::grid::Grid;
use crate::host::launch::parameters::Parameters;
use crate::host::memory::buffer::Buffer;
use crate::host::queue::Queue;
use crate::host::queue::event::Event;

impl<T> Buffer<T> {
    /// The device that holds the buffer. Work that is given to it runs on the stream that made the buffer.
    pub fn device(&self) -> &Device {
        let queue: &Arc<Queue> = self.queue();
        // SAFETY: `Device` is a `repr(transparent)` wrapper of an `Arc<Queue>`, and the borrow is the same.
        unsafe { &*ptr::from_ref(queue).cast::<Device>() }
    }
}

impl Event {
    /// Creates an event without timing (`cudaEventDisableTiming`), for ordering work.
    #[doc(alias("cudaEventCreateWithFlags", "cudaEventDisableTiming"))]
    pub fn new(device: &Device) -> Result<Self> {
        Self::create(&device.0.context, false)
    }

    /// Creates an event that also records when it fires, like `cudaEventCreate`. Recording it is slower.
    #[doc(alias = "cudaEventCreate")]
    pub fn with_timing(device: &Device) -> Result<Self> {
        Self::create(&device.0.context, true)
    }
}

impl Function {
    /// Queues the kernel, like `cuLaunchKernel`. `device` can be any stream of the device that loaded it.
    ///
    /// All parameters must be set, and their number and types must match the kernel's.
    ///
    /// # Safety
    ///
    /// Nothing checks what the kernel does. With these parameters and this grid, it must read only the buffers
    /// among the parameters, write only those that were given as `&mut`, and stay within their bounds. Memory that
    /// is given as a plain address must outlive the launch.
    #[doc(alias("cuLaunchKernel", "cudaLaunchKernel"))]
    pub unsafe fn launch(
        &self,
        device: &Device,
        grid: Grid,
        parameters: &Parameters,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.launch_on(&device.0, grid, parameters) }
    }
}
