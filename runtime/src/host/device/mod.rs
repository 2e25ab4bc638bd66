//! `Device` and `Stream`, the public wrappers of a queue on a context.
//!
//! The methods here delegate to the layers below, which never mention `Device`. `open` chooses and opens a device,
//! and `simulator` configures a simulated one. `mutual` has the few methods of lower types that take or return a
//! `Device`. `textures` and `tensor_maps` create those objects, and `borrowing` and `gpus` serve calls from
//! frameworks.

mod borrowing;
pub mod gpus;
mod mutual;
mod open;
#[cfg(feature = "sim")]
pub mod simulator;
mod tensor_maps;
mod textures;

use core::ffi::c_void;
use core::ops::Deref;
use core::time::Duration;
use core::{fmt, ptr};
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::error::Result;
use super::launch::module::Module;
use super::memory::buffer::{Buffer, bytes_of};
use super::memory::foreign::Loan;
use super::memory::pinned::{Pinned, Transfer};
use super::memory::{copy, foreign, strided};
use super::order::history::Mode;
use super::properties::Properties;
use super::queue::Queue;
use super::queue::event::Event;
use super::queue::graph::Graph;
use super::queue::pending::Pending;
use super::rows::Rows;
use crate::Plain;

/// A GPU or the simulator, together with a default stream on which its work runs in order.
///
/// Open one with [`best`](Self::best). A device allocates [`Buffer`]s, and is the first argument of every launch.
/// Clones share the device and the stream, and can be used from any thread. [`stream`](Self::stream) adds another
/// stream.
#[derive(Clone)]
#[repr(transparent)] // `Buffer::device` relies on this.
pub struct Device(pub(super) Arc<Queue>);

/// A CUDA stream (`cudaStream_t`): a queue of work that can overlap with the device's other streams.
///
/// A stream dereferences to a [`Device`], so you can pass it wherever a device is expected, and the work then runs
/// on this stream. All streams of a device share its buffers. If two streams use the same memory and one of them
/// writes it, the later operation automatically waits for the earlier one.
///
/// ```
/// let device = warpsmith::Device::best()?;
/// let (first, second) = (device.stream()?, device.stream()?);
/// let (mut a, mut b) = (device.zeros::<u32>(2)?, device.zeros::<u32>(2)?);
/// first.fill(&mut a, 7)?;
/// second.copy(&a, &mut b)?;
/// assert_eq!(b.download()?, [7, 7]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream(Device);

/// The driver handles that another library needs to queue work on a stream. They are valid while that stream lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RawHandles {
    /// The `CUcontext`.
    pub context: *mut c_void,
    /// The `CUstream`.
    pub stream: *mut c_void,
}

/// Properties and limits.
impl Device {
    /// The device's name and limits, as from `cudaGetDeviceProperties`.
    #[doc(alias("cudaGetDeviceProperties", "cudaDeviceGetAttribute"))]
    pub fn properties(&self) -> &Properties {
        self.0.context.properties()
    }

    /// The free bytes of global memory, as from `cudaMemGetInfo`. The count includes unused memory in the pool.
    #[doc(alias = "cudaMemGetInfo")]
    pub fn available_memory(&self) -> Result<u64> {
        self.0.context.backend.available_memory()
    }

    /// Raises each thread's stack (`cudaLimitStackSize`) from CUDA's 1024 bytes to at least `bytes`, for recursion.
    /// A GPU reserves that much memory for every thread that can be resident.
    #[doc(alias("cudaDeviceSetLimit", "cudaLimitStackSize"))]
    pub fn reserve_stack(&self, bytes: usize) -> Result<()> {
        self.0.context.reserve_stack(bytes)
    }
}

