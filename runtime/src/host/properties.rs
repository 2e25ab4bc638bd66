//! What a device is and allows.

use core::ops::RangeInclusive;
use std::prelude::rust_2024::*;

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
    /// The bytes of global memory.
    pub memory: u64,
    /// The most threads of a block along x, y and z.
    pub max_block: [u32; 3],
    /// The most blocks of a grid along x, y and z.
    pub max_grid: [u32; 3],
    /// The most threads of a block in all.
    pub max_threads_per_block: u32,
    /// The bytes of shared memory that a block gets without opting in.
    pub shared_per_block: usize,
    /// The most bytes of shared memory for a block. A launch opts in by itself.
    pub shared_per_block_opt_in: usize,
    /// The number of multiprocessors.
    pub multiprocessors: u32,
    /// The most threads that are resident on one of them.
    pub threads_per_multiprocessor: u32,
    /// The most blocks that are resident on one of them.
    pub blocks_per_multiprocessor: u32,
    /// The bytes of shared memory on one of them.
    pub shared_per_multiprocessor: usize,
    /// Whether a launch can be cooperative.
    pub cooperative_launch: bool,
    /// The most blocks of a cluster, or 0 if the device has no clusters.
    pub max_cluster_blocks: u32,
    /// The priorities of streams, from the most urgent to the least.
    pub priorities: RangeInclusive<i32>,
}
