//! `Device` and `Stream`, the public face of a queue on a context.
//!
//! The methods here hand their work to the layers below, which never name `Device`. `open` chooses and
//! opens a device, and `simulator` configures a simulated one. `mutual` has the few methods of lower types
//! that take or return a `Device`, `textures` makes those, and `borrowing` serves frameworks.

mod borrowing;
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

/// A GPU or the simulator, with a stream on which the work that it is given runs in order.
///
/// Clones are the same device and the same stream, and can be used from any thread.
/// [`stream`](Self::stream) adds another stream.
#[derive(Clone)]
#[repr(transparent)] // `Buffer::device` relies on this.
pub struct Device(pub(super) Arc<Queue>);

/// A queue of its own on a device, whose work can overlap with that of other streams.
///
/// It dereferences to a [`Device`], so it goes wherever one does, and work that is given to it runs on
/// this stream. All streams of a device share its buffers. Where two use the same memory and one
/// writes it, the later work waits for the earlier by itself.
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

/// What another library needs to queue work on one of our streams. Both live as long as that does.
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
    /// The device's name and limits.
    pub fn properties(&self) -> &Properties {
        self.0.context.properties()
    }

    /// The bytes of global memory that are free, with those that the pool holds for later buffers.
    pub fn available_memory(&self) -> Result<u64> {
        self.0.context.backend.available_memory()
    }

    /// Gives every thread at least `bytes` of stack for recursion, in the place of CUDA's 1024. A GPU sets
    /// that much aside for each thread that it can hold.
    pub fn reserve_stack(&self, bytes: usize) -> Result<()> {
        self.0.context.reserve_stack(bytes)
    }
}

/// Memory and copies.
impl Device {
    /// A new buffer of `len` elements whose values are whatever the memory held. The checker reports a
    /// kernel that uses one before it has been written.
    pub fn empty<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(&self.0, len)
    }

    /// As [`empty`](Self::empty), but from `cuMemAlloc` and never from the pool, for a library that exports the address with
    /// `cuIpcGetMemHandle` or reads it from a peer GPU. Dropping it waits for the work that uses it.
    pub fn empty_unpooled<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate_from(&self.0, len, false)
    }

    /// Waits for all streams of the device, and gives the memory of dropped buffers back to the operating system, so that
    /// other libraries can have it. An allocation that finds no room does this by itself.
    #[doc(alias = "empty_cache")]
    pub fn trim_pool(&self) -> Result<()> {
        self.0.context.trim()
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::repeated(&self.0, len, &[0])
    }

    /// A new buffer of `len` copies of `value`.
    pub fn filled<T: Plain>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        Buffer::repeated(&self.0, len, &bytes_of(&value))
    }

    /// A new buffer that holds a copy of `elements`.
    pub fn upload<T: Plain>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.empty(elements.len())?;
        buffer.upload(elements)?;
        Ok(buffer)
    }

    /// Queues setting each element to `value`, on this stream.
    pub fn fill<T: Plain>(&self, buffer: &mut Buffer<T>, value: T) -> Result<()> {
        copy::fill(&self.0, buffer, &bytes_of(&value))
    }

    /// Queues a copy between two buffers of this device and of one length, on this stream.
    pub fn copy<T: Plain>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()> {
        copy::copy(&self.0, from, to)
    }

    /// Queues a strided copy between two buffers of this device, on this stream. Both sides must have
    /// as many runs, of one width.
    pub fn copy_rows<T: Plain>(
        &self,
        from: &Buffer<T>,
        from_rows: Rows,
        to: &mut Buffer<T>,
        to_rows: Rows,
    ) -> Result<()> {
        strided::copy_rows(&self.0, from, from_rows, to, to_rows)
    }

    /// Pinned memory for `len` elements, with all bytes zero. It is slow to make, so use it again.
    pub fn pinned<T: Plain>(&self, len: usize) -> Result<Pinned<T>> {
        Pinned::allocate(&self.0, len)
    }

    /// Queues a copy of `buffer` into `host` on this stream. The lengths must be equal.
    pub fn start_download<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        host: Pinned<T>,
    ) -> Result<Transfer<T>> {
        Transfer::download(&self.0, buffer, host)
    }

    /// Queues a copy of `host` into `buffer` on this stream. The lengths must be equal.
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
    /// Waits for all work on this stream, and returns the first panic in it.
    pub fn synchronize(&self) -> Result<()> {
        self.0.wait()
    }

    /// As [`synchronize`](Self::synchronize), to await, for the work that is queued by now.
    pub fn synchronize_async(&self) -> Pending<()> {
        Pending::after(self.0.mark(), &self.0.waiter, || || Ok(()))
    }

    /// A new stream on this device, of priority 0.
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(0)
    }

    /// A new stream whose blocks go before those of streams with a higher number. The number must be
    /// among [`Properties::priorities`].
    pub fn stream_with_priority(&self, priority: i32) -> Result<Stream> {
        Ok(Stream(Self(Queue::add(&self.0.context, priority)?)))
    }

    /// Moves `event` to the end of what is queued on this stream.
    pub fn record(&self, event: &Event) -> Result<()> {
        event.record_on(&self.0)
    }

    /// Makes this stream's later work wait for `event`, where it is now. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        event.hold_back(&self.0)
    }

    /// Waits for what `work` queues on this stream, and gives the time that the device took over it.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let timed = || Event::create(&self.0.context, true);
        let (start, end) = (timed()?, timed()?);
        self.record(&start)?;
        work()?;
        self.record(&end)?;
        end.since(&start)
    }

    /// Records a graph that will run on this stream.
    ///
    /// While `work` runs, each launch, fill and copy that this thread gives to any stream of the device
    /// is checked and becomes the graph's next step, and does not run. What makes the host wait, such
    /// as an upload or a download, is an error.
    pub fn graph(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        Graph::record(&self.0, work)
    }
}

