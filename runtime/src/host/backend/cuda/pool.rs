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
use crate::host::environment::switch;
use crate::host::error::Result;
use crate::host::lock::lock;

pub struct CudaPool {
    context: Arc<Context>,
    handle: Handle,
}

/// Whether to use a pool. `WARPSMITH_POOL` decides if it is set, and otherwise the pool is on if there is only one
/// GPU.
///
/// Enabling peer access, as NCCL does, does not apply to pooled memory. `cuMemPoolSetAccess` would grant that
/// access, but with some drivers it makes `cuMemcpyPeerAsync` lose data silently:
/// <https://github.com/JuliaGPU/CUDA.jl/pull/3112>.
fn is_wanted() -> Result<bool> {
    match switch("WARPSMITH_POOL")? {
        Some(is_on) => Ok(is_on),
        None => Ok(super::count()? == 1),
    }
}

impl CudaPool {
    /// Our pool on a GPU, or `None` if the GPU has no pools or the pool [is turned off](is_wanted).
    ///
    /// It is not the GPU's default pool, whose settings belong to the whole program. All devices on the GPU share
    /// it, so that none hoards memory that another needs. It is never destroyed.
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
            // At each wait, the driver releases the pool's memory above this threshold to the system. With a lower
            // threshold, a loop over large buffers would allocate from the system in every iteration.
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

    /// The bytes that the pool holds and that no buffer uses.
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
