//! The driver's own handles and addresses, in both directions.

use core::ffi::c_void;
use core::marker::PhantomData;
use core::ptr;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use crate::Plain;
use crate::host::backend::cuda::Cuda;
use crate::host::backend::handle::{Handle, Owner};
use crate::host::device::Device;
use crate::host::error::{Error, Result};
use crate::host::launch::function::Function;
use crate::host::memory::allocation::{Allocation, Memory, size_of_elements};
use crate::host::memory::buffer::Buffer;
use crate::host::order::history::{Access, Mode};
use crate::host::order::stream::Stream;

/// What another library needs to queue work on one of our streams. Both live as long as that does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RawHandles {
    /// The `CUcontext`.
    pub context: *mut c_void,
    /// The `CUstream`.
    pub stream: *mut c_void,
}

/// A buffer's address, for work that another library queues on one stream while this lives.
///
/// That work comes after all of ours on the buffer. Once the loan is dropped, all of ours comes after it.
///
/// ```
/// let device = warpsmith::Device::best()?;
/// let mut buffer = device.zeros::<f32>(1024)?;
/// let loan = device.lend_mut(&mut buffer)?;
/// if let Some(handles) = device.raw_handles() {
///     println!("cuBLAS can write {:#x} on {:?}", loan.address(), handles.stream);
/// }
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Loan<'a> {
    device: &'a Device,
    access: Access,
    /// So that forgetting the loan leaks the memory, which may be in use.
    _allocation: Arc<Allocation>,
    buffer: PhantomData<&'a ()>,
}

impl Device {
    /// The context and the stream of a GPU. The simulator has none.
    pub fn raw_handles(&self) -> Option<RawHandles> {
        Some(RawHandles {
            context: ptr::with_exposed_provenance_mut(self.backend().context()?),
            stream: ptr::with_exposed_provenance_mut(self.0.stream.handle()),
        })
    }

    /// Lends a buffer to be read on this stream.
    pub fn lend<'a, T>(&'a self, buffer: &'a Buffer<T>) -> Result<Loan<'a>> {
        self.loan(buffer, Mode::Read)
    }

    /// Lends a buffer to be read and written on this stream.
    pub fn lend_mut<'a, T>(&'a self, buffer: &'a mut Buffer<T>) -> Result<Loan<'a>> {
        self.loan(buffer, Mode::Update)
    }

    fn loan<'a, T>(&'a self, buffer: &'a Buffer<T>, mode: Mode) -> Result<Loan<'a>> {
        self.check_holds(buffer)?;
        let access = buffer.access(mode);
        let schedule = &mut self.0.engine.lock_to("lend a buffer")?.work.schedule;
        schedule.submit(self.0.lane, &[access], |_| Ok(None))?;
        schedule.histories[access.allocation].held.push(access);
        Ok(Loan {
            device: self,
            access,
            _allocation: buffer.allocation.clone(),
            buffer: PhantomData,
        })
    }

    /// A device that works in another library's `CUcontext`, on its `CUstream`. Neither is destroyed.
    ///
    /// # Safety
    ///
    /// The stream must be of that context, and both must outlive the device and all that is made from it.
    pub unsafe fn from_raw(context: *mut c_void, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            Self::borrow(
                context.expose_provenance(),
                stream.expose_provenance(),
                || Box::new(()),
            )
        }
    }

    /// Another library's `CUstream`, as a stream of this device. It is not destroyed.
    ///
    /// # Safety
    ///
    /// It must be of this device's context, and outlive the stream and all that is made from it.
    pub unsafe fn stream_from_raw(&self, stream: *mut c_void) -> Result<Stream> {
        // SAFETY: the caller's promise.
        unsafe { self.borrow_stream(stream.expose_provenance(), Box::new(())) }
    }

    /// Another library's memory as a buffer. It is not freed. Our work on it comes after what is queued
    /// on this stream by now.
    ///
    /// # Safety
    ///
    /// There must be `len` elements at `address` in this device's memory. They must outlive the buffer
    /// and any graph or [`Value`](crate::Value) that has it, and meanwhile be used only through those.
    pub unsafe fn buffer_from_raw<T: Plain>(&self, address: u64, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the caller's promise.
        unsafe { self.borrow_memory(address, len, Box::new(())) }
    }

    /// # Safety
    ///
    /// The stream must be of that context, and both must live as long as each `owner`.
    pub(super) unsafe fn borrow(
        context: Handle,
        stream: Handle,
        owner: impl Fn() -> Owner,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let gpu = Cuda::borrow(context, owner())?;
            let (stream, priority) = gpu.borrow_stream(stream, owner())?;
            Self::on_stream(Box::new(gpu), stream, priority)
        }
    }

    /// # Safety
    ///
    /// The stream must be of this context, and live as long as `owner`.
    pub(super) unsafe fn borrow_stream(&self, stream: Handle, owner: Owner) -> Result<Stream> {
        // SAFETY: the caller's promise.
        let (stream, priority) = unsafe { self.gpu()?.borrow_stream(stream, owner)? };
        self.add_stream(stream, priority)
    }

    /// # Safety
    ///
    /// The elements must be ours alone, and live as long as `owner`.
    pub(super) unsafe fn borrow_memory<T: Plain>(
        &self,
        address: u64,
        len: usize,
        owner: Owner,
    ) -> Result<Buffer<T>> {
        let ((bytes, _), align) = (size_of_elements::<T>(len)?, align_of::<T>());
        if bytes == 0 {
            return self.empty(len);
        }
        if address == 0
            || !address.is_multiple_of(align as u64)
            || address.checked_add(bytes as u64).is_none()
        {
            return Err(Error::Address { address, align });
        }
        let buffer = Buffer::from_parts(
            Allocation::new(self, Memory::Foreign { _owner: owner }),
            address,
            len,
        );
        self.0
            .engine
            .lock()
            .work
            .schedule
            .note(self.0.lane, &[buffer.access(Mode::Reset)], true);
        Ok(buffer)
    }
}

impl Function {
    /// The `CUfunction`, which lives as long as this does. The simulator has none.
    pub fn raw_handle(&self) -> Option<*mut c_void> {
        self.versions
            .original
            .entries
            .general
            .handle()
            .map(ptr::with_exposed_provenance_mut)
    }
}

impl Loan<'_> {
    /// The `CUdeviceptr` of the first element.
    pub fn address(&self) -> u64 {
        self.access.span.start
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let (queue, access) = (&self.device.0, self.access);
        let schedule = &mut queue.engine.lock().work.schedule;
        schedule.histories[access.allocation].release(&access);
        // A graph may have read the buffer meanwhile, and this use is about to stand for that one.
        if schedule.order(queue.lane, &access).is_err() {
            for point in schedule.conflicts(&access) {
                let _ = schedule.lanes[point.lane].stream.synchronize();
            }
        }
        schedule.note(queue.lane, &[access], false);
    }
}
