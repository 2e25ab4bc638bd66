//! A download that is awaited.

use core::ptr;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::allocation::Allocation;
use super::buffer::Buffer;
use crate::Plain;
use crate::host::backend::memory::Memory;
use crate::host::backend::operation::Operation;
use crate::host::error::{Error, Result};
use crate::host::order::history::{Access, Mode};
use crate::host::queue::pending::Pending;

impl<T: Plain + Send + 'static> Buffer<T> {
    /// The `async` form of [`download`](Self::download). The copy is queued at once, so later work does not affect
    /// the result.
    ///
    /// ```
    /// async fn total(buffer: &warpsmith::Buffer<u32>) -> warpsmith::Result<u32> {
    ///     Ok(buffer.download_async().await?.iter().sum())
    /// }
    /// ```
    pub fn download_async(&self) -> Pending<Vec<T>> {
        let (queue, len) = (self.queue(), self.len());
        let (stage, staged) = match self.stage() {
            Ok(staged) => staged,
            Err(error) => return Pending::failed(error),
        };
        Pending::after(queue.mark(), &queue.waiter, move || {
            // SAFETY: the copy has ended, and has written `len` elements to the staging memory.
            let elements = unsafe { collect(staged.span.start as usize, len) };
            move || {
                let state = stage.queue.context.lock();
                let checked = state.work.schedule.histories[staged.allocation].check(&staged);
                drop(state);
                checked.and(elements)
            }
        })
    }

    /// Queues a copy into pinned staging memory. Returns that memory, and the access with which the host will read
    /// it.
    fn stage(&self) -> Result<(Arc<Allocation>, Access)> {
        let (queue, bytes) = (self.queue(), self.bytes());
        queue.stream.refuse_capture()?;
        let (start, size) = (queue.context.staging(bytes)?).ok_or(no_room::<T>(self.len()))?;
        let stage = Allocation::new(queue, Memory::Staging(start, size));
        let (to, from) = (start.as_ptr().expose_provenance(), self.address);
        let operation = match bytes {
            0 => Operation::Nothing,
            _ => Operation::Download { to, from, bytes },
        };
        let [read, write] =
            [Mode::Read, Mode::Overwrite].map(|mode| stage.access(to as u64, bytes, mode));
        let mut state = queue.context.lock_to("start a download")?;
        // SAFETY: the copy stays within the buffer and the staging memory, which is freed only after the copy.
        unsafe { (state.work).enqueue(queue.lane, operation, &[self.access(Mode::Read), write])? };
        drop(state);
        Ok((stage, read))
    }
}

fn no_room<T>(count: usize) -> Error {
    let size = size_of::<T>();
    Error::OutOfHostMemory { count, size }
}

/// # Safety
///
/// `from` must be the exposed address of `len` elements, which nothing is writing.
unsafe fn collect<T: Plain>(from: usize, len: usize) -> Result<Vec<T>> {
    let mut elements = Vec::<T>::new();
    (elements.try_reserve_exact(len)).map_err(|_| no_room::<T>(len))?;
    // SAFETY: the caller's promise; the vector has room, and any bits are a valid `T`.
    unsafe {
        let to = elements.as_mut_ptr().cast::<u8>();
        to.copy_from_nonoverlapping(ptr::with_exposed_provenance(from), len * size_of::<T>());
        elements.set_len(len);
    }
    Ok(elements)
}
