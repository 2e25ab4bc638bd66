//! The cluster: a few blocks that run together and can reach each other's shared memory, through
//! [`Shared::in_block`](crate::Cells::in_block). The kernel must have the option `cluster`.

use crate::generator::needs;
use crate::hardware;

/// This block's number within its cluster: CUDA's `cluster.block_rank()`.
#[doc(alias = "block_rank")]
#[inline(always)]
pub fn rank() -> usize {
    needs!(ClusterRank);
    hardware::cluster_rank()
}

/// The number of blocks in a cluster: CUDA's `cluster.num_blocks()`.
#[doc(alias = "num_blocks")]
#[inline(always)]
pub fn blocks() -> usize {
    needs!(ClusterBlocks);
    hardware::cluster_blocks()
}

/// Waits for every thread of the cluster, and makes their writes visible. All must reach the same call.
#[inline(always)]
pub fn sync() {
    needs!(ClusterSync);
    hardware::cluster_barrier();
}
