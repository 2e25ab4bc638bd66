//! A stream of the driver, and the calls that put each operation on one.

use core::ptr;
use std::io::{self, Write};
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::abi::{Copy2d, MEMORY_TYPE_DEVICE, Pitched, Pitched3d, STREAM_NON_BLOCKING};
use super::context::Context;
use super::driver::{Driver, get};
use super::graph::CudaGraph;
use super::memory::{self, Pieces};
use super::texture::copy_to;
use crate::host::backend::function::Queued;
use crate::host::backend::handle::{Handle, Owner};
use crate::host::backend::operation::{Operation, RowCopy};
use crate::host::backend::texture::Texture;
use crate::host::backend::{Graph, Stream};
use crate::host::error::Result;
use crate::host::lock::lock;

pub struct CudaStream {
    context: Arc<Context>,
    handle: Handle,
    /// Set if the stream is another library's.
    owner: Option<Owner>,
}

impl CudaStream {
    /// Creates a non-blocking stream, which does not wait for other libraries' work on the legacy default stream.
    pub fn new(context: &Arc<Context>, priority: i32) -> Result<Self> {
        let driver = context.bind()?;
        // SAFETY: the context is current.
        let handle = get(|stream| unsafe {
            driver.cuStreamCreateWithPriority(stream, STREAM_NON_BLOCKING, priority)
        })?;
        Ok(Self::register(context, handle, None))
    }

    /// # Safety
    ///
    /// The stream must be of this context, and live as long as `owner`.
    pub unsafe fn borrowed(context: &Arc<Context>, handle: Handle, owner: Owner) -> Self {
        Self::register(context, handle, Some(owner))
    }

    fn register(context: &Arc<Context>, handle: Handle, owner: Option<Owner>) -> Self {
        lock(&context.streams).push((handle, owner.is_some()));
        Self {
            context: context.clone(),
            handle,
            owner,
        }
    }

    /// Queues a copy and waits for it, so that the driver no longer uses the host's memory when this returns.
    fn transfer(&self, queue: impl FnOnce(&Driver) -> Result<()>) -> Result<()> {
        queue(self.context.bind()?)?;
        let result = self.synchronize();
        if let Err(error) = &result
            && self.context.is_unsure()
        {
            // The driver may still be using host memory that is only borrowed, so neither returning nor unwinding
            // is sound.
            _ = writeln!(
                io::stderr(),
                "warpsmith: a copy may still be using this program's memory: {error}"
            );
            std::process::abort();
        }
        result
    }
}

/// # Safety
///
/// The stream must be live, and its context current.
pub unsafe fn is_capturing(driver: &Driver, stream: Handle) -> Result<bool> {
    // SAFETY: the caller's promise.
    Ok(get(|status| unsafe { driver.cuStreamIsCapturing(stream, status) })? != 0)
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        let _ = self.synchronize();
        let mut streams = lock(&self.context.streams);
        if let Some(index) = streams
            .iter()
            .position(|&(stream, _)| stream == self.handle)
        {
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

    fn is_foreign(&self) -> bool {
        self.owner.is_some()
    }

    fn is_capturing(&self) -> Result<bool> {
        // SAFETY: the stream is live.
        Ok(self.is_foreign() && unsafe { is_capturing(self.context.bind()?, self.handle)? })
    }

    unsafe fn enqueue(&self, operation: &Operation) -> Queued {
        let stream = self.handle;
        let bind = || self.context.bind();
        let pieces = || bind().map(|driver| OnStream { driver, stream });
        // SAFETY: the caller's promise.
        unsafe {
            match *operation {
                Operation::Nothing => {}
                Operation::Launch {
                    ref function,
                    ref config,
                    ref parameters,
                } => return function.launch(stream, config, parameters),
                Operation::Fill {
                    to,
                    ref pattern,
                    bytes,
                } => memory::fill(&mut pieces()?, to, pattern, bytes)?,
                Operation::Copy(rows) => memory::copy(&mut pieces()?, &rows)?,
                Operation::CopyToTexture { to, from } => {
                    let copy = copy_to(&to, |pitch, rows| Pitched3d::on_device(from, pitch, rows));
                    bind()?.cuMemcpy3DAsync_v2(&copy, stream)?;
                }
                Operation::Upload { to, from, bytes } => {
                    let from = ptr::with_exposed_provenance(from);
                    bind()?.cuMemcpyHtoDAsync_v2(to, from, bytes, stream)?;
                }
                Operation::Download { to, from, bytes } => {
                    let to = ptr::with_exposed_provenance_mut(to);
                    bind()?.cuMemcpyDtoHAsync_v2(to, from, bytes, stream)?;
                }
            }
        }
        Ok(None)
    }

    fn write(&self, to: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the range is within an allocation, and `bytes` outlives the copy.
        self.transfer(|driver| unsafe {
            driver.cuMemcpyHtoDAsync_v2(to, bytes.as_ptr(), bytes.len(), self.handle)
        })
    }

    fn write_texture(&self, texture: &Texture, bytes: &[u8]) -> Result<()> {
        let from = bytes.as_ptr().expose_provenance();
        let copy = copy_to(texture, |pitch, rows| Pitched3d::on_host(from, pitch, rows));
        // SAFETY: `bytes` has the size of the texture, and outlives the copy.
        self.transfer(|driver| unsafe { driver.cuMemcpy3DAsync_v2(&copy, self.handle) })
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

/// A live stream, whose context is current.
struct OnStream {
    driver: &'static Driver,
    stream: Handle,
}

impl Pieces for OnStream {
    unsafe fn set_bytes(&mut self, to: u64, byte: u8, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.driver.cuMemsetD8Async(to, byte, count, self.stream) }
    }

    unsafe fn set_words(&mut self, to: u64, word: u32, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.driver.cuMemsetD32Async(to, word, count, self.stream) }
    }

    unsafe fn copy_bytes(&mut self, to: u64, from: u64, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { (self.driver).cuMemcpyDtoDAsync_v2(to, from, count, self.stream) }
    }

    unsafe fn copy_rows(&mut self, rows: &RowCopy) -> Result<()> {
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
        // SAFETY: the caller's promise.
        unsafe { self.driver.cuMemcpy2DAsync_v2(&whole, self.stream) }
    }
}
