//! The methods of buffers, events and functions that take or return a `Device`.
//!
//! In the public API, `Device` and these types refer to each other. Inside the crate they hold only a queue
//! or a context, so the methods that name `Device` stand here, above both. Each only converts between a
//! `Device` and its queue, and nothing that this file imports may call one.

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
    /// The device that holds the buffer, as the stream that made it.
    pub fn device(&self) -> &Device {
        let queue: &Arc<Queue> = self.queue();
        // SAFETY: `Device` is a `repr(transparent)` wrapper of an `Arc<Queue>`, and the borrow is the same.
        unsafe { &*ptr::from_ref(queue).cast::<Device>() }
    }
}

impl Event {
    /// An event to wait for.
    pub fn new(device: &Device) -> Result<Self> {
        Self::create(&device.0.context, false)
    }

    /// An event that also keeps the time at which it fires, which makes it slower to record.
    pub fn with_timing(device: &Device) -> Result<Self> {
        Self::create(&device.0.context, true)
    }
}

impl Function {
    /// Queues the kernel on `device`, which can be any stream of the device that loaded it.
    ///
    /// All parameters must be set, and their number and types must be those of the kernel.
    ///
    /// # Safety
    ///
    /// Nothing checks what foreign code does. With these parameters and this grid, it must read only the
    /// buffers among them, write only those that were given as `&mut`, and stay within their bounds.
    /// Memory that is given as a bare address must outlive the launch.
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
