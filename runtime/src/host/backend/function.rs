//! A kernel that a backend has loaded, with its queries and settings.

use core::any::Any;

use warpsmith_abi::SharedArray;

use super::config::Config;
use super::handle::Handle;
use crate::host::error::{Error, Result};

/// The most parameters that a caller can set.
pub const MAX_PARAMETERS: usize = u128::BITS as usize;

/// The result of queueing work. `Ok(Some(_))` holds the checker's finding in that work. Any other fault is returned
/// by a later call.
pub type Queued = Result<Option<Error>>;

/// A loaded kernel.
pub trait Function: Any + Send + Sync {
    /// The driver's function, unless this is the simulator.
    fn handle(&self) -> Option<Handle>;
    fn attributes(&self) -> &FunctionAttributes;
    /// A hash of the module's code, for autotuning's key. The simulator never tunes, so it keeps this default.
    fn digest(&self) -> u64 {
        0
    }
    /// How many blocks fit on one multiprocessor.
    fn occupancy(&self, threads: u32, shared_bytes: usize) -> Result<u32>;
    /// The size of block that keeps the most threads resident.
    fn best_block(&self, shared_bytes: usize) -> Result<u32>;
    fn set_cache_preference(&self, preference: CachePreference) -> Result<()>;
    fn set_bank_width(&self, width: BankWidth) -> Result<()>;
    /// Gives the simulator the names of the kernel's leading slots and of its shared arrays, for reports. The names
    /// are the same at every call.
    fn learn_names(&self, _slots: &[&str], _shared: &[SharedArray]) {}

    /// # Safety
    ///
    /// With these parameters, the kernel must touch only memory that outlives the launch.
    unsafe fn launch(&self, stream: Handle, config: &Config, parameters: &[u8]) -> Queued;
}

/// The resources that a compiled kernel uses, like `cudaFuncAttributes`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionAttributes {
    /// The registers of each thread. This is `None` on the simulator, which does not allocate registers.
    pub registers: Option<u32>,
    /// The bytes of static shared memory in each block.
    pub shared_bytes: usize,
    /// The bytes of local memory for each thread, which include register spills.
    pub local_bytes: usize,
    /// The maximum number of threads in a block, which launch bounds or a high register count can lower. For a
    /// block that its registers do not allow, a `#[kernel]` is loaded again with fewer registers.
    pub max_threads: u32,
}

/// A kernel's preferred split between shared memory and the L1 cache, like `cudaFuncCache`. It is only a hint, and
/// a launch always gets the shared memory that it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CachePreference {
    /// The driver chooses.
    #[default]
    None,
    /// As much shared memory as possible.
    Shared,
    /// As much cache as possible.
    L1,
    /// Half of each.
    Equal,
}

/// The width of a bank of shared memory. Every supported GPU has banks of 4 bytes, and its driver
/// accepts each value and ignores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BankWidth {
    /// The device's default width.
    #[default]
    Default,
    /// 4 bytes.
    FourBytes,
    /// 8 bytes.
    EightBytes,
}
