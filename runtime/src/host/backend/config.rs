//! A launch as a backend takes it: its shape and its attributes.

use super::handle::Handle;

/// A launch that has been validated.
#[derive(Clone, Copy)]
pub struct Config {
    pub shape: Shape,
    pub shared_bytes: usize,
    pub cooperative: bool,
    pub cluster: Option<[u32; 3]>,
    pub cluster_policy: ClusterPolicy,
    pub programmatic: bool,
    pub completion: Option<(Handle, Trigger)>,
    pub domain: MemoryDomain,
}

/// The blocks and threads of a launch: its `gridDim` and `blockDim`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// The blocks along x, y and z.
    pub grid: [u32; 3],
    /// The threads of a block along x, y and z.
    pub block: [u32; 3],
}

impl Shape {
    /// The number of blocks.
    pub fn blocks(&self) -> u64 {
        volume(self.grid)
    }

    /// The number of threads in a block.
    pub fn threads_per_block(&self) -> u64 {
        volume(self.block)
    }

    /// The total number of threads. It saturates at `u64::MAX`, which is far more than can be launched.
    pub fn threads(&self) -> u64 {
        self.blocks().saturating_mul(self.threads_per_block())
    }
}

pub fn volume(extents: [u32; 3]) -> u64 {
    extents
        .into_iter()
        .map(u64::from)
        .fold(1, u64::saturating_mul)
}

/// How the blocks of a cluster are placed on multiprocessors. It is a hint, and changes no result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClusterPolicy {
    /// The driver chooses.
    #[default]
    Default,
    /// Spread the blocks over the multiprocessors.
    Spread,
    /// Let the hardware balance the load.
    LoadBalancing,
}

/// When a launch's [programmatic event](crate::Grid::programmatic_event) fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Once every block has run `griddepcontrol.launch_dependents`, or ended.
    Signal,
    /// Once every block has started.
    BlockStart,
}

/// A memory synchronization domain, which decides whose writes a kernel's fences wait for. Between domains, only a
/// system-wide fence orders memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemoryDomain {
    /// The domain of ordinary kernels.
    #[default]
    Default,
    /// The domain for kernels that write to other devices, so that their slow writes do not delay the fences of
    /// ordinary kernels.
    Remote,
}
