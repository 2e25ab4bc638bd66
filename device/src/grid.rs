//! The grid: all the blocks of a launch.

use crate::{block, hardware};

/// The blocks of the launch along x, y and z: CUDA's `gridDim`.
#[inline]
pub fn shape() -> [u32; 3] {
    hardware::grid_shape()
}

/// The number of blocks in the launch.
#[inline]
pub fn blocks() -> usize {
    let [x, y, z] = shape();
    // A grid is under 2^16 blocks high and deep, so that product fits 32 bits.
    x as usize * (y * z) as usize
}

/// The number of threads in the launch.
#[inline]
pub fn threads() -> usize {
    blocks() * block::threads()
}
