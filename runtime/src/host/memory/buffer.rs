//! Typed memory on a device.

use core::marker::PhantomData;
use core::{fmt, slice};
use std::borrow::Cow;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::allocation::{Allocation, size_of_elements};
use crate::Plain;
use crate::host::backend::memory::Memory;
use crate::host::backend::operation::Operation;
use crate::host::backend::{ALIGNMENT, Stream};
use crate::host::error::{Error, Result};
use crate::host::order::history::{Access, Mode};
use crate::host::queue::Queue;
use crate::parameter::ByValue;

/// An array in a device's memory, like Thrust's `device_vector`. Create one with
/// [`Device::upload`](crate::Device::upload), [`Device::zeros`](crate::Device::zeros) or their relatives.
///
/// A launcher takes `&buffer` for a `&[T]` parameter, and `&mut buffer` for a parameter that the kernel can write.
/// Any stream of the device can use the buffer. The buffer's own methods run on the stream that made it.
///
/// Dropping a buffer frees it, in place of `cudaFree`. That is safe at any time, because the memory is freed only
/// after the work that uses it.
///
/// ```
/// let mut buffer = warpsmith::Device::best()?.zeros::<u32>(3)?;
/// buffer.upload(&[7, 8, 9])?;
/// assert_eq!(buffer.download()?, [7, 8, 9]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Buffer<T> {
    pub(in crate::host) allocation: Arc<Allocation>,
    /// The device address. An empty buffer may have no memory, and its address is then only aligned and not null.
    pub(in crate::host) address: u64,
    len: usize,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether the first element's address is a multiple of `bytes`. A whole buffer is aligned to 256 bytes, but a
    /// view or another library's memory may not be.
    pub fn is_aligned_to(&self, bytes: usize) -> bool {
        self.address.is_multiple_of(bytes as u64)
    }

    /// The queue that made it.
    pub(in crate::host) fn queue(&self) -> &Arc<Queue> {
        &self.allocation.queue
    }

    /// Fails if `queue` belongs to another context.
    pub(in crate::host) fn check_usable_on(&self, queue: &Queue) -> Result<()> {
        queue
            .shares_context(self.queue())
            .then_some(())
            .ok_or(Error::OtherDevice("the buffer"))
    }

    /// The elements must lie within the allocation.
    pub(in crate::host) fn from_parts(
        allocation: Arc<Allocation>,
        address: u64,
        len: usize,
    ) -> Self {
        Self {
            allocation,
            address,
            len,
            element: PhantomData,
        }
    }

    pub(in crate::host) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(in crate::host) fn access(&self, mode: Mode) -> Access {
        self.allocation.access(self.address, self.bytes(), mode)
    }

    /// The operation that fills the buffer with `pattern`, which is one element or one byte.
    pub(super) fn filling<'a>(&self, pattern: &'a [u8]) -> Operation<'a> {
        match self.bytes() {
            0 => Operation::Nothing,
            bytes => Operation::Fill {
                to: self.address,
                pattern: Cow::Borrowed(pattern),
                bytes,
            },
        }
    }

    pub(super) fn check_length(&self, slice: usize) -> Result<()> {
        let buffer = self.len;
        (slice == buffer)
            .then_some(())
            .ok_or(Error::Length { buffer, slice })
    }
}

impl<T: Plain> Buffer<T> {
    /// Allocates `len` uninitialised elements.
    pub(in crate::host) fn allocate(queue: &Arc<Queue>, len: usize) -> Result<Self> {
        Self::allocate_from(queue, len, true)
    }

    /// Like `allocate`, but uses the device's pool only if `may_pool` is true.
    pub(in crate::host) fn allocate_from(
        queue: &Arc<Queue>,
        len: usize,
        may_pool: bool,
    ) -> Result<Self> {
        let (bytes, no_room) = size_of_elements::<T>(len)?;
        let (allocation, address) = match bytes {
            0 => (Allocation::new(queue, Memory::Nothing), ALIGNMENT as u64),
            _ => Allocation::on_device(queue, bytes, may_pool)?.ok_or(no_room)?,
        };
        Ok(Self::from_parts(allocation, address, len).with_padding_declared())
    }

    /// Tells the checker which bytes are padding. A kernel need not write those, so reading them is not an error.
    pub(super) fn with_padding_declared(self) -> Self {
        if T::PADDED {
            let backend = &self.queue().context.backend;
            backend.declare_padding(self.address, self.bytes(), padding_of::<T>);
        }
        self
    }

