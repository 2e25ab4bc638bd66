//! What a call from a framework uses: the framework's own stream, and its own memory.

use core::ffi::c_void;
use std::prelude::rust_2024::*;

use super::{Device, Stream};
use crate::Plain;
use crate::host::error::Result;
use crate::host::lock::lock;
use crate::host::memory::borrowed::{Borrowed, BorrowedMut};

/// Calls from a framework, which neither wait nor allocate.
impl Device {
    /// A framework's `CUstream`, as a stream of this device. Null is the legacy default stream.
    ///
    /// The first call sets the stream up, and `self` keeps it. Later calls only look it up, and dropping what they
    /// return does nothing. The stream may be in a capture, at the first call too.
    ///
    /// # Safety
    ///
    /// It must be of this device's context. It must outlive all that is made from it, and also `self` unless
    /// [`release_stream`](Self::release_stream) is called. A graph that has captured work on it must not run after that.
    pub unsafe fn borrow_stream(&self, stream: *mut c_void) -> Result<Stream> {
        // SAFETY: the caller's promise.
        let queue = unsafe { self.0.borrow(stream.expose_provenance(), || Box::new(()))? };
        Ok(Stream(Self(queue)))
    }

    /// The streams that `self` has borrowed and keeps, in the order of their first calls.
    pub fn borrowed_streams(&self) -> Vec<Stream> {
        let borrowed = lock(&self.0.borrowed);
        (borrowed.iter().map(|queue| Stream(Self(queue.clone())))).collect()
    }

    /// Waits for a borrowed stream, and stops keeping it, so that its owner can destroy it. Returns its first panic.
    /// A stream that is not borrowed is ignored.
    pub fn release_stream(&self, stream: *mut c_void) -> Result<()> {
        let mut borrowed = lock(&self.0.borrowed);
        let Some(index) =
            (borrowed.iter()).position(|queue| queue.stream.handle() == stream.addr())
        else {
            return Ok(());
        };
        borrowed[index].stream.refuse_capture()?;
        let queue = borrowed.remove(index);
        drop(borrowed);
        queue.wait()
    }

    /// Another library's memory as a buffer to read, with no call to the driver.
    ///
    /// Our work on it comes after what is on this stream by now. Once it is dropped, whatever is queued on this stream
    /// comes after our work, on whichever stream that ran. The work may still be running then.
    ///
    /// # Safety
    ///
    /// There must be `len` elements at `address` in this device's memory, ready for work on this stream. The owner must
    /// not write or free them until the result is dropped, and after that only in the order of this stream.
    pub unsafe fn borrow_raw<T: Plain>(&self, address: u64, len: usize) -> Result<Borrowed<T>> {
        // SAFETY: the caller's promise.
        unsafe { Borrowed::new(&self.0, address, len) }
    }

    /// As [`borrow_raw`](Self::borrow_raw), to read and write. A launch refuses it if it overlaps another argument.
    ///
    /// # Safety
    ///
    /// Likewise, and the same holds for reading the elements.
    pub unsafe fn borrow_raw_mut<T: Plain>(
        &self,
        address: u64,
        len: usize,
    ) -> Result<BorrowedMut<T>> {
        // SAFETY: the caller's promise.
        unsafe { Borrowed::new(&self.0, address, len).map(BorrowedMut) }
    }
}
