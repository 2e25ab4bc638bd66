//! The driver's stream-ordered allocator.

use core::ffi::c_int;
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::{Arc, Mutex};

use super::abi::{DeviceAttribute, PoolAttribute, PoolProperties, status};
use super::context::Context;
use super::driver::{get, unless, unless_too_large};
use crate::host::backend::Stream;
use crate::host::backend::handle::Handle;
use crate::host::backend::memory::Pool;
use crate::host::error::Result;
use crate::host::lock::lock;

pub struct CudaPool {
    context: Arc<Context>,
    handle: Handle,
}

/// What `WARPSMITH_POOL` says, or else whether there is only one GPU.
///
/// Enabling peer access, as NCCL does, does not reach pooled memory. `cuMemPoolSetAccess` would, but with some drivers
/// it makes `cuMemcpyPeerAsync` lose its data silently: <https://github.com/JuliaGPU/CUDA.jl/pull/3112>.
fn is_wanted() -> Result<bool> {
    match std::env::var_os("WARPSMITH_POOL") {
        Some(value) if !value.is_empty() => Ok(value != "0"),
        _ => Ok(super::count()? == 1),
    }
}

impl CudaPool {
    /// Our pool on a GPU, unless it has no pools or ours [is not wanted](is_wanted).
    ///
    /// It is not the GPU's default pool, whose settings belong to the whole program. All devices on the GPU share
    /// it, so that none hoards what another needs, and it is never destroyed.
    pub fn open(context: &Arc<Context>, device: c_int) -> Result<Option<Self>> {
        static POOLS: Mutex<BTreeMap<c_int, Handle>> = Mutex::new(BTreeMap::new());
        if !is_wanted()? {
            return Ok(None);
        }
        // SAFETY: the device is one that the driver gave, and the pointers are to locals.
        context.relaxed(|driver| unsafe {
            let attribute = DeviceAttribute::MemoryPools;
            if get(|value| driver.cuDeviceGetAttribute(value, attribute, device))? == 0 {
                return Ok(None);
            }
            let handle = match lock(&POOLS).entry(device) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let made =
                        get(|pool| driver.cuMemPoolCreate(pool, &PoolProperties::on(device)));
                    match unless(status::NOT_SUPPORTED, made)? {
                        Some(handle) => *new.insert(handle),
                        None => return Ok(None),
                    }
                }
            };
            // Each wait gives what is beyond the threshold to the operating system, so with any lower one
            // a loop over larger buffers would go there in every round.
            let mut threshold = u64::MAX;
            driver.cuMemPoolSetAttribute(
                handle,
                PoolAttribute::ReleaseThreshold,
                &mut threshold,
            )?;
            let context = context.clone();
            Ok(Some(Self { context, handle }))
        })
    }

    /// The bytes that it holds and no buffer uses.
    pub fn idle_bytes(&self) -> Result<u64> {
        let driver = self.context.bind()?;
        // SAFETY: the pool is live, and both attributes have 64 bits.
        let bytes =
            |which| get(|value| unsafe { driver.cuMemPoolGetAttribute(self.handle, which, value) });
        Ok(bytes(PoolAttribute::ReservedBytes)?.saturating_sub(bytes(PoolAttribute::UsedBytes)?))
    }
}

impl Pool for CudaPool {
    fn allocate(&self, bytes: usize, stream: &dyn Stream) -> Result<Option<u64>> {
        // SAFETY: the pool and the stream are live.
        self.context.relaxed(|driver| unsafe {
            unless_too_large(get(|address| {
                driver.cuMemAllocFromPoolAsync(address, bytes, self.handle, stream.handle())
            }))
        })
    }

    unsafe fn free(&self, address: u64, stream: &dyn Stream) {
        // SAFETY: the caller's promise.
        (self.context).release(|driver| unsafe { driver.cuMemFreeAsync(address, stream.handle()) });
    }

    fn trim(&self) {
        // SAFETY: the pool is live.
        (self.context).release(|driver| unsafe { driver.cuMemPoolTrimTo(self.handle, 0) });
    }
}
