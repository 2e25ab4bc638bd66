//! Which tensors the kernels for sm_90a can take, and how their blocks share out the tiles.

#[cfg(not(target_os = "cuda"))]
use warpsmith::{Buffer, Device, Plain};
use warpsmith::{block, grid};

/// The tiles that this block's cluster makes, out of `count`, in a grid of one axis. There must be under 2^31, so that
/// the producer's few registers hold the counters.
#[inline(always)]
pub fn share(count: usize, cluster: usize) -> impl Iterator<Item = usize> + Clone {
    let [first, step] =
        [block::position()[0], grid::shape()[0]].map(|blocks| blocks / cluster as u32);
    let all = core::iter::successors(Some(first), move |index| Some(index.wrapping_add(step)));
    all.take_while(move |&index| index < count as u32)
        .map(|index| index as usize)
}

/// Whether the device has those kernels, and a tensor with this shape and these strides can have a tensor map.
#[cfg(not(target_os = "cuda"))]
pub fn can_map<T: Plain>(device: &Device, buffer: &Buffer<T>, axes: [[usize; 3]; 2]) -> bool {
    device.properties().compute_capability == (9, 0) && device.can_map(buffer, axes)
}
