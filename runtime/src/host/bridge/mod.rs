//! Working beside cudarc with no copy: its streams and slices as ours, and our buffers as its.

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

/// A cudarc stream as one of ours. It dereferences to a [`Device`], whose work runs on that stream.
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

/// A borrowed buffer, `B`, that cudarc's copies, cuBLAS and NCCL take as they do a `CudaSlice`.
///
/// Their work comes after all of ours on the buffer. Once this is dropped, all of ours comes after theirs.
pub struct Bridged<'a, B> {
    loan: Loan<'a>,
    len: usize,
    stream: &'a Arc<CudaStream>,
    buffer: PhantomData<B>,
}

impl Bridge {
    /// A new device, in the context of `stream`.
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

    /// One more stream of `device`, which must have the same context. `Device::cuda(n)` and
    /// `CudaContext::new(n)` do.
    pub fn new(device: &Device, stream: &Arc<CudaStream>) -> Result<Self> {
        check_context(device, stream, "the cudarc stream")?;
        // SAFETY: it is of this context, and a `CudaStream` keeps its stream alive.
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

    /// As [`new`](Self::new), for each call from a framework. `device` keeps the stream, as with
    /// [`Device::borrow_stream`], so only the first call sets it up, and dropping the bridge does not wait.
    pub fn borrow(device: &Device, stream: &Arc<CudaStream>) -> Result<Self> {
        check_context(device, stream, "the cudarc stream")?;
        let handle = stream.cu_stream().expose_provenance();
        // SAFETY: it is of this context, and a `CudaStream` keeps its stream alive.
        let queue = unsafe { device.0.borrow(handle, || Box::new(stream.clone()))? };
        Ok(Self {
            ours: Device(queue),
            theirs: stream.clone(),
            waits: true,
        })
    }

    /// Calls `work` with cudarc's slices as buffers. Nothing is copied or allocated, and the host does not wait.
    ///
    /// Our work on them comes after cudarc's, and cudarc's later work, and freeing them, come after ours. It takes a
    /// closure because a guard could be forgotten, and the borrow would then never end.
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

    /// Makes a buffer of `slice`, after all of cudarc's work on it. The buffer drops it in the end.
    pub fn adopt<T: Plain>(&self, mut slice: CudaSlice<T>) -> Result<Buffer<T>> {
        check_context(self, slice.stream(), "the cudarc slice")?;
        // cudarc orders streams only while it tracks events.
        self.theirs.join(slice.stream()).map_err(failure)?;
        let (len, address) = (slice.len(), slice.device_ptr_mut(&self.theirs).0);
        self.theirs.context().check_err().map_err(failure)?;
        // SAFETY: the slice owns that many elements, and nobody else can reach it now.
        unsafe { foreign::adopt(&self.ours.0, address, len, Box::new(slice)) }
    }

    /// Makes [`share`](Self::share) and [`share_mut`](Self::share_mut) never wait. A panic then comes back
    /// from the next wait, so `synchronize` before you trust what cudarc has copied out.
    pub fn without_waits(mut self) -> Self {
        self.waits = false;
        self
    }

    /// Lends a buffer to cudarc, to be read. If a kernel that is still running could spoil it by a panic,
    /// this waits for that kernel, since cudarc would hand the junk on.
    pub fn share<'a, T>(&'a self, buffer: &'a Buffer<T>) -> Result<Bridged<'a, &'a Buffer<T>>> {
        self.check_not_borrowed(buffer)?;
        let waits = self.waits && self.is_in_doubt(buffer)?;
        self.bridged(buffer.len(), self.lend(buffer)?, waits)
    }

    /// Lends a buffer to cudarc, to be read and written. It waits as [`share`](Self::share) does.
    pub fn share_mut<'a, T>(
        &'a self,
        buffer: &'a mut Buffer<T>,
    ) -> Result<Bridged<'a, &'a mut Buffer<T>>> {
        self.check_not_borrowed(buffer)?;
        let waits = self.waits && self.is_in_doubt(buffer)?;
        self.bridged(buffer.len(), self.lend_mut(buffer)?, waits)
    }

    /// Whether it is still being written, while some kernel may yet panic.
    fn is_in_doubt<T>(&self, buffer: &Buffer<T>) -> Result<bool> {
        buffer.check_usable_on(&self.ours.0)?;
        let schedule = &self.ours.0.context.lock_to("lend a buffer")?.work.schedule;
        Ok(schedule
            .conflicts(&buffer.access(Mode::Read))
            .next()
            .is_some()
            && (schedule.lanes.iter()).any(|(_, lane)| lane.last_launch > lane.settled))
    }

    /// cudarc's copies are safe code, and would not notice the end of a borrow.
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
    /// We follow only the bridge's stream. Work on any other waits for it, and is then waited for.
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
