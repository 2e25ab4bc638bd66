//! Borrowing another library's memory as a buffer for the length of a call, without waiting or allocating.
//!
//! The owner frees and reuses its memory in the order of its stream. Two things must therefore hold when the borrow
//! ends: the owner's stream waits for all our work on the memory, and no more work on it can be queued. `mem::swap`
//! can move a buffer out of its borrow, so the second is checked at run time instead of by lifetimes.

use core::cell::RefCell;
use core::fmt;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ops::{Deref, DerefMut};
use std::prelude::rust_2024::*;
use std::sync::Arc;
use std::thread_local;

use super::allocation::Allocation;
use super::buffer::Buffer;
use super::foreign::check_elements;
use crate::Plain;
use crate::host::backend::ALIGNMENT;
use crate::host::error::Result;
use crate::host::order::history::{Access, Tenure};
use crate::host::queue::Queue;

/// A read-only borrow of another library's memory, from [`Device::borrow_raw`](crate::Device::borrow_raw). It
/// dereferences to a [`Buffer`]. Dropping it ends the borrow without waiting.
pub struct Borrowed<T> {
    buffer: Buffer<T>,
    /// Declared after `buffer`, so that it is dropped after the buffer.
    _lease: Lease,
}

/// Like [`Borrowed`], for reading and writing. It comes from
/// [`Device::borrow_raw_mut`](crate::Device::borrow_raw_mut).
#[derive(Debug)]
pub struct BorrowedMut<T>(pub(in crate::host) Borrowed<T>);

/// A guard that ends the borrow when it is dropped.
struct Lease(ManuallyDrop<Arc<Allocation>>);

/// The maximum number of empty `Arc`s that a thread keeps in `PLACES`.
const SPARE_PLACES: usize = 256;

thread_local! {
    /// The emptied `Arc`s of earlier borrows, which are reused so that a borrow does not allocate. Each is unique.
    static PLACES: RefCell<Vec<Arc<MaybeUninit<Allocation>>>> = const { RefCell::new(Vec::new()) };
}

impl<T: Plain> Borrowed<T> {
    /// # Safety
    ///
    /// As for [`Device::borrow_raw`](crate::Device::borrow_raw), with `queue` as the stream.
    pub(in crate::host) unsafe fn new(
        queue: &Arc<Queue>,
        address: u64,
        len: usize,
    ) -> Result<Self> {
        let bytes = check_elements::<T>(address, len)?;
        let address = if bytes == 0 {
            ALIGNMENT as u64
        } else {
            address
        };
        let spare = PLACES.try_with(|places| places.borrow_mut().pop());
        let mut place = spare.ok().flatten().unwrap_or_else(Arc::new_uninit);
        let empty = Arc::get_mut(&mut place).expect("nothing else refers to it");
        empty.write(Allocation::borrowed(queue, address, bytes));
        // SAFETY: the allocation has just been written.
        let allocation = unsafe { place.assume_init() };
        Ok(Self {
            buffer: Buffer::from_parts(allocation.clone(), address, len),
            _lease: Lease(ManuallyDrop::new(allocation)),
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let mut allocation = unsafe { ManuallyDrop::take(&mut self.0) };
        let (queue, all) = (&allocation.queue, Access::to_all(allocation.key));
        let mut state = queue.context.lock();
        state.work.schedule.histories[all.allocation].tenure = Tenure::Returned;
        state = queue.context.when_returned(state, &[all]);
        state.work.schedule.hand_over(queue.lane, &all);
        drop(state);
        if Arc::get_mut(&mut allocation).is_some() {
            // SAFETY: this is the only reference. `MaybeUninit` has the same layout, and does not drop the
            // allocation a second time.
            let place = unsafe {
                let pointer = Arc::into_raw(allocation);
                drop(pointer.read());
                Arc::from_raw(pointer.cast::<MaybeUninit<Allocation>>())
            };
            let _ = PLACES.try_with(|places| {
                let places = &mut *places.borrow_mut();
                places.extend((places.len() < SPARE_PLACES).then_some(place));
            });
        }
    }
}

impl<T> Deref for Borrowed<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.buffer
    }
}

impl<T> Deref for BorrowedMut<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0.buffer
    }
}

impl<T> DerefMut for BorrowedMut<T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        &mut self.0.buffer
    }
}

impl<T> fmt::Debug for Borrowed<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "borrowed {:?}", self.buffer)
    }
}
