//! Queries the driver for a GPU's name and limits.

use core::ffi::{CStr, c_int};

use warpsmith_abi::Target;

use super::abi::DeviceAttribute;
use super::driver::{Driver, get};
use crate::host::error::{Error, Result};
use crate::host::properties::Properties;

/// Turing: the oldest architecture that CUDA 13 compiles for.
const OLDEST_CAPABILITY: (u32, u32) =
    (Target::LOWEST.version() / 10, Target::LOWEST.version() % 10);
/// The largest cluster that every GPU with clusters allows.
const PORTABLE_CLUSTER: u32 = 8;

/// The GPU's properties, except for the stream priorities, whose query needs a context.
pub fn properties(driver: &Driver, device: c_int) -> Result<Properties> {
    use DeviceAttribute::*;
    let number = |attribute| {
        // SAFETY: the device is one that the driver gave.
        get(|value| unsafe { driver.cuDeviceGetAttribute(value, attribute, device) })
            .map(|value| value as u32)
    };
    let mut name = [0u8; 256];
    // SAFETY: the length is the buffer's.
    unsafe { driver.cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, device)? };
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    let name = name.to_string_lossy().into_owned();
    let capability = (number(CapabilityMajor)?, number(CapabilityMinor)?);
    if capability < OLDEST_CAPABILITY {
        return Err(Error::OldGpu { name, capability });
    }
    Ok(Properties {
        name,
        is_simulator: false,
        compute_capability: capability,
        // SAFETY: the device is one that the driver gave.
        memory: get(|bytes| unsafe { driver.cuDeviceTotalMem_v2(bytes, device) })? as u64,
        max_block: [number(MaxBlockX)?, number(MaxBlockY)?, number(MaxBlockZ)?],
        max_grid: [number(MaxGridX)?, number(MaxGridY)?, number(MaxGridZ)?],
        max_threads_per_block: number(MaxThreadsPerBlock)?,
        shared_per_block: number(SharedPerBlock)? as usize,
        shared_per_block_opt_in: number(SharedPerBlockOptIn)? as usize,
        multiprocessors: number(Multiprocessors)?,
        threads_per_multiprocessor: number(ThreadsPerMultiprocessor)?,
        blocks_per_multiprocessor: number(BlocksPerMultiprocessor)?,
        shared_per_multiprocessor: number(SharedPerMultiprocessor)? as usize,
        cooperative_launch: number(CooperativeLaunch)? != 0,
        max_cluster_blocks: if number(ClusterLaunch)? != 0 {
            PORTABLE_CLUSTER
        } else {
            0
        },
        priorities: 0..=0,
    })
}