/// Memory and copies.
impl Device {
    /// Allocates a buffer of `len` uninitialised elements, like `cudaMalloc`. The elements hold whatever was in the
    /// memory, and the checker reports a kernel that uses one before it has been written.
    #[doc(alias(
        "cudaMalloc",
        "cudaMallocAsync",
        "cuMemAlloc",
        "alloc",
        "uninitialized"
    ))]
    pub fn empty<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(&self.0, len)
    }

    /// Like [`empty`](Self::empty), but allocates with `cuMemAlloc` instead of from the pool. Use it for a library
    /// that exports the address with `cuIpcGetMemHandle`, or accesses it from a peer GPU. Dropping the buffer waits
    /// for the work that uses it.
    #[doc(alias = "cudaIpcGetMemHandle")]
    pub fn empty_unpooled<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate_from(&self.0, len, false)
    }

    /// Returns the memory of dropped buffers to the system, like `cudaMemPoolTrimTo`, so that other libraries can
    /// use it. This first waits for all streams of the device. An allocation that finds no room does the same
    /// automatically.
    #[doc(alias = "cudaMemPoolTrimTo")]
    #[doc(alias = "empty_cache")]
    pub fn trim_pool(&self) -> Result<()> {
        self.0.context.trim()
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    #[doc(alias("alloc_zeros", "calloc"))]
    pub fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::repeated(&self.0, len, &[0])
    }

    /// A new buffer of `len` copies of `value`.
    pub fn filled<T: Plain>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        Buffer::repeated(&self.0, len, &bytes_of(&value))
    }

    /// Allocates a buffer and copies `elements` into it, like `cudaMalloc` followed by `cudaMemcpy`.
    #[doc(alias("cudaMemcpy", "cudaMemcpyHostToDevice", "htod", "to_device"))]
    pub fn upload<T: Plain>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.empty(elements.len())?;
        buffer.upload(elements)?;
        Ok(buffer)
    }

    /// Sets every element to `value`, like `cudaMemsetAsync` for any element type. The fill is queued on this
    /// stream.
    #[doc(alias = "cudaMemsetAsync")]
    pub fn fill<T: Plain>(&self, buffer: &mut Buffer<T>, value: T) -> Result<()> {
        copy::fill(&self.0, buffer, &bytes_of(&value))
    }

    /// Queues a device-to-device copy on this stream, like `cudaMemcpyAsync`. Both buffers must belong to this
    /// device and have the same length.
    #[doc(alias("cudaMemcpyAsync", "cudaMemcpyDeviceToDevice"))]
    pub fn copy<T: Plain>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()> {
        copy::copy(&self.0, from, to)
    }

    /// Queues a strided copy on this stream, like `cudaMemcpy2DAsync`. Both buffers must belong to this device, and
    /// both sides must have the same `width` and `count`.
    #[doc(alias = "cudaMemcpy2DAsync")]
    pub fn copy_rows<T: Plain>(
        &self,
        from: &Buffer<T>,
        from_rows: Rows,
        to: &mut Buffer<T>,
        to_rows: Rows,
    ) -> Result<()> {
        strided::copy_rows(&self.0, from, from_rows, to, to_rows)
    }

    /// Allocates `len` zeroed elements of page-locked host memory, like `cudaMallocHost`. This is slow, so reuse
    /// the memory.
    #[doc(alias("cudaMallocHost", "cudaHostAlloc", "pin_memory"))]
    pub fn pinned<T: Plain>(&self, len: usize) -> Result<Pinned<T>> {
        Pinned::allocate(&self.0, len)
    }

    /// Queues a copy of `buffer` into `host` on this stream, like `cudaMemcpyAsync`. The lengths must be equal.
    #[doc(alias("cudaMemcpyAsync", "cuMemcpyDtoHAsync"))]
    pub fn start_download<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        host: Pinned<T>,
    ) -> Result<Transfer<T>> {
        Transfer::download(&self.0, buffer, host)
    }

    /// Queues a copy of `host` into `buffer` on this stream, like `cudaMemcpyAsync`. The lengths must be equal.
    #[doc(alias("cudaMemcpyAsync", "cuMemcpyHtoDAsync"))]
    pub fn start_upload<T: Plain>(
        &self,
        host: Pinned<T>,
        buffer: &mut Buffer<T>,
    ) -> Result<Transfer<T>> {
        Transfer::upload(&self.0, host, buffer)
    }
}

/// Streams, events and graphs.
impl Device {
    /// Waits for all work on this stream, like `cudaStreamSynchronize`, and returns the first kernel panic in that
    /// work. Unlike `cudaDeviceSynchronize`, it does not wait for the device's other streams.
    #[doc(alias("cudaStreamSynchronize", "cudaDeviceSynchronize", "cudaGetLastError"))]
    pub fn synchronize(&self) -> Result<()> {
        self.0.wait()
    }

    /// The `async` form of [`synchronize`](Self::synchronize). The future covers the work that is queued so far.
    pub fn synchronize_async(&self) -> Pending<()> {
        Pending::after(self.0.mark(), &self.0.waiter, || || Ok(()))
    }

