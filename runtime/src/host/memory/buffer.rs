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

/// Elements in a device's memory, from [`Device::upload`](crate::Device::upload), [`Device::zeros`](crate::Device::zeros) and their like.
///
/// A launcher borrows it shared for a `&[T]` parameter, and exclusively for one that the kernel can
/// write. Any stream of its device can use it. Its own methods run on the stream that made it.
/// It can be dropped at any time: its memory is freed after the work that uses it.
///
/// ```
/// let mut buffer = warpsmith::Device::best()?.zeros::<u32>(3)?;
/// buffer.upload(&[7, 8, 9])?;
/// assert_eq!(buffer.download()?, [7, 8, 9]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Buffer<T> {
    pub(in crate::host) allocation: Arc<Allocation>,
    /// With no bytes there may be no allocation, and this is merely aligned and not null.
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

    /// Whether its first element is at a multiple of so many bytes. A whole buffer is aligned to 256, but a part of
    /// one, or foreign memory, may not be.
    pub fn is_aligned_to(&self, bytes: usize) -> bool {
        self.address.is_multiple_of(bytes as u64)
    }

    /// The queue that made it.
    pub(in crate::host) fn queue(&self) -> &Arc<Queue> {
        &self.allocation.queue
    }

    /// Refuses a queue of another context.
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

    /// `pattern` is one element, or one byte.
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
    /// New memory, with whatever values it held.
    pub(in crate::host) fn allocate(queue: &Arc<Queue>, len: usize) -> Result<Self> {
        Self::allocate_from(queue, len, true)
    }

    /// Likewise, and from the device's pool only if `may_pool`.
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

    /// Keeps the checker from reporting a read of the elements' padding, which a kernel need not write.
    pub(super) fn with_padding_declared(self) -> Self {
        if T::PADDED {
            let backend = &self.queue().context.backend;
            backend.declare_padding(self.address, self.bytes(), padding_of::<T>);
        }
        self
    }

    /// New memory that is filled with `pattern`.
    ///
    /// A graph that is being recorded gets the fill too, so that each replay starts as this call did.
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

    /// Replaces the contents, after all work on them. The lengths must be equal.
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

    /// Waits for the buffer's stream and for any other that writes it, and copies the contents to the
    /// host.
    ///
    /// If a kernel there has panicked, this returns that, and never what it left half done.
    pub fn download(&self) -> Result<Vec<T>> {
        let queue = self.queue();
        let _lent = queue.lend_to_host(&self.access(Mode::Read))?;
        let mut elements = Vec::<T>::new();
        let no_room = |_| Error::OutOfHostMemory {
            count: self.len,
            size: size_of::<T>(),
        };
        elements.try_reserve_exact(self.len).map_err(no_room)?;
        // SAFETY: the vector has room for these bytes, they are initialised before they are lent, and
        // any bits are a valid `T`.
        unsafe {
            elements.as_mut_ptr().write_bytes(0, self.len);
            if self.bytes() > 0 {
                let bytes = slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), self.bytes());
                queue.stream.read(self.address, bytes)?;
            }
            elements.set_len(self.len);
        }
        Ok(elements)
    }

    /// Has `write` replace the contents, which must be done when it returns.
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

/// Appends the bytes of `value`. Plain data gets zeros for its padding, which may hold any of the host's old data.
/// A closure keeps its padding, since nothing says where that is.
pub fn append_bytes<T: ByValue>(value: &T, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.resize(start + size_of::<T>(), 0);
    // SAFETY: there is now room for a `T` at `start`.
    unsafe { value.write_bytes(bytes[start..].as_mut_ptr()) }
}

/// For each byte of a `T`, whether it belongs to no field.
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
