//! A kernel that the driver has compiled, and launches of it.

use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicBool, Ordering};
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_ptx::Parameter;

use super::abi::{FunctionAttribute, LaunchConfig};
use super::driver::{Driver, get};
use super::launch_attributes::LaunchAttributes;
use super::module::CudaModule;
use crate::host::backend::Module;
use crate::host::backend::config::{Config, Shape};
use crate::host::backend::function::{
    BankWidth, CachePreference, Function, FunctionAttributes, MAX_PARAMETERS, Queued,
};
use crate::host::backend::handle::Handle;
use crate::host::error::Result;

/// The caller's parameters, and the two hidden ones through which a kernel reports a panic.
const MOST_PARAMETERS: usize = MAX_PARAMETERS + 2;

/// Room for a pointer to each parameter.
pub type Pointers = MaybeUninit<[*mut c_void; MOST_PARAMETERS]>;

pub struct CudaFunction {
    module: Arc<CudaModule>,
    pub handle: Handle,
    /// Where each parameter starts in the bytes of a launch.
    offsets: Vec<usize>,
    attributes: FunctionAttributes,
    /// Whether the function has opted in to more shared memory than the default limit.
    opted_in: AtomicBool,
}

impl CudaFunction {
    pub fn new(module: Arc<CudaModule>, handle: Handle, parameters: &[Parameter]) -> Result<Self> {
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
            offsets: parameters
                .iter()
                .map(|parameter| parameter.offset)
                .collect(),
            attributes,
            opted_in: AtomicBool::new(false),
        })
    }

    /// Returns the driver, after opting in to more shared memory if a launch with `shared_bytes` needs that.
    ///
    /// The limit belongs to the function and not to a launch, so it is raised once, to the device's maximum.
    #[inline]
    pub fn bind(&self, shared_bytes: usize) -> Result<&'static Driver> {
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

    /// Builds the driver's `kernelParams`: a pointer into `bytes` for each parameter. With this form the driver
    /// lays out the parameters itself, which matters because the offset of a parameter aligned to more than 16
    /// bytes depends on the GPU.
    #[inline]
    pub fn point_into(&self, bytes: &[u8], pointers: &mut Pointers) -> *mut *mut c_void {
        assert!(self.offsets.len() <= MOST_PARAMETERS);
        let list = pointers.as_mut_ptr().cast::<*mut c_void>();
        for (index, &offset) in self.offsets.iter().enumerate() {
            // SAFETY: the assertion above shows that the list has room for every parameter.
            unsafe {
                list.add(index)
                    .write(bytes[offset..].as_ptr().cast_mut().cast())
            };
        }
        if self.offsets.is_empty() {
            null_mut()
        } else {
            list
        }
    }
}

/// Implemented for the `Arc`, because each function holds a reference to its module.
impl Module for Arc<CudaModule> {
    fn global(&self, name: &str) -> Result<(u64, usize)> {
        self.variable(name)
    }

    fn function(
        &self,
        entry: &str,
        _: &str,
        parameters: &[Parameter],
    ) -> Result<Arc<dyn Function>> {
        Ok(Arc::new(CudaFunction::new(
            self.clone(),
            self.find(entry)?,
            parameters,
        )?))
    }
}

impl Function for CudaFunction {
    fn handle(&self) -> Option<Handle> {
        Some(self.handle)
    }

    fn digest(&self) -> u64 {
        self.module.digest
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
        let (driver, mut pointers) = (self.bind(config.shared_bytes)?, Pointers::uninit());
        let pointers = self.point_into(parameters, &mut pointers);
        let (Shape { grid, block }, shared_bytes) = (config.shape, config.shared_bytes as u32);
        if LaunchAttributes::are_needed(config) {
            let attributes = LaunchAttributes::of(config);
            let config = LaunchConfig {
                grid,
                block,
                shared_bytes,
                stream,
                attributes: attributes.as_slice().as_ptr(),
                attribute_count: attributes.as_slice().len() as u32,
            };
            // SAFETY: the driver copies the configuration and the parameters before it returns, and the caller
            // vouches for the parameters.
            unsafe { driver.cuLaunchKernelEx(&config, self.handle, pointers, null_mut())? };
        } else {
            let ([gx, gy, gz], [bx, by, bz]) = (grid, block);
            // SAFETY: the driver copies the parameters before it returns, and the caller vouches for them.
            unsafe {
                driver.cuLaunchKernel(
                    self.handle,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared_bytes,
                    stream,
                    pointers,
                    null_mut(),
                )?
            };
        }
        Ok(None)
    }
}
