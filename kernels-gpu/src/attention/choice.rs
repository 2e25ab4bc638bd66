//! Picks the kernel for an attention, by the device, the dimension and the alignment.

use warpsmith::{Buffer, Device, Grid};

use super::problem::Problem;
use super::{Element, Shape, ampere};

/// The dimensions of a head that there are kernels for.
pub const DIMENSIONS: [usize; 2] = [64, 128];

/// The buffers suit the shape, its dimension is one of [`DIMENSIONS`], and the output is not empty.
pub fn launch<T: Element>(
    device: &Device,
    problem: Problem,
    [q, k, v]: [&Buffer<T>; 3],
    output: &mut Buffer<T>,
) -> warpsmith::Result<()> {
    let Shape {
        batches,
        heads,
        queries,
        dimension,
        ..
    } = problem.shape;
    let blocks = batches * heads * queries.div_ceil(ampere::QUERIES);
    let grid = Grid::linear(blocks * ampere::THREADS).shared_bytes(ampere::shared_bytes(dimension));
    match dimension {
        64 => ampere::attend_sm80::launch::<T, 4>(device, grid, problem, q, k, v, output),
        _ => ampere::attend_sm80::launch::<T, 8>(device, grid, problem, q, k, v, output),
    }
}
