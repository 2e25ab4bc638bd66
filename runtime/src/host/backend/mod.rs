//! The little that the GPU and the simulator must each provide. Everything is checked above this.

pub mod cuda;
#[cfg(feature = "sim")]
mod sim;

use std::prelude::rust_2024::*;

use super::error::Result;

/// A device's name and limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The product's name.
    pub name: String,
    /// Whether this is the simulator, and not a GPU.
    pub is_simulator: bool,
    /// The compute capability, such as `(9, 0)`.
    pub compute_capability: (u32, u32),
    /// The most threads of a block along x, y and z.
    pub max_block: [u32; 3],
    /// The most blocks of a grid along x, y and z.
    pub max_grid: [u32; 3],
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

/// Memory and one queue. Operations take effect in the order of the calls. No size is zero, and
/// every range lies within a live allocation.
pub trait Backend: Send + Sync {
    fn properties(&self) -> &Properties;
    /// The address of new memory, or `None` if there is no room.
    fn allocate(&self, bytes: usize) -> Result<Option<u64>>;
    /// Frees memory once the queue is done with it.
    fn free(&self, address: u64);
    fn zero(&self, address: u64, bytes: usize) -> Result<()>;
    /// Has finished with `bytes` when it returns.
    fn write(&self, address: u64, bytes: &[u8]) -> Result<()>;
    /// Waits for the queue.
    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()>;
    /// `kernel` is for errors.
    fn load(&self, kernel: &'static str, ptx: &str) -> Result<Box<dyn Module>>;
    fn synchronize(&self) -> Result<()>;
}

/// Loaded PTX, with its own copy of the statics in it.
pub trait Module: Send + Sync {
    /// A function keeps its module loaded.
    fn function(&self, entry: &str) -> Result<Box<dyn Function>>;
}

/// A loaded kernel.
pub trait Function: Send + Sync {
    /// The most threads of a block, which many registers can lower.
    fn max_threads(&self) -> u32;

    /// Queues the kernel. A fault in it comes back from a later call.
    ///
    /// # Safety
    ///
    /// With these parameters, the kernel must touch only live allocations.
    unsafe fn launch(&self, shape: Shape, parameters: &[u8]) -> Result<()>;
}

pub fn simulator() -> Result<Box<dyn Backend>> {
    #[cfg(feature = "sim")]
    return Ok(Box::new(sim::Simulator::new()));
    #[cfg(not(feature = "sim"))]
    Err(super::error::Error::NoSimulator)
}
