//! The block: the threads that share memory and barriers.

use crate::{grid, hardware};

/// The most threads that a block can have, on every GPU.
pub const MAX_THREADS: usize = 1024;

/// This block's place in the grid, as x, y and z: CUDA's `blockIdx`.
#[inline]
pub fn position() -> [u32; 3] {
    hardware::block_position()
}

/// The threads of a block along x, y and z: CUDA's `blockDim`.
#[inline]
pub fn shape() -> [u32; 3] {
    hardware::block_shape()
}

/// The number of threads in a block.
#[inline]
pub fn threads() -> usize {
    let [x, y, z] = shape();
    (x * y * z) as usize
}

/// This block's number within the launch, from 0 to [`grid::blocks`], with x counting fastest.
#[inline]
pub fn index() -> usize {
    let ([x, y, z], [width, height, _]) = (position(), grid::shape());
    // A grid is under 2^16 blocks high and deep, so the row fits 32 bits.
    (z * height + y) as usize * width as usize + x as usize
}

/// Waits for every thread of the block, and makes their writes visible: CUDA's `__syncthreads`.
///
/// All threads that have not returned must reach the same call.
#[inline(always)]
pub fn sync() {
    hardware::barrier();
}
