//! An NVIDIA GPU as a device.

mod context;
mod driver;
mod module;

use core::ffi::CStr;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use cudarc::driver::sys::{CUdevice, CUdevice_attribute};

use super::{Backend, Module, Properties};
use crate::{Error, Result};
use context::Context;
use driver::Driver;
use module::CudaModule;

/// Turing: the oldest architecture that CUDA 13 compiles for.
const OLDEST_CAPABILITY: (u32, u32) = (7, 5);

pub struct Cuda {
    context: Arc<Context>,
    properties: Properties,
}

/// The number of GPUs, which is at least one.
pub fn count() -> Result<usize> {
    let mut count = 0;
    // SAFETY: the pointer is to a local.
    unsafe { Driver::get()?.cuDeviceGetCount(&mut count)? };
    (count > 0)
        .then_some(count as usize)
        .ok_or_else(driver::no_device)
}

impl Cuda {
    pub fn open(index: usize) -> Result<Self> {
        let (driver, count) = (Driver::get()?, count()?);
        if index >= count {
            return Err(Error::NoSuchGpu { index, count });
        }
        let mut device = 0;
        // SAFETY: the pointer is to a local.
        unsafe { driver.cuDeviceGet(&mut device, index as i32)? };
        let properties = properties(driver, device)?;
        if properties.compute_capability < OLDEST_CAPABILITY {
            return Err(Error::OldGpu {
                name: properties.name,
                capability: properties.compute_capability,
            });
        }
        Ok(Self {
            context: Arc::new(Context::new(driver, device)?),
            properties,
        })
    }

    /// Queues a copy and waits for it, so that the driver has let go of the host's memory.
    fn copy(&self, queue: impl FnOnce(&Driver) -> Result<()>) -> Result<()> {
        queue(self.context.bind()?)?;
        self.context.synchronize()
    }
}

fn properties(driver: &Driver, device: CUdevice) -> Result<Properties> {
    use CUdevice_attribute::*;
    let get = |attribute| {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        unsafe { driver.cuDeviceGetAttribute(&mut value, attribute, device) }.map(|()| value as u32)
    };
    let mut name = [0u8; 256];
    // SAFETY: the length is the buffer's.
    unsafe { driver.cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device)? };
    Ok(Properties {
        name: CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        is_simulator: false,
        compute_capability: (
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        max_block: [
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        max_grid: [
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
    })
}

impl Backend for Cuda {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, bytes: usize) -> Result<Option<u64>> {
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        match unsafe { self.context.bind()?.cuMemAlloc_v2(&mut address, bytes) } {
            Err(Error::Driver {
                code: driver::OUT_OF_MEMORY,
                ..
            }) => Ok(None),
            result => result.map(|()| Some(address)),
        }
    }

    fn free(&self, address: u64) {
        // SAFETY: this is the allocation's last use.
        self.context
            .release(|driver| unsafe { driver.cuMemFree_v2(address) });
    }

    fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the range is within an allocation.
        unsafe {
            self.context
                .bind()?
                .cuMemsetD8Async(address, 0, bytes, self.context.stream)
        }
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let (from, stream) = (bytes.as_ptr().cast(), self.context.stream);
        // SAFETY: the range is within an allocation, and `bytes` outlives the copy.
        self.copy(|driver| unsafe {
            driver.cuMemcpyHtoDAsync_v2(address, from, bytes.len(), stream)
        })
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let (to, stream) = (bytes.as_mut_ptr().cast(), self.context.stream);
        // SAFETY: the range is within an allocation, and `bytes` outlives the copy.
        self.copy(|driver| unsafe { driver.cuMemcpyDtoHAsync_v2(to, address, bytes.len(), stream) })
    }

    fn load(&self, kernel: &'static str, ptx: &str) -> Result<Box<dyn Module>> {
        Ok(Box::new(CudaModule::load(&self.context, kernel, ptx)?))
    }

    fn synchronize(&self) -> Result<()> {
        self.context.synchronize()
    }
}
