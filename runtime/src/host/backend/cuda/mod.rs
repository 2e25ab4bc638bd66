//! An NVIDIA GPU as a device.

mod abi;
mod context;
mod driver;
mod event;
mod function;
mod graph;
mod launch_attributes;
mod memory;
mod module;
mod nodes;
mod pool;
mod properties;
mod stream;
mod tensor_map;
mod texture;

use core::ffi::c_int;
use core::ptr::NonNull;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_abi::tensor_map::{self as map, SIZE};
use warpsmith_abi::texture::Description;

use super::handle::{Handle, Owner};
use super::memory::Pool;
use super::texture::Texture;
use super::{Backend, Contents, Event, Module, Stream};
use crate::host::error::{Error, Result};
use crate::host::lock::lock;
use crate::host::properties::Properties;
use abi::{EVENT_BLOCKING_SYNC, EVENT_DISABLE_TIMING};
use context::Context;
use driver::{Driver, get, unless_too_large};
use event::CudaEvent;
use module::CudaModule;
use pool::CudaPool;
use properties::properties;
use stream::CudaStream;

pub struct Cuda {
    context: Arc<Context>,
    properties: Properties,
    pool: Option<CudaPool>,
}

/// The number of GPUs, which is at least one.
pub fn count() -> Result<usize> {
    let driver = Driver::get()?;
    // SAFETY: the driver is initialised.
    let count = get(|count| unsafe { driver.cuDeviceGetCount(count) })?;
    (count > 0)
        .then_some(count as usize)
        .ok_or_else(driver::no_device)
}

/// Whether this error code only means that the driver rejected a launch, without any other effect.
pub fn is_refusal(code: u32) -> bool {
    abi::status::REFUSALS.contains(&code)
}

/// What tells this driver from others: its version of CUDA, and its release where the system shows that.
pub fn driver_version() -> Result<(c_int, String)> {
    let release = std::fs::read_to_string("/sys/module/nvidia/version");
    Ok((Driver::get()?.version, release.unwrap_or_default()))
}

/// The stream on which to do a framework's work, given the framework's `stream`.
///
/// The per-thread default stream is a different stream on each host thread, so the order of work on it cannot be
/// tracked. The driver orders the legacy default stream with all of those streams, in both directions, so that one
/// stands in for them. Its two handles become null.
pub fn working_stream(stream: Handle) -> Handle {
    match stream {
        abi::STREAM_LEGACY | abi::STREAM_PER_THREAD => 0,
        _ => stream,
    }
}

/// Runs `work`, and then gives the calling thread back the context that it had, or none if it had none.
pub fn keeping_context<T>(work: impl FnOnce() -> T) -> Result<T> {
    let driver = Driver::get()?;
    // SAFETY: the pointer is to a local.
    let current = get(|context| unsafe { driver.cuCtxGetCurrent(context) })?;
    let ended = catch_unwind(AssertUnwindSafe(work));
    // SAFETY: the context was current on this thread.
    let restored = unsafe { driver.cuCtxSetCurrent(current) };
    let result = ended.unwrap_or_else(|panic| resume_unwind(panic));
    restored.map(|()| result)
}

impl Cuda {
    pub fn open(index: usize) -> Result<Self> {
        let (driver, count) = (Driver::get()?, count()?);
        if index >= count {
            return Err(Error::NoSuchGpu { index, count });
        }
        // SAFETY: the driver is initialised.
        let device = get(|device| unsafe { driver.cuDeviceGet(device, index as c_int) })?;
        let properties = properties(driver, device)?;
        Self::new(Context::primary(driver, device)?, device, properties)
    }

    /// # Safety
    ///
    /// The context must live as long as `owner`.
    pub unsafe fn borrow(context: Handle, owner: Owner) -> Result<Self> {
        // SAFETY: the caller's promise.
        let context = unsafe { Context::borrowed(Driver::get()?, context, owner) };
        let driver = context.bind()?;
        // SAFETY: the context is current.
        let device = get(|device| unsafe { driver.cuCtxGetDevice(device) })?;
        Self::new(context, device, properties(driver, device)?)
    }

    fn new(context: Context, device: c_int, mut properties: Properties) -> Result<Self> {
        let (mut least, mut greatest) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe {
            context
                .bind()?
                .cuCtxGetStreamPriorityRange(&mut least, &mut greatest)?
        };
        properties.priorities = greatest..=least;
        let context = Arc::new(context);
        Ok(Self {
            pool: CudaPool::open(&context, device)?,
            context,
            properties,
        })
    }

    /// Another library's stream, and its priority.
    ///
    /// # Safety
    ///
    /// The stream must be of this context, and live as long as `owner`.
    pub unsafe fn borrow_stream(
        &self,
        stream: Handle,
        owner: Owner,
    ) -> Result<(Arc<dyn Stream>, i32)> {
        if stream == abi::STREAM_PER_THREAD {
            return Err(Error::PerThreadStream);
        }
        let driver = self.context.bind()?;
        // SAFETY: the caller's promise.
        unsafe {
            // The driver may not report a stream's priority during a capture.
            let priority = match stream::is_capturing(driver, stream)? {
                true => 0,
                false => get(|priority| driver.cuStreamGetPriority(stream, priority))?,
            };
            Ok((
                Arc::new(CudaStream::borrowed(&self.context, stream, owner)),
                priority,
            ))
        }
    }

