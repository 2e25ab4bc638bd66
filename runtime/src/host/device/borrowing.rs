//! Borrowing a framework's stream and memory for the length of one call.

use core::ffi::c_void;
use std::prelude::rust_2024::*;

use super::{Device, Stream};
use crate::Plain;
use crate::host::backend::cuda;
use crate::host::error::Result;
use crate::host::lock::lock;
use crate::host::memory::borrowed::{Borrowed, BorrowedMut};

/// Calls from a framework such as PyTorch. Borrowing neither waits nor allocates.
impl Device {
    /// Runs `work`, and then makes the CUDA context that the calling thread had before current again.
    ///
    /// Any call to warpsmith makes its GPU's context current, and CUDA's runtime takes the current context as the
    /// current device. Without this, a call on a tensor of GPU 1 would move the framework's later work to GPU 1.
    #[doc(alias("CUDAGuard", "cudaSetDevice"))]
    pub fn keeping_context<T>(work: impl FnOnce() -> T) -> Result<T> {
        cuda::keeping_context(work)
    }

    /// Borrows a framework's `CUstream` as a stream of this device. A null pointer means the legacy default stream.
    ///
    /// The first call sets the stream up, and `self` remembers it. Later calls only look it up, and dropping the
    /// result does nothing. The framework may be capturing the stream, even during the first call.
    ///
    /// Work for the per-thread default stream runs on the legacy default stream, which the driver keeps in order with
    /// it. Such work cannot be captured in a graph.
    ///
    /// # Safety
    ///
    /// The stream must belong to this device's context. It must outlive everything that is made from it, and must
    /// also outlive `self` unless you call [`release_stream`](Self::release_stream). A graph that has captured work
    /// on the stream must not run after that release, or after `self` is dropped.
    #[doc(alias = "ExternalStream")]
    pub unsafe fn borrow_stream(&self, stream: *mut c_void) -> Result<Stream> {
        // SAFETY: the caller's promise.
        let queue = unsafe { self.0.borrow(stream.expose_provenance(), || Box::new(()))? };
        Ok(Stream(Self(queue)))
    }

    /// The streams that `self` has borrowed and not released, in the order in which they were first borrowed.
    pub fn borrowed_streams(&self) -> Vec<Stream> {
        let borrowed = lock(&self.0.borrowed);
        (borrowed.iter().map(|queue| Stream(Self(queue.clone())))).collect()
    }

    /// Waits for each of the [`borrowed_streams`](Self::borrowed_streams), and returns the first error, such as a
    /// kernel's panic. It goes on after an error, so that no panic is left for a later wait.
    pub fn synchronize_borrowed(&self) -> Result<()> {
        first_error(
            self.borrowed_streams()
                .iter()
                .map(|stream| stream.synchronize()),
        )
    }

    /// Waits for a borrowed stream and forgets it, so that its owner can destroy it. Returns the stream's first
    /// panic. Does nothing if the stream is not borrowed.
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

    /// Borrows another library's memory as a read-only buffer, without calling the driver.
    ///
    /// Work on the buffer runs after everything that is queued on this stream so far. Once the buffer is dropped,
    /// later work on this stream runs after the work on the buffer, whichever stream that was on. Dropping the
    /// buffer does not wait, so that work may still be running.
    ///
    /// # Safety
    ///
    /// `address` must point to `len` elements in this device's memory, which are ready for work on this stream. The
    /// owner must not write or free them until the result is dropped, and afterwards only in the order of this
    /// stream.
    pub unsafe fn borrow_raw<T: Plain>(&self, address: u64, len: usize) -> Result<Borrowed<T>> {
        // SAFETY: the caller's promise.
        unsafe { Borrowed::new(&self.0, address, len) }
    }

    /// Like [`borrow_raw`](Self::borrow_raw), for reading and writing. A launch refuses the buffer if it overlaps
    /// another argument.
    ///
    /// # Safety
    ///
    /// The rules of [`borrow_raw`](Self::borrow_raw) apply, and they also restrict when the owner may read the
    /// elements.
    pub unsafe fn borrow_raw_mut<T: Plain>(
        &self,
        address: u64,
        len: usize,
    ) -> Result<BorrowedMut<T>> {
        // SAFETY: the caller's promise.
        unsafe { Borrowed::new(&self.0, address, len).map(BorrowedMut) }
    }
}

/// Makes all the waits, also those after an error.
pub(super) fn first_error(waits: impl Iterator<Item = Result<()>>) -> Result<()> {
    waits.reduce(Result::and).unwrap_or(Ok(()))
}
