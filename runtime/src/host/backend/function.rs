//! A kernel that a backend has loaded, with what can be asked of it and set on it.

use core::any::Any;

use warpsmith_abi::SharedArray;

use super::config::Config;
use super::handle::Handle;
use crate::host::error::{Error, Result};

/// The most parameters that a caller can set.
pub const MAX_PARAMETERS: usize = u128::BITS as usize;

/// What queueing work gives: the checker's finding in it, if there is one. Any other fault in the
/// work comes back from a later call.
pub type Queued = Result<Option<Error>>;

/// A loaded kernel.
pub trait Function: Any + Send + Sync {
    /// The driver's function, unless this is the simulator.
    fn handle(&self) -> Option<Handle>;
    fn attributes(&self) -> &FunctionAttributes;
    /// A hash of its module's code. Nothing is tuned on the simulator, which needs none.
    fn digest(&self) -> u64 {
        0
    }
    /// How many blocks fit on one multiprocessor.
    fn occupancy(&self, threads: u32, shared_bytes: usize) -> Result<u32>;
    /// The size of block that keeps the most threads resident.
    fn best_block(&self, shared_bytes: usize) -> Result<u32>;
    fn set_cache_preference(&self, preference: CachePreference) -> Result<()>;
    fn set_bank_width(&self, width: BankWidth) -> Result<()>;
    /// Says what reports should call each of its first slots, and its shared arrays. It never changes.
    fn learn_names(&self, _slots: &[&str], _shared: &[SharedArray]) {}

    /// # Safety
    ///
    /// With these parameters, the kernel must touch only memory that outlives the launch.
    unsafe fn launch(&self, stream: Handle, config: &Config, parameters: &[u8]) -> Queued;
}

/// What a compiled kernel uses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionAttributes {
    /// The registers of a thread. The simulator allocates none, and gives `None`.
    pub registers: Option<u32>,
    /// The static shared memory of a block.
    pub shared_bytes: usize,
    /// The local memory of a thread.
    pub local_bytes: usize,
    /// The most threads of a block, which launch bounds or many registers can lower. For a larger block,
    /// a `#[kernel]` is loaded again with fewer registers.
    pub max_threads: u32,
}

/// How a kernel would like a multiprocessor's memory split between shared memory and the L1 cache.
/// The driver takes it as a hint, and always gives a launch the shared memory that it needs.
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
    /// The device's own.
    #[default]
    Default,
    /// 4 bytes.
    FourBytes,
    /// 8 bytes.
    EightBytes,
}
