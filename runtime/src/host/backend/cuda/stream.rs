//! A stream of the driver, and the calls that put each operation on one.

use core::ptr;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::abi::{Copy2d, MEMORY_TYPE_DEVICE, Pitched, STREAM_NON_BLOCKING, status};
use super::context::Context;
use super::driver::{Driver, get, unless};
use super::graph::CudaGraph;
use crate::Result;
use crate::host::backend::{Graph, Handle, Operation, Owner, Queued, RowCopy, Stream};
use crate::host::lock;

pub struct CudaStream {
    context: Arc<Context>,
    handle: Handle,
    /// Set if the stream is another library's.
    owner: Option<Owner>,
}

/// A stream that does not wait for the default one, which other libraries use.
pub fn create(context: &Context, priority: i32) -> Result<Handle> {
    let driver = context.bind()?;
    // SAFETY: the context is current.
    get(|stream| unsafe {
        driver.cuStreamCreateWithPriority(stream, STREAM_NON_BLOCKING, priority)
    })
}

impl CudaStream {
    pub fn new(context: &Arc<Context>, priority: i32) -> Result<Self> {
        Ok(Self::register(context, create(context, priority)?, None))
    }

    /// # Safety
    ///
    /// The stream must be of this context, and live as long as `owner`.
    pub unsafe fn borrowed(context: &Arc<Context>, handle: Handle, owner: Owner) -> Self {
        Self::register(context, handle, Some(owner))
    }

    fn register(context: &Arc<Context>, handle: Handle, owner: Option<Owner>) -> Self {
        lock(&context.streams).push(handle);
        Self {
            context: context.clone(),
            handle,
            owner,
        }
    }

    /// Queues a copy and waits for it, so that the driver has let go of the host's memory.
    fn transfer(&self, queue: impl FnOnce(&Driver) -> Result<()>) -> Result<()> {
        queue(self.context.bind()?)?;
        let result = self.synchronize();
        if let Err(error) = &result
            && self.context.is_unsure()
        {
            // The memory is borrowed, so neither returning nor unwinding is sound.
            eprintln!("warpsmith: a copy may still be using this program's memory: {error}");
            std::process::abort();
        }
        result
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        let _ = self.synchronize();
        let mut streams = lock(&self.context.streams);
        if let Some(index) = streams.iter().position(|&stream| stream == self.handle) {
            streams.swap_remove(index);
        }
        if self.owner.is_none() {
            // SAFETY: this is the stream's last use.
            self.context
                .release(|driver| unsafe { driver.cuStreamDestroy_v2(self.handle) });
        }
    }
}

impl Stream for CudaStream {
    fn handle(&self) -> Handle {
        self.handle
    }

    unsafe fn enqueue(&self, operation: &Operation) -> Queued {
        // SAFETY: the caller's promise.
        unsafe { enqueue(&self.context, self.handle, operation) }
    }

    fn write(&self, to: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the range is within an allocation, and `bytes` outlives the copy.
        self.transfer(|driver| unsafe {
            driver.cuMemcpyHtoDAsync_v2(to, bytes.as_ptr(), bytes.len(), self.handle)
        })
    }

    fn read(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the range is within an allocation, and `bytes` outlives the copy.
        self.transfer(|driver| unsafe {
            driver.cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr(), from, bytes.len(), self.handle)
        })
    }

    fn synchronize(&self) -> Result<()> {
        self.context.wait_for_stream(self.handle)
    }

    fn graph(&self, operations: Vec<Operation<'static>>) -> Result<Box<dyn Graph>> {
        let mut graph = CudaGraph::new(&self.context);
        graph.update(operations)?;
        Ok(Box::new(graph))
    }
}

/// # Safety
///
/// As for [`Stream::enqueue`], and the stream must be live.
pub unsafe fn enqueue(context: &Context, stream: Handle, operation: &Operation) -> Queued {
    // SAFETY: the caller's promise.
    unsafe {
        match *operation {
            Operation::Nothing => {}
            Operation::Launch {
                ref function,
                ref config,
                ref parameters,
            } => {
                return function.launch(stream, config, parameters);
            }
            Operation::Fill {
                to,
                ref pattern,
                bytes,
            } => fill(context.bind()?, stream, to, pattern, bytes)?,
            Operation::Copy(rows) => copy(context.bind()?, stream, &rows)?,
            Operation::Upload { to, from, bytes } => {
                let from = ptr::with_exposed_provenance(from);
                context
                    .bind()?
                    .cuMemcpyHtoDAsync_v2(to, from, bytes, stream)?;
            }
            Operation::Download { to, from, bytes } => {
                let to = ptr::with_exposed_provenance_mut(to);
                context
                    .bind()?
                    .cuMemcpyDtoHAsync_v2(to, from, bytes, stream)?;
            }
        }
    }
    Ok(None)
}

/// The driver repeats bytes and aligned words. A longer pattern is spelled out once and then doubled,
/// which needs no host memory, so a graph can hold it.
///
/// # Safety
///
/// As for [`enqueue`].
unsafe fn fill(
    driver: &Driver,
    stream: Handle,
    to: u64,
    pattern: &[u8],
    bytes: usize,
) -> Result<()> {
    let (words, rest) = pattern.as_chunks::<4>();
    let in_words = rest.is_empty() && to.is_multiple_of(4);
    // SAFETY: all of it is within the `bytes` at `to`, and the two ranges of a copy lie side by side.
    unsafe {
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            return driver.cuMemsetD8Async(to, pattern[0], bytes, stream);
        }
        if in_words && words.iter().all(|&word| word == words[0]) {
            return driver.cuMemsetD32Async(to, u32::from_le_bytes(words[0]), bytes / 4, stream);
        }
        let mut done = 0;
        for run in pattern.chunk_by(|a, b| a == b) {
            driver.cuMemsetD8Async(to + done as u64, run[0], run.len(), stream)?;
            done += run.len();
        }
        while done < bytes {
            let more = done.min(bytes - done);
            driver.cuMemcpyDtoDAsync_v2(to + done as u64, to, more, stream)?;
            done += more;
        }
    }
    Ok(())
}

/// # Safety
///
/// As for [`enqueue`].
unsafe fn copy(driver: &Driver, stream: Handle, rows: &RowCopy) -> Result<()> {
    let side = |device, pitch| Pitched {
        memory_type: MEMORY_TYPE_DEVICE,
        device,
        pitch,
        ..Pitched::default()
    };
    let whole = Copy2d {
        from: side(rows.from, rows.from_pitch),
        to: side(rows.to, rows.to_pitch),
        width: rows.width,
        height: rows.count,
    };
    // SAFETY: each row is within an allocation.
    unsafe {
        // The driver may refuse any pitch that it did not choose itself.
        if rows.count > 1
            && unless(
                status::INVALID_VALUE,
                driver.cuMemcpy2DAsync_v2(&whole, stream),
            )?
            .is_some()
        {
            return Ok(());
        }
        rows.rows()
            .try_for_each(|(to, from)| driver.cuMemcpyDtoDAsync_v2(to, from, rows.width, stream))
    }
}
