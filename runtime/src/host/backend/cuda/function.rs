//! A kernel that the driver has compiled, and launches of it.

use core::ffi::{c_int, c_void};
use core::ptr::{null, null_mut, without_provenance_mut};
use core::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use super::abi::{
    FunctionAttribute, LaunchAttribute, LaunchAttributeId as Id, LaunchConfig, LaunchValue,
    ProgrammaticEvent,
};
use super::driver::{Driver, get};
use super::module::CudaModule;
use crate::host::backend::{Config, Function, Handle, Queued};
use crate::{
    BankWidth, CachePreference, ClusterPolicy, FunctionAttributes, MemoryDomain, Result, Trigger,
};

pub struct CudaFunction {
    module: Arc<CudaModule>,
    handle: Handle,
    attributes: FunctionAttributes,
    /// Whether it may have more shared memory than the default.
    opted_in: AtomicBool,
}

impl CudaFunction {
    pub fn new(module: Arc<CudaModule>, handle: Handle) -> Result<Self> {
        let driver = module.context.bind()?;
        // SAFETY: the function is loaded.
        let number =
            |attribute| get(|value| unsafe { driver.cuFuncGetAttribute(value, attribute, handle) });
        let attributes = FunctionAttributes {
            registers: Some(number(FunctionAttribute::Registers)? as u32),
            shared_bytes: number(FunctionAttribute::SharedBytes)? as usize,
            local_bytes: number(FunctionAttribute::LocalBytes)? as usize,
            max_threads: number(FunctionAttribute::MaxThreadsPerBlock)? as u32,
        };
        Ok(Self {
            module,
            handle,
            attributes,
            opted_in: AtomicBool::new(false),
        })
    }

    /// The driver, once the function may have this much dynamic shared memory.
    ///
    /// The limit belongs to the function and not to a launch, so it is raised once, as far as it goes.
    #[inline]
    fn bind(&self, shared_bytes: usize) -> Result<&'static Driver> {
        let driver = self.module.context.bind()?;
        let [usual, most] = (self.module.shared_limits)
            .map(|limit| limit.saturating_sub(self.attributes.shared_bytes));
        if shared_bytes > usual && !self.opted_in.load(Ordering::Acquire) {
            let attribute = FunctionAttribute::MaxDynamicSharedBytes;
            // SAFETY: the function is loaded.
            unsafe { driver.cuFuncSetAttribute(self.handle, attribute, most as c_int)? };
            self.opted_in.store(true, Ordering::Release);
        }
        Ok(driver)
    }

    /// # Safety
    ///
    /// As for [`Function::launch`], with the parameters that `extra` points to.
    unsafe fn launch_with_attributes(
        &self,
        driver: &Driver,
        stream: Handle,
        config: &Config,
        extra: *mut *mut c_void,
    ) -> Result<()> {
        let blank = LaunchAttribute {
            id: Id::Ignore,
            value: LaunchValue { padding: [0; 64] },
        };
        let (mut attributes, mut count) = ([blank; 6], 0);
        let mut add = |id, fill: &dyn Fn(&mut LaunchValue)| {
            attributes[count].id = id;
            fill(&mut attributes[count].value);
            count += 1;
        };
        for (id, number) in numbers(config)
            .into_iter()
            .filter(|&(_, number)| number != 0)
        {
            add(id, &|value| value.number = number);
        }
        if let Some(extents) = config.cluster {
            add(Id::ClusterDimension, &|value| value.extents = extents);
        }
        if let Some((event, trigger)) = config.completion {
            let trigger_at_block_start = (trigger == Trigger::BlockStart).into();
            add(Id::ProgrammaticEvent, &|value| {
                value.event = ProgrammaticEvent {
                    event,
                    flags: 0,
                    trigger_at_block_start,
                }
            });
        }
        let config = LaunchConfig {
            grid: config.shape.grid,
            block: config.shape.block,
            shared_bytes: config.shared_bytes as u32,
            stream,
            attributes: attributes.as_ptr(),
            attribute_count: count as u32,
        };
        // SAFETY: the driver copies all of it before it returns; the caller vouches for the parameters.
        unsafe { driver.cuLaunchKernelEx(&config, self.handle, null_mut(), extra) }
    }
}

