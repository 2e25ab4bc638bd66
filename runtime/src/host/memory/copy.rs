//! Filling buffers, and copying between them, within a device and from one to another.

use std::borrow::Cow;
use std::vec;

use super::buffer::{Buffer, bytes_of};
use crate::Plain;
use crate::host::backend::operation::{Operation, RowCopy};
use crate::host::device::Device;
use crate::host::error::{Error, Result};
use crate::host::order::history::Mode;

/// Between devices that cannot reach each other, a copy goes through this much host memory at a time.
const STAGE_BYTES: usize = 16 << 20;

impl Device {
    /// Queues setting each element to `value`, on this stream.
    pub fn fill<T: Plain>(&self, buffer: &mut Buffer<T>, value: T) -> Result<()> {
        self.repeat(buffer, &bytes_of(&value))
    }

    /// Queues a copy between two buffers of this device and of one length, on this stream.
    pub fn copy<T: Plain>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()> {
        self.copy_between(from, to)
    }

    fn repeat<T>(&self, buffer: &Buffer<T>, pattern: &[u8]) -> Result<()> {
        self.check_holds(buffer)?;
        // SAFETY: the fill covers the buffer and no more.
        unsafe {
            self.0
                .enqueue(buffer.filling(pattern), &[buffer.access(Mode::Reset)])
        }
    }

    fn copy_between<T>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
        self.check_holds(from)?;
        self.check_holds(to)?;
        check_lengths(from, to)?;
        let [read, write] = [from.access(Mode::Read), to.access(Mode::Overwrite)];
        if read.span.overlaps(write.span) {
            return Err(Error::Overlap);
        }
        let operation = match to.bytes() {
            0 => Operation::Nothing,
            width => Operation::Copy(RowCopy {
                to: to.address,
                to_pitch: width,
                from: from.address,
                from_pitch: width,
                width,
                count: 1,
            }),
        };
        // SAFETY: the copy covers the two buffers and no more.
        unsafe { self.0.enqueue(operation, &[read, write]) }
    }

    pub(in crate::host) fn check_holds<T>(&self, buffer: &Buffer<T>) -> Result<()> {
        self.is_same(buffer.device())
            .then_some(())
            .ok_or(Error::OtherDevice("the buffer"))
    }
}

fn check_lengths<T>(from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
    let (from, to) = (from.len(), to.len());
    (from == to)
        .then_some(())
        .ok_or(Error::CopyLength { from, to })
}

impl<T: Plain> Buffer<T> {
    /// Queues setting every byte to zero.
    pub fn clear(&mut self) -> Result<()> {
        self.device().repeat(self, &[0])
    }

    /// Clears the buffer if a panic has spoiled any of it, and otherwise costs nothing. It suits scratch
    /// memory, which a launch would refuse from then on although its old contents do not matter.
    pub fn clear_if_spoiled(&mut self) -> Result<()> {
        let (access, state) = (self.access(Mode::Read), self.device().0.engine.lock());
        let is_spoiled = state.work.schedule.histories[access.allocation].is_spoiled(access.span);
        drop(state);
        if is_spoiled { self.clear() } else { Ok(()) }
    }

    /// Queues setting each element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.device().repeat(self, &bytes_of(&value))
    }

    /// Copies a buffer of the same length. Within a device the copy is queued. From another device it
    /// waits, as a download would, and is done when this returns.
    pub fn copy_from(&mut self, from: &Self) -> Result<()> {
        if self.device().is_same(from.device()) {
            return self.device().copy_between(from, self);
        }
        check_lengths(from, self)?;
        let _lent = from.device().0.lend_to_host(&from.access(Mode::Read))?;
        self.replace_with(|| self.fetch(from))
    }

    fn fetch(&self, from: &Self) -> Result<()> {
        let (ours, theirs, bytes) = (self.device(), from.device(), self.bytes());
        if let (Ok(gpu), Ok(peer)) = (ours.gpu(), theirs.gpu()) {
            // SAFETY: both buffers are borrowed until the stream has been waited for.
            unsafe {
                gpu.copy_from_peer(&*ours.0.stream, self.address, peer, from.address, bytes)?
            };
            return ours.0.stream.synchronize();
        }
        let mut stage = vec![0; bytes.min(STAGE_BYTES)];
        for done in (0..bytes).step_by(STAGE_BYTES) {
            let piece = &mut stage[..STAGE_BYTES.min(bytes - done)];
            theirs.0.stream.read(from.address + done as u64, piece)?;
            ours.0.stream.write(self.address + done as u64, piece)?;
        }
        Ok(())
    }
}

impl<T> Buffer<T> {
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
}
