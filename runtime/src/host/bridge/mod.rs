//! Zero-copy interoperation with cudarc: its streams and slices become devices and buffers, and our buffers become
//! its device pointers.

mod slices;

use core::marker::PhantomData;
use core::ops::Deref;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{
    CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, DriverError, SyncOnDrop,
};

use super::device::Device;
use super::error::{Error, Result};
use super::memory::buffer::Buffer;
use super::memory::foreign;
use super::memory::foreign::Loan;
use super::order::history::{Mode, Tenure};
use super::queue::Queue;
use crate::Plain;
pub use slices::Slices;

/// A [`Device`] that queues its work on a cudarc stream, and shares memory with cudarc without copying.
///
/// It dereferences to the device. [`share`](Self::share) lends a buffer to cudarc's cuBLAS or NCCL calls.
/// [`adopt`](Self::adopt) and [`with`](Self::with) turn cudarc's slices into buffers.
///
/// ```no_run
/// use cudarc::driver::CudaContext;
/// use warpsmith::Bridge;
///
/// let stream = CudaContext::new(0)?.new_stream()?;
/// let bridge = Bridge::open(&stream)?;
/// let mut buffer = bridge.adopt(stream.clone_htod(&[1.0f32, 2.0])?)?;
/// stream.memset_zeros(&mut bridge.share_mut(&mut buffer)?)?;
/// assert_eq!(buffer.download()?, [0.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bridge {
    ours: Device,
    theirs: Arc<CudaStream>,
    waits: bool,
}

/// A buffer that is lent to cudarc, whose copies, cuBLAS calls and NCCL calls accept it like a `CudaSlice`.
///
/// `B` is the reference to the buffer. cudarc's work runs after all earlier work on the buffer. Once this is
/// dropped, later work on the buffer runs after cudarc's.
pub struct Bridged<'a, B> {
    loan: Loan<'a>,
    len: usize,
    stream: &'a Arc<CudaStream>,
    buffer: PhantomData<B>,
}

impl Bridge {
    /// Opens a new device that works in the context of `stream`, and on that stream.
    pub fn open(stream: &Arc<CudaStream>) -> Result<Self> {
        let (context, handle) = (stream.context().cu_ctx(), stream.cu_stream());
        // SAFETY: a `CudaStream` keeps its stream and its context alive.
        let queue = unsafe {
            Queue::open_borrowed(
                context.expose_provenance(),
                handle.expose_provenance(),
                || Box::new(stream.clone()),
            )?
        };
        Ok(Self {
            ours: Device(queue),
            theirs: stream.clone(),
            waits: true,
        })
    }

    /// Adds a cudarc stream to an existing device. Both must use the same context, as `Device::cuda(n)` and
    /// `CudaContext::new(n)` do.
    pub fn new(device: &Device, stream: &Arc<CudaStream>) -> Result<Self> {
        check_context(device, stream, "the cudarc stream")?;
        // SAFETY: the stream's context was checked above, and a `CudaStream` keeps its stream alive.
        let queue = unsafe {
            Queue::add_borrowed(
                &device.0.context,
                stream.cu_stream().expose_provenance(),
                Box::new(stream.clone()),
            )?
        };
        Ok(Self {
            ours: Device(queue),
            theirs: stream.clone(),
            waits: true,
        })
    }

    /// Like [`new`](Self::new), but cheap enough for every call from a framework. `device` remembers the stream, as
    /// with [`Device::borrow_stream`], so only the first call sets it up, and dropping the bridge does not wait.
    pub fn borrow(device: &Device, stream: &Arc<CudaStream>) -> Result<Self> {
        check_context(device, stream, "the cudarc stream")?;
        let handle = stream.cu_stream().expose_provenance();
        // SAFETY: the stream's context was checked above, and a `CudaStream` keeps its stream alive.
        let queue = unsafe { device.0.borrow(handle, || Box::new(stream.clone()))? };
        Ok(Self {
            ours: Device(queue),
            theirs: stream.clone(),
            waits: true,
        })
    }

    /// Calls `work` with cudarc's slices as buffers. Nothing is copied or allocated, and the host does not wait.
    ///
    /// The queued work runs after cudarc's earlier work on the slices, and before cudarc next uses or frees them.
    /// The method takes a closure instead of returning a guard, because a forgotten guard would never end the
    /// borrow.
    ///
    /// ```no_run
    /// # let stream = cudarc::driver::CudaContext::new(0)?.new_stream()?;
    /// let bridge = warpsmith::Bridge::open(&stream)?;
    /// let (x, mut y) = (stream.clone_htod(&[1u32, 2])?, stream.alloc_zeros::<u32>(2)?);
    /// bridge.with((&x, &mut y), |(x, y)| bridge.copy(x, y))?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with<S: Slices, R>(
        &self,
        slices: S,
        work: impl FnOnce(S::Buffers<'_>) -> Result<R>,
    ) -> Result<R> {
        slices.lend(self, work)
    }