    /// Creates a stream on this device with priority 0, like `cudaStreamCreate`. The stream does not synchronise
    /// with CUDA's legacy default stream.
    #[doc(alias = "cudaStreamCreate")]
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(0)
    }

    /// Creates a stream with a priority, like `cudaStreamCreateWithPriority`. A lower number is more urgent, and
    /// the number must be in [`Properties::priorities`].
    #[doc(alias = "cudaStreamCreateWithPriority")]
    pub fn stream_with_priority(&self, priority: i32) -> Result<Stream> {
        Ok(Stream(Self(Queue::add(&self.0.context, priority)?)))
    }

    /// Records `event` after the work that is queued on this stream so far, like `cudaEventRecord`.
    #[doc(alias = "cudaEventRecord")]
    pub fn record(&self, event: &Event) -> Result<()> {
        event.record_on(&self.0)
    }

    /// Makes this stream's later work wait for the latest recording of `event`, like `cudaStreamWaitEvent`. The
    /// host does not wait.
    #[doc(alias = "cudaStreamWaitEvent")]
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        event.hold_back(&self.0)
    }

    /// Measures the device's time for the work that `work` queues on this stream, with two events. It waits for
    /// that work.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let timed = || Event::create(&self.0.context, true);
        let (start, end) = (timed()?, timed()?);
        self.record(&start)?;
        work()?;
        self.record(&end)?;
        end.since(&start)
    }

    /// Records a CUDA graph that will run on this stream, much as `cudaStreamBeginCapture` would.
    ///
    /// While `work` runs, the launches, fills and copies that this thread queues on any stream of the device do not
    /// run. Each is checked, and becomes the graph's next step. Uploads, downloads, transfers, waits, events and
    /// other graphs cannot be recorded, and return [`Error::Recording`](crate::Error::Recording).
    #[doc(alias("cudaStreamBeginCapture", "cudaGraphInstantiate"))]
    pub fn graph(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        Graph::record(&self.0, work)
    }
}

/// Kernels that were compiled elsewhere.
impl Device {
    /// Compiles and loads PTX, like `cuModuleLoadData`. If compilation fails, the error contains the driver's log.
    #[doc(alias = "cuModuleLoadData")]
    pub fn load_ptx(&self, ptx: &str) -> Result<Module> {
        Module::from_ptx(&self.0, ptx)
    }

    /// Loads a cubin, which is machine code. This needs a GPU, and a driver for CUDA 12.4 or later.
    ///
    /// # Safety
    ///
    /// `cubin` must be a complete file, as a compiler wrote it. The driver takes no length, and trusts the offsets
    /// in the file.
    pub unsafe fn load_cubin(&self, cubin: &[u8]) -> Result<Module> {
        // SAFETY: the caller's promise.
        unsafe { Module::from_cubin(&self.0, cubin) }
    }
}

/// Working beside other CUDA libraries.
impl Device {
    /// The driver's handles for this device's context and stream, or `None` on the simulator.
    pub fn raw_handles(&self) -> Option<RawHandles> {
        Some(RawHandles {
            context: ptr::with_exposed_provenance_mut(self.0.context.backend.context()?),
            stream: ptr::with_exposed_provenance_mut(self.0.stream.handle()),
        })
    }

    /// Gets a buffer's device pointer, so that another library can read the buffer on this stream.
    #[doc(alias("device_ptr", "data_ptr"))]
    pub fn lend<'a, T>(&'a self, buffer: &'a Buffer<T>) -> Result<Loan<'a>> {
        Loan::new(&self.0, buffer, Mode::Read)
    }

    /// Gets a buffer's device pointer, so that another library can read and write the buffer on this stream.
    #[doc(alias = "device_ptr_mut")]
    pub fn lend_mut<'a, T>(&'a self, buffer: &'a mut Buffer<T>) -> Result<Loan<'a>> {
        Loan::new(&self.0, buffer, Mode::Update)
    }

    /// Wraps another library's `CUstream` as a stream of this device. Dropping the result waits for the stream, but
    /// does not destroy it. For a single call, use [`borrow_stream`](Self::borrow_stream), which does not wait.
    ///
    /// # Safety
    ///
    /// The `CUstream` must belong to this device's context, and must outlive the result and everything that is made
    /// from it.
    pub unsafe fn stream_from_raw(&self, stream: *mut c_void) -> Result<Stream> {
        // SAFETY: the caller's promise.
        let queue = unsafe {
            Queue::add_borrowed(&self.0.context, stream.expose_provenance(), Box::new(()))?
        };
        Ok(Stream(Self(queue)))
    }

    /// Wraps another library's memory as a buffer. Work on the buffer runs after everything that is queued on this
    /// stream so far.
    ///
    /// Dropping the buffer waits for that work, but does not free the memory. For a single call, use
    /// [`borrow_raw`](Self::borrow_raw), which does not wait.
    ///
    /// # Safety
    ///
    /// `address` must point to `len` elements in this device's memory. They must outlive the buffer, and any graph
    /// or [`Value`](crate::Value) that holds it. Until then they must be used only through those.
    #[doc(alias("from_raw_parts", "from_blob"))]
    pub unsafe fn buffer_from_raw<T: Plain>(&self, address: u64, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the caller's promise.
        unsafe { foreign::adopt(&self.0, address, len, Box::new(())) }
    }
}

/// The device's name.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.properties().name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Device")
            .field(&self.properties().name)
            .finish()
    }
}

impl Stream {
    /// The stream's priority. A lower number is more urgent.
    #[doc(alias = "cudaStreamGetPriority")]
    pub fn priority(&self) -> i32 {
        self.0.0.priority
    }
}

impl Deref for Stream {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.0
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Stream of priority {} on {}", self.priority(), self.0)
    }
}