    /// Allocates `len` elements and fills them with `pattern`.
    ///
    /// If a graph is being recorded, the fill both runs now and is recorded, so that each replay starts with a
    /// filled buffer.
    pub(in crate::host) fn repeated(
        queue: &Arc<Queue>,
        len: usize,
        pattern: &[u8],
    ) -> Result<Self> {
        let buffer = Self::allocate(queue, len)?;
        let (fill, accesses) = (buffer.filling(pattern), [buffer.access(Mode::Reset)]);
        let mut state = queue.context.lock();
        let work = &mut state.work;
        work.recordings.refuse_other_rehearsal()?;
        // SAFETY: the fill covers the buffer and no more.
        let send = |stream: &dyn Stream| unsafe { stream.enqueue(&fill) };
        work.schedule.submit(queue.lane, &accesses, send)?;
        if let Some(recording) = work.recordings.current() {
            recording.add(fill, &accesses, &work.schedule);
        }
        drop(state);
        Ok(buffer)
    }

    /// Overwrites the buffer from the host, like `cudaMemcpy`, after waiting for all work on it. The lengths must
    /// be equal.
    #[doc(alias("cudaMemcpy", "cuMemcpyHtoD", "copy_from_slice"))]
    pub fn upload(&mut self, elements: &[T]) -> Result<()> {
        self.check_length(elements.len())?;
        let mut copy = Vec::new();
        let bytes = if T::PADDED {
            elements
                .iter()
                .for_each(|element| append_bytes(element, &mut copy));
            &copy
        } else {
            // SAFETY: with no padding, every byte is initialised.
            unsafe { slice::from_raw_parts(elements.as_ptr().cast(), self.bytes()) }
        };
        self.replace_with(|| self.queue().stream.write(self.address, bytes))
    }

    /// Copies the contents to the host, like `cudaMemcpy`. It first waits for the buffer's stream, and for any
    /// other stream that writes the buffer.
    ///
    /// If a kernel on one of those streams has panicked, this returns the panic instead of half-written data.
    #[doc(alias("cudaMemcpy", "cudaMemcpyDeviceToHost", "dtoh", "to_vec", "to_host"))]
    pub fn download(&self) -> Result<Vec<T>> {
        let _lent = self.queue().lend_to_host(&self.access(Mode::Read))?;
        let mut elements = Vec::<T>::new();
        let no_room = |_| Error::OutOfHostMemory {
            count: self.len,
            size: size_of::<T>(),
        };
        elements.try_reserve_exact(self.len).map_err(no_room)?;
        // SAFETY: the vector has room for the elements, and their bytes are initialised first.
        unsafe {
            elements.as_mut_ptr().write_bytes(0, self.len);
            self.read_to(elements.as_mut_ptr())?;
            elements.set_len(self.len);
        }
        Ok(elements)
    }

    /// As [`download`](Self::download), into a slice of the same length. After a panic, the slice is unchanged.
    pub fn download_into(&self, elements: &mut [T]) -> Result<()> {
        self.check_length(elements.len())?;
        let _lent = self.queue().lend_to_host(&self.access(Mode::Read))?;
        // SAFETY: the lengths are equal. Only padding can be uninitialised, and any bits are a valid `T`.
        unsafe {
            if T::PADDED {
                elements.as_mut_ptr().write_bytes(0, self.len);
            }
            self.read_to(elements.as_mut_ptr())
        }
    }

    /// # Safety
    ///
    /// `to` must have room for the elements, with every byte initialised, and the buffer must be lent to the host.
    unsafe fn read_to(&self, to: *mut T) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise, and any bits are a valid `T`.
        let bytes = unsafe { slice::from_raw_parts_mut(to.cast(), self.bytes()) };
        self.queue().stream.read(self.address, bytes)
    }

    /// Waits for all work on the buffer, and calls `write` to overwrite it. The copy must be complete when `write`
    /// returns.
    pub(super) fn replace_with(&self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let access = self.access(Mode::Reset);
        let lent = self.queue().lend_to_host(&access)?;
        if self.bytes() > 0 {
            write()?;
            lent.written(access.span);
        }
        Ok(())
    }
}

/// Appends the bytes of `value`. The padding of plain data is zeroed, because it could leak old data of the host. A
/// closure's padding is copied as it is, because its position is unknown.
pub fn append_bytes<T: ByValue>(value: &T, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.resize(start + size_of::<T>(), 0);
    // SAFETY: there is now room for a `T` at `start`.
    unsafe { value.write_bytes(bytes[start..].as_mut_ptr()) }
}

/// For each byte of a `T`, whether that byte is padding.
fn padding_of<T: Plain>() -> Vec<bool> {
    let mut bytes = vec![1u8; size_of::<T>()];
    // SAFETY: any bits are a valid `T`, and there is room for one.
    unsafe { core::mem::zeroed::<T>().write_fields(bytes.as_mut_ptr()) };
    bytes.into_iter().map(|byte| byte != 0).collect()
}

pub fn bytes_of<T: Plain>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    append_bytes(value, &mut bytes);
    bytes
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let element = core::any::type_name::<T>();
        write!(
            f,
            "Buffer<{element}> of {} on {}",
            self.len,
            self.queue().context.properties().name
        )
    }
}