    /// Turns `slice` into a buffer that owns it. Work on the buffer runs after all of cudarc's work on the slice.
    pub fn adopt<T: Plain>(&self, mut slice: CudaSlice<T>) -> Result<Buffer<T>> {
        check_context(self, slice.stream(), "the cudarc slice")?;
        // Join the streams explicitly, because cudarc orders them itself only while its event tracking is on.
        self.theirs.join(slice.stream()).map_err(failure)?;
        let (len, address) = (slice.len(), slice.device_ptr_mut(&self.theirs).0);
        self.theirs.context().check_err().map_err(failure)?;
        // SAFETY: the slice owns that many elements, and nobody else can reach it now.
        unsafe { foreign::adopt(&self.ours.0, address, len, Box::new(slice)) }
    }

    /// Stops [`share`](Self::share) and [`share_mut`](Self::share_mut) from waiting for running kernels. A kernel's
    /// panic is then returned by the next wait, so call `synchronize` before you trust cudarc's results.
    pub fn without_waits(mut self) -> Self {
        self.waits = false;
        self
    }

    /// Lends a buffer to cudarc for reading. If a running kernel could still panic and poison the buffer, this
    /// first waits for that kernel, because cudarc would otherwise use its half-written results.
    pub fn share<'a, T>(&'a self, buffer: &'a Buffer<T>) -> Result<Bridged<'a, &'a Buffer<T>>> {
        self.check_not_borrowed(buffer)?;
        let waits = self.waits && self.is_in_doubt(buffer)?;
        self.bridged(buffer.len(), self.lend(buffer)?, waits)
    }

    /// Lends a buffer to cudarc for reading and writing. It waits in the same case as [`share`](Self::share).
    pub fn share_mut<'a, T>(
        &'a self,
        buffer: &'a mut Buffer<T>,
    ) -> Result<Bridged<'a, &'a mut Buffer<T>>> {
        self.check_not_borrowed(buffer)?;
        let waits = self.waits && self.is_in_doubt(buffer)?;
        self.bridged(buffer.len(), self.lend_mut(buffer)?, waits)
    }

    /// Whether a panic could still poison the buffer: it has unfinished writes, and some stream has an unchecked
    /// launch.
    fn is_in_doubt<T>(&self, buffer: &Buffer<T>) -> Result<bool> {
        buffer.check_usable_on(&self.ours.0)?;
        let schedule = &self.ours.0.context.lock_to("lend a buffer")?.work.schedule;
        Ok(schedule
            .conflicts(&buffer.access(Mode::Read))
            .next()
            .is_some()
            && (schedule.lanes.iter()).any(|(_, lane)| lane.last_launch > lane.settled))
    }

    /// Refuses a buffer of borrowed memory. cudarc's copies are safe functions, and could use it after the borrow
    /// has ended.
    fn check_not_borrowed<T>(&self, buffer: &Buffer<T>) -> Result<()> {
        let state = buffer.queue().context.lock();
        match state.work.schedule.histories[buffer.allocation.key].tenure {
            Tenure::Borrowed => Err(Error::Borrowed("give cudarc")),
            _ => Ok(()),
        }
    }

    fn bridged<'a, B>(&'a self, len: usize, loan: Loan<'a>, waits: bool) -> Result<Bridged<'a, B>> {
        if waits {
            self.synchronize()?;
        }
        Ok(Bridged {
            loan,
            len,
            stream: &self.theirs,
            buffer: PhantomData,
        })
    }
}

fn check_context(device: &Device, stream: &CudaStream, what: &'static str) -> Result<()> {
    let is_same = device.0.context.backend.context() == Some(stream.context().cu_ctx().addr());
    is_same.then_some(()).ok_or(Error::OtherDevice(what))
}

fn failure(error: DriverError) -> Error {
    Error::Driver {
        call: "a call by cudarc",
        code: error.0 as u32,
        name: format!("{:?}", error.0),
    }
}

impl Deref for Bridge {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.ours
    }
}

impl<B> Bridged<'_, B> {
    /// The address for work on `stream`. The schedule tracks only the bridge's stream. So any other stream first
    /// waits for the bridge's, and the returned guard then waits for that other stream.
    fn pointer<'a>(&self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        let other = (stream != &**self.stream).then_some(stream);
        if let Some(other) = other {
            other.context().record_err(other.join(self.stream));
        }
        (self.loan.address(), SyncOnDrop::Sync(other))
    }
}

impl<T, B: Deref<Target = Buffer<T>>> DeviceSlice<T> for Bridged<'_, B> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.stream
    }
}

impl<T, B: Deref<Target = Buffer<T>>> DevicePtr<T> for Bridged<'_, B> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.pointer(stream)
    }
}

impl<T> DevicePtrMut<T> for Bridged<'_, &mut Buffer<T>> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.pointer(stream)
    }
}
