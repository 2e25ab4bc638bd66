//! This thread's position and index, within its block and within the launch.

use crate::generator::flattened;
use crate::{block, generator, hardware};

/// This thread's place in its block, as x, y and z: CUDA's `threadIdx`.
#[doc(alias = "threadIdx")]
#[inline]
pub fn position() -> [u32; 3] {
    hardware::thread_position()
}

/// This thread's number within its block, from 0 to [`block::threads`], with x counting fastest.
#[inline]
pub fn index_in_block() -> usize {
    let ([x, y, z], [width, height, _]) = (position(), block::shape());
    let index = (flattened(z) * height + flattened(y)) * width + x;
    generator::numbers_lanes(index);
    index as usize
}

/// This thread's number within the launch: CUDA's `blockIdx.x * blockDim.x + threadIdx.x`, but over all three axes. It
/// is below [`grid::threads`](crate::grid::threads).
#[doc(alias = "global_thread_id")]
#[inline]
pub fn index() -> usize {
    let index = block::index() * block::threads() + index_in_block();
    generator::numbers_threads(index);
    index
}

/// This thread's place among all threads of the launch, as x, y and z.
#[inline]
pub fn position_in_grid() -> [usize; 3] {
    let (block, shape, thread) = (block::position(), block::shape(), position());
    core::array::from_fn(|k| block[k] as usize * shape[k] as usize + thread[k] as usize)
}
