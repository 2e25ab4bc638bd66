//! Page-locked host memory, and asynchronous copies to and from it.

use core::future::IntoFuture;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;
use core::{fmt, slice};
use std::sync::Arc;

use super::allocation::{Allocation, size_of_elements};
use super::buffer::Buffer;
use crate::Plain;
use crate::host::backend::memory::Memory;
use crate::host::backend::operation::Operation;
use crate::host::error::{Error, Result};
use crate::host::order::history::{Access, Mode};
use crate::host::queue::Queue;
use crate::host::queue::event::Event;
use crate::host::queue::pending::Pending;

/// Page-locked host memory, which a GPU can copy to and from directly. It comes from
/// [`Device::pinned`](crate::Device::pinned), and dereferences to a slice.
pub struct Pinned<T> {
    allocation: Arc<Allocation>,
    start: NonNull<T>,
    len: usize,
}

// SAFETY: `Pinned` owns its elements as a `Vec` does, and a copy that uses them owns the `Pinned`.
unsafe impl<T: Send> Send for Pinned<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Pinned<T> {}

/// An asynchronous copy between a buffer and [`Pinned`] memory. It owns the host memory until [`wait`](Self::wait),
/// or awaiting the transfer, gives it back. Dropping a transfer also waits for the copy.
///
/// ```
/// let device = warpsmith::Device::best()?;
/// let mut buffer = device.upload(&[1, 2, 3])?;
/// let transfer = device.start_download(&buffer, device.pinned(3)?)?;
/// buffer.fill(0)?;
/// assert_eq!(*transfer.wait()?, [1, 2, 3]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[must_use = "dropping a transfer waits for it, and frees its host memory"]
pub struct Transfer<T> {
    host: Pinned<T>,
    done: Event,
    queue: Arc<Queue>,
}

impl<T: Plain> Pinned<T> {
    pub(in crate::host) fn allocate(queue: &Arc<Queue>, len: usize) -> Result<Self> {
        let no_room = || Error::OutOfHostMemory {
            count: len,
            size: size_of::<T>(),
        };
        let (bytes, _) = size_of_elements::<T>(len).map_err(|_| no_room())?;
        let (memory, start) = match bytes {
            0 => (Memory::Nothing, NonNull::dangling()),
            _ => {
                let start = queue
                    .context
                    .backend
                    .allocate_pinned(bytes)?
                    .ok_or_else(no_room)?;
                (Memory::Pinned(start, bytes), start.cast::<T>())
            }
        };
        let allocation = Allocation::new(queue, memory);
        if !start.is_aligned() {
            return Err(no_room());
        }
        // SAFETY: that many elements were just allocated.
        unsafe { start.write_bytes(0, len) };
        Ok(Self {
            allocation,
            start,
            len,
        })
    }
}

impl<T: Plain> Transfer<T> {
    pub(in crate::host) fn download(
        queue: &Arc<Queue>,
        buffer: &Buffer<T>,
        host: Pinned<T>,
    ) -> Result<Self> {
        let operation = Operation::Download {
            to: host.address(),
            from: buffer.address,
            bytes: buffer.bytes(),
        };
        let accesses = [buffer.access(Mode::Read), host.access(Mode::Overwrite)];
        Self::start(queue, buffer, host, operation, accesses)
    }

    pub(in crate::host) fn upload(
        queue: &Arc<Queue>,
        mut host: Pinned<T>,
        buffer: &mut Buffer<T>,
    ) -> Result<Self> {
        if T::PADDED {
            host.iter_mut().for_each(clear_padding);
        }
        let operation = Operation::Upload {
            to: buffer.address,
            from: host.address(),
            bytes: buffer.bytes(),
        };
        let accesses = [host.access(Mode::Read), buffer.access(Mode::Reset)];
        Self::start(queue, buffer, host, operation, accesses)
    }

    fn start(
        queue: &Arc<Queue>,
        buffer: &Buffer<T>,
        host: Pinned<T>,
        operation: Operation,
        accesses: [Access; 2],
    ) -> Result<Self> {
        buffer.check_usable_on(queue)?;
        if !queue.shares_context(&host.allocation.queue) {
            return Err(Error::OtherDevice("the pinned memory"));
        }
        buffer.check_length(host.len)?;
        let operation = if buffer.bytes() > 0 {
            operation
        } else {
            Operation::Nothing
        };
        queue.stream.refuse_capture()?;
        let done = Event::create(&queue.context, false)?;
        let mut state = queue.context.lock_to("start a transfer")?;
        // SAFETY: the copy stays within `buffer` and `host`, and nobody can reach `host` until the copy is done.
        unsafe { state.work.enqueue(queue.lane, operation, &accesses)? };
        drop(state);
        done.record_on(queue)?;
        let queue = queue.clone();
        Ok(Self { host, done, queue })
    }
}

/// Zeroes an element's padding, which may be uninitialised or hold old data of the host.
fn clear_padding<T: Plain>(element: &mut T) {
    let (value, place) = (*element, (&raw mut *element).cast::<u8>());
    // SAFETY: `place` is a whole `T`, for which any bits are valid.
    unsafe {
        place.write_bytes(0, size_of::<T>());
        value.write_fields(place);
    }
}

impl<T> Pinned<T> {
    fn address(&self) -> usize {
        self.start.as_ptr().expose_provenance()
    }

    fn access(&self, mode: Mode) -> Access {
        self.allocation
            .access(self.address() as u64, self.len * size_of::<T>(), mode)
    }
}

impl<T> Transfer<T> {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&self) -> Result<bool> {
        self.done.is_done()
    }

    /// Waits for the copy, but not for later work, and gives back the host memory.
    ///
    /// If a kernel before the copy has panicked, this returns the panic instead of half-written data.
    pub fn wait(self) -> Result<Pinned<T>> {
        self.done.wait()?;
        self.unless_spoiled()
    }

    /// Returns the host memory, unless it is poisoned. The copy must have been waited for.
    fn unless_spoiled(self) -> Result<Pinned<T>> {
        let (access, context) = (
            self.host.access(Mode::Read),
            &self.host.allocation.queue.context,
        );
        context.lock().work.schedule.histories[access.allocation].check(&access)?;
        Ok(self.host)
    }
}

impl<T: Send + 'static> IntoFuture for Transfer<T> {
    type Output = Result<Pinned<T>>;
    type IntoFuture = Pending<Pinned<T>>;

    fn into_future(self) -> Self::IntoFuture {
        let queue = self.queue.clone();
        Pending::after(self.done.mark(), &queue.waiter, || || self.unless_spoiled())
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are initialised. A copy can use them only while a `Transfer` owns `self`, and then
        // nobody can call this.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T: fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

/// Shows only the length, because the device may still be writing the elements.
impl<T> fmt::Debug for Transfer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Transfer of {} elements", self.host.len)
    }
}