/// The attributes that are one number, which is zero by default.
#[inline]
fn numbers(config: &Config) -> [(Id, c_int); 4] {
    let policy = match config.cluster_policy {
        ClusterPolicy::Default => 0,
        ClusterPolicy::Spread => 1,
        ClusterPolicy::LoadBalancing => 2,
    };
    [
        (Id::Cooperative, config.cooperative.into()),
        (Id::ClusterSchedulingPolicy, policy),
        (
            Id::ProgrammaticStreamSerialization,
            config.programmatic.into(),
        ),
        (
            Id::MemorySyncDomain,
            (config.domain == MemoryDomain::Remote).into(),
        ),
    ]
}

impl Function for CudaFunction {
    fn handle(&self) -> Option<Handle> {
        Some(self.handle)
    }

    fn attributes(&self) -> &FunctionAttributes {
        &self.attributes
    }

    fn occupancy(&self, threads: u32, shared_bytes: usize) -> Result<u32> {
        let driver = self.bind(shared_bytes)?;
        // SAFETY: the function is loaded.
        let blocks = get(|blocks| unsafe {
            driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                blocks,
                self.handle,
                threads as c_int,
                shared_bytes,
            )
        })?;
        Ok(blocks as u32)
    }

    fn best_block(&self, shared_bytes: usize) -> Result<u32> {
        let (driver, mut blocks, mut threads) = (self.bind(shared_bytes)?, 0, 0);
        // SAFETY: the pointers are to locals. Null and 0 mean no callback and no limit of ours.
        unsafe {
            driver.cuOccupancyMaxPotentialBlockSize(
                &mut blocks,
                &mut threads,
                self.handle,
                null(),
                shared_bytes,
                0,
            )?
        };
        Ok(threads as u32)
    }

    fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        let config = match preference {
            CachePreference::None => 0,
            CachePreference::Shared => 1,
            CachePreference::L1 => 2,
            CachePreference::Equal => 3,
        };
        // SAFETY: the function is loaded.
        unsafe { self.bind(0)?.cuFuncSetCacheConfig(self.handle, config) }
    }

    fn set_bank_width(&self, width: BankWidth) -> Result<()> {
        let config = match width {
            BankWidth::Default => 0,
            BankWidth::FourBytes => 1,
            BankWidth::EightBytes => 2,
        };
        // SAFETY: the function is loaded.
        unsafe { self.bind(0)?.cuFuncSetSharedMemConfig(self.handle, config) }
    }

    unsafe fn launch(&self, stream: Handle, config: &Config, parameters: &[u8]) -> Queued {
        const BUFFER: *mut c_void = without_provenance_mut(1);
        const BUFFER_SIZE: *mut c_void = without_provenance_mut(2);
        const END: *mut c_void = null_mut();
        let (start, mut size) = (parameters.as_ptr().cast_mut(), parameters.len());
        let mut extra = [
            BUFFER,
            start.cast(),
            BUFFER_SIZE,
            (&raw mut size).cast(),
            END,
        ];
        let extra = if parameters.is_empty() {
            null_mut()
        } else {
            extra.as_mut_ptr()
        };
        let driver = self.bind(config.shared_bytes)?;
        let is_plain = config.cluster.is_none()
            && config.completion.is_none()
            && numbers(config).iter().all(|&(_, number)| number == 0);
        let ([gx, gy, gz], [bx, by, bz]) = (config.shape.grid, config.shape.block);
        let shared = config.shared_bytes as u32;
        // SAFETY: the driver copies the parameters before it returns; the caller vouches for them.
        unsafe {
            match is_plain {
                true => driver.cuLaunchKernel(
                    self.handle,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared,
                    stream,
                    null_mut(),
                    extra,
                )?,
                false => self.launch_with_attributes(driver, stream, config, extra)?,
            }
        }
        Ok(None)
    }
}
