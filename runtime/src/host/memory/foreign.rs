//! Memory that is shared with other libraries: our buffers on loan to them, and their memory as our buffers.

use core::marker::PhantomData;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::allocation::{Allocation, size_of_elements};
use super::buffer::Buffer;
use crate::Plain;
use crate::host::backend::handle::Owner;
use crate::host::backend::memory::Memory;
use crate::host::error::{Error, Result};
use crate::host::order::history::{Access, Mode};
use crate::host::queue::Queue;

/// A buffer's device pointer (`CUdeviceptr`), lent to another library for work on one stream.
///
/// Queue the library's work while the loan lives. It then runs after all earlier work on the buffer. Once the loan
/// is dropped, later work on the buffer runs after the library's.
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
    queue: &'a Queue,
    access: Access,
    /// If the loan is forgotten, this leaks the memory, which the other library may still be using.
    _allocation: Arc<Allocation>,
    buffer: PhantomData<&'a ()>,
}

/// Wraps another library's memory as a buffer. Work on the buffer runs after what is queued on `queue` so far.
///
/// # Safety
///
/// Nothing else may use the elements, and they must live as long as `owner`.
pub unsafe fn adopt<T: Plain>(
    queue: &Arc<Queue>,
    address: u64,
    len: usize,
    owner: Owner,
) -> Result<Buffer<T>> {
    let bytes = check_elements::<T>(address, len)?;
    if bytes == 0 {
        return Buffer::allocate(queue, len);
    }
    let allocation = Allocation::new(queue, Memory::Foreign { _owner: owner });
    allocation.arrives(address, bytes);
    Ok(Buffer::from_parts(allocation, address, len))
}

/// Checks that `len` elements could lie at `address`, and returns their size. Any address is valid for a size of
/// zero.
pub(super) fn check_elements<T>(address: u64, len: usize) -> Result<usize> {
    let ((bytes, _), align) = (size_of_elements::<T>(len)?, align_of::<T>());
    let is_possible = address != 0
        && address.is_multiple_of(align as u64)
        && address.checked_add(bytes as u64).is_some();
    match is_possible || bytes == 0 {
        true => Ok(bytes),
        false => Err(Error::Address { address, align }),
    }
}

impl<'a> Loan<'a> {
    pub(in crate::host) fn new<T>(
        queue: &'a Queue,
        buffer: &'a Buffer<T>,
        mode: Mode,
    ) -> Result<Self> {
        buffer.check_usable_on(queue)?;
        let access = buffer.access(mode);
        let schedule = &mut queue.context.lock_to("lend a buffer")?.work.schedule;
        schedule.submit(queue.lane, &[access], |_| Ok(None))?;
        schedule.histories[access.allocation].held.push(access);
        Ok(Self {
            queue,
            access,
            _allocation: buffer.allocation.clone(),
            buffer: PhantomData,
        })
    }

    /// The `CUdeviceptr` of the first element.
    pub fn address(&self) -> u64 {
        self.access.span.start
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let (queue, access) = (self.queue, self.access);
        let schedule = &mut queue.context.lock().work.schedule;
        schedule.histories[access.allocation].release(&access);
        // A graph may have read the buffer during the loan. The use that is noted below replaces that read in the
        // history, so it must be ordered after the read.
        schedule.hand_over(queue.lane, &access);
        schedule.note(queue.lane, &[access], false);
    }
}
