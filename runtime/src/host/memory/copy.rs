//! Filling buffers, and copying between them, within a device and from one to another.

use std::vec;

use super::buffer::{Buffer, bytes_of};
use crate::Plain;
use crate::host::backend::operation::{Operation, RowCopy};
use crate::host::error::{Error, Result};
use crate::host::order::history::Mode;
use crate::host::queue::Queue;

/// The size of the host buffer for a copy between devices that cannot reach each other.
const STAGE_BYTES: usize = 16 << 20;

/// Queues filling `buffer` with `pattern`, which is one element or one byte.
pub fn fill<T>(queue: &Queue, buffer: &Buffer<T>, pattern: &[u8]) -> Result<()> {
    buffer.check_usable_on(queue)?;
    // SAFETY: the fill covers the buffer and no more.
    unsafe { queue.enqueue(buffer.filling(pattern), &[buffer.access(Mode::Reset)]) }
}

/// Queues a copy within one context.
pub fn copy<T>(queue: &Queue, from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
    from.check_usable_on(queue)?;
    to.check_usable_on(queue)?;
    check_lengths(from, to)?;
    let [read, write] = [from.access(Mode::Read), to.access(Mode::Overwrite)];
    if read.span.overlaps(write.span) {
        return Err(Error::Overlap);
    }
    let operation = match to.bytes() {
        0 => Operation::Nothing,
        width => Operation::Copy(RowCopy::single(to.address, from.address, width)),
    };
    // SAFETY: the copy covers the two buffers and no more.
    unsafe { queue.enqueue(operation, &[read, write]) }
}

fn check_lengths<T>(from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
    let (from, to) = (from.len(), to.len());
    (from == to)
        .then_some(())
        .ok_or(Error::CopyLength { from, to })
}

impl<T: Plain> Buffer<T> {
    /// Sets every byte to zero, like `cudaMemsetAsync`. The length does not change. The host does not wait.
    #[doc(alias("cudaMemset", "memset", "zero"))]
    pub fn clear(&mut self) -> Result<()> {
        fill(self.queue(), self, &[0])
    }

    /// Zeroes the buffer if a kernel's panic has poisoned any part of it, and otherwise does nothing. Use it for
    /// scratch memory: the old contents do not matter, but launches refuse a poisoned buffer.
    #[doc(alias = "clear_poison")]
    pub fn clear_if_spoiled(&mut self) -> Result<()> {
        let (access, state) = (self.access(Mode::Read), self.queue().context.lock());
        let is_spoiled = state.work.schedule.histories[access.allocation].is_spoiled(access.span);
        drop(state);
        if is_spoiled { self.clear() } else { Ok(()) }
    }

    /// Sets every element to `value`, like Thrust's `fill`. The host does not wait.
    pub fn fill(&mut self, value: T) -> Result<()> {
        fill(self.queue(), self, &bytes_of(&value))
    }

    /// Copies a buffer of the same length, like a device-to-device `cudaMemcpy`. Within one device, the copy is
    /// only queued. Between devices the host waits, as for a download, and the copy is complete when this returns.
    #[doc(alias("cudaMemcpy", "cudaMemcpyPeer", "dtod"))]
    pub fn copy_from(&mut self, from: &Self) -> Result<()> {
        if self.queue().shares_context(from.queue()) {
            return copy(self.queue(), from, self);
        }
        check_lengths(from, self)?;
        let _lent = from.queue().lend_to_host(&from.access(Mode::Read))?;
        self.replace_with(|| self.fetch(from))
    }

    fn fetch(&self, from: &Self) -> Result<()> {
        let (ours, theirs, bytes) = (self.queue(), from.queue(), self.bytes());
        if let (Ok(gpu), Ok(peer)) = (ours.context.gpu(), theirs.context.gpu()) {
            // SAFETY: both buffers are borrowed until the stream has been waited for.
            unsafe { gpu.copy_from_peer(&*ours.stream, self.address, peer, from.address, bytes)? };
            return ours.stream.synchronize();
        }
        let mut stage = vec![0; bytes.min(STAGE_BYTES)];
        for done in (0..bytes).step_by(STAGE_BYTES) {
            let piece = &mut stage[..STAGE_BYTES.min(bytes - done)];
            theirs.stream.read(from.address + done as u64, piece)?;
            ours.stream.write(self.address + done as u64, piece)?;
        }
        Ok(())
    }
}
