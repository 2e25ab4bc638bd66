//! A device's name and limits.

use core::ops::RangeInclusive;
use std::prelude::rust_2024::*;

/// A device's name and limits, like `cudaDeviceProp`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The product's name.
    pub name: String,
    /// Whether this is the simulator, and not a GPU.
    pub is_simulator: bool,
    /// The compute capability, such as `(9, 0)`.
    pub compute_capability: (u32, u32),
    /// The bytes of global memory.
    #[doc(alias = "totalGlobalMem")]
    pub memory: u64,
    /// The maximum threads of a block along x, y and z.
    pub max_block: [u32; 3],
    /// The maximum blocks of a grid along x, y and z.
    pub max_grid: [u32; 3],
    /// The maximum total number of threads in a block.
    pub max_threads_per_block: u32,
    /// The bytes of shared memory that a block gets without opting in.
    pub shared_per_block: usize,
    /// The maximum bytes of shared memory for a block, with the opt-in that a launch makes automatically.
    pub shared_per_block_opt_in: usize,
    /// The number of streaming multiprocessors (SMs).
    #[doc(alias = "multiProcessorCount")]
    pub multiprocessors: u32,
    /// The maximum number of resident threads on one multiprocessor.
    pub threads_per_multiprocessor: u32,
    /// The maximum number of resident blocks on one multiprocessor.
    pub blocks_per_multiprocessor: u32,
    /// The bytes of shared memory on one multiprocessor.
    pub shared_per_multiprocessor: usize,
    /// Whether a launch can be cooperative.
    pub cooperative_launch: bool,
    /// The maximum number of blocks in a cluster, or 0 if the device has no clusters.
    pub max_cluster_blocks: u32,
    /// The priorities of streams, from the most urgent to the least.
    #[doc(alias = "cudaDeviceGetStreamPriorityRange")]
    pub priorities: RangeInclusive<i32>,
}