    /// # Safety
    ///
    /// The driver takes no length, so the image must be whole.
    pub unsafe fn load_cubin(&self, image: &[u8]) -> Result<(Box<dyn Module>, Contents)> {
        // SAFETY: the caller's promise.
        let module = unsafe { CudaModule::load(&self.context, &self.properties, image)? };
        let contents = module.contents()?;
        Ok((Box::new(module), contents))
    }

    /// Queues a copy from the memory of another context.
    ///
    /// # Safety
    ///
    /// Both ranges must stay allocated until the stream has been waited for.
    pub unsafe fn copy_from_peer(
        &self,
        stream: &dyn Stream,
        to: u64,
        peer: &Self,
        from: u64,
        bytes: usize,
    ) -> Result<()> {
        let (ours, theirs) = (self.context.handle, peer.context.handle);
        // SAFETY: the caller's promise.
        unsafe {
            self.context
                .bind()?
                .cuMemcpyPeerAsync(to, ours, from, theirs, bytes, stream.handle())
        }
    }
}

impl Backend for Cuda {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn context(&self) -> Option<Handle> {
        Some(self.context.handle)
    }

    fn reserve_stack(&self, bytes: usize) -> Result<()> {
        const STACK_SIZE: i32 = 0;
        // Several devices can share a context. The lock keeps one from lowering the limit that another has just
        // raised.
        static RAISING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let (_turn, driver) = (lock(&RAISING), self.context.bind()?);
        // SAFETY: the pointer is to a local, and the driver waits for running kernels before it changes a limit.
        unsafe {
            if driver::get(|limit| driver.cuCtxGetLimit(limit, STACK_SIZE))? < bytes {
                driver.cuCtxSetLimit(STACK_SIZE, bytes)?;
            }
        }
        Ok(())
    }

    fn available_memory(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe {
            self.context
                .bind()?
                .cuMemGetInfo_v2(&mut free, &mut total)?
        };
        Ok(free as u64 + self.pool.as_ref().map_or(Ok(0), CudaPool::idle_bytes)?)
    }

    fn allocate(&self, bytes: usize) -> Result<Option<u64>> {
        // SAFETY: the context is current.
        self.context.relaxed(|driver| unsafe {
            unless_too_large(get(|address| driver.cuMemAlloc_v2(address, bytes)))
        })
    }

    fn pool(&self) -> Option<&dyn Pool> {
        Some(self.pool.as_ref()?)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>> {
        // SAFETY: the context is current. With no flags the memory is not write-combined, so the host reads it at
        // full speed.
        let start = self.context.relaxed(|driver| unsafe {
            unless_too_large(get(|start| driver.cuMemHostAlloc(start, bytes, 0)))
        });
        Ok(start?.and_then(NonNull::new))
    }

    fn allocate_texture(&self, description: &Description) -> Result<Option<Texture>> {
        (self.context).relaxed(|_| texture::allocate(&self.context, description))
    }

    unsafe fn free_texture(&self, texture: &Texture) {
        // SAFETY: the caller's promise.
        unsafe { texture::free(&self.context, texture) }
    }

    fn encode_tensor_map(&self, description: &map::Description) -> Result<[u8; SIZE]> {
        tensor_map::encode(&self.context, description)
    }

    unsafe fn free(&self, address: u64) {
        // SAFETY: the caller's promise.
        self.context
            .release(|driver| unsafe { driver.cuMemFree_v2(address) });
    }

    unsafe fn free_pinned(&self, start: NonNull<u8>, _: usize) {
        // SAFETY: the caller's promise.
        self.context
            .release(|driver| unsafe { driver.cuMemFreeHost(start.as_ptr()) });
    }

    fn stream(&self, priority: i32) -> Result<Arc<dyn Stream>> {
        Ok(Arc::new(CudaStream::new(&self.context, priority)?))
    }

    fn event(&self, timing: bool) -> Result<Arc<dyn Event>> {
        let flags = if timing { 0 } else { EVENT_DISABLE_TIMING };
        Ok(Arc::new(CudaEvent::new(&self.context, flags)?))
    }

    fn blocking_event(&self) -> Result<Arc<dyn Event>> {
        let flags = EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING;
        Ok(Arc::new(CudaEvent::new(&self.context, flags)?))
    }

    fn load(&self, ptx: &str) -> Result<Box<dyn Module>> {
        let text = std::ffi::CString::new(ptx).map_err(|error| Error::Module(error.to_string()))?;
        // SAFETY: the text has been parsed as PTX, so the driver cannot mistake it for a binary, and it ends in a
        // NUL.
        Ok(Box::new(unsafe {
            CudaModule::load(&self.context, &self.properties, text.as_bytes_with_nul())?
        }))
    }
}