/// Kernels that were compiled elsewhere.
impl Device {
    /// Compiles PTX for this device. If that fails, the error has the driver's log.
    pub fn load_ptx(&self, ptx: &str) -> Result<Module> {
        Module::from_ptx(&self.0, ptx)
    }

    /// Loads machine code. It takes a GPU, and a driver for CUDA 12.4 or later.
    ///
    /// # Safety
    ///
    /// The driver takes no length, and trusts the offsets in the file. So `cubin` must be whole, as a
    /// compiler wrote it.
    pub unsafe fn load_cubin(&self, cubin: &[u8]) -> Result<Module> {
        // SAFETY: the caller's promise.
        unsafe { Module::from_cubin(&self.0, cubin) }
    }
}

/// Working beside other CUDA libraries.
impl Device {
    /// The context and the stream of a GPU. The simulator has none.
    pub fn raw_handles(&self) -> Option<RawHandles> {
        Some(RawHandles {
            context: ptr::with_exposed_provenance_mut(self.0.context.backend.context()?),
            stream: ptr::with_exposed_provenance_mut(self.0.stream.handle()),
        })
    }

    /// Lends a buffer to be read on this stream.
    pub fn lend<'a, T>(&'a self, buffer: &'a Buffer<T>) -> Result<Loan<'a>> {
        Loan::new(&self.0, buffer, Mode::Read)
    }

    /// Lends a buffer to be read and written on this stream.
    pub fn lend_mut<'a, T>(&'a self, buffer: &'a mut Buffer<T>) -> Result<Loan<'a>> {
        Loan::new(&self.0, buffer, Mode::Update)
    }

    /// Another library's `CUstream`, as a stream of this device. It is not destroyed. Dropping the stream waits for
    /// it, so for a single call use [`borrow_stream`](Self::borrow_stream).
    ///
    /// # Safety
    ///
    /// It must be of this device's context, and outlive the stream and all that is made from it.
    pub unsafe fn stream_from_raw(&self, stream: *mut c_void) -> Result<Stream> {
        // SAFETY: the caller's promise.
        let queue = unsafe {
            Queue::add_borrowed(&self.0.context, stream.expose_provenance(), Box::new(()))?
        };
        Ok(Stream(Self(queue)))
    }

    /// Another library's memory as a buffer. It is not freed. Our work on it comes after what is queued
    /// on this stream by now. Dropping the buffer waits for that work, so for a single call use
    /// [`borrow_raw`](Self::borrow_raw).
    ///
    /// # Safety
    ///
    /// There must be `len` elements at `address` in this device's memory. They must outlive the buffer
    /// and any graph or [`Value`](crate::Value) that has it, and meanwhile be used only through those.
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
