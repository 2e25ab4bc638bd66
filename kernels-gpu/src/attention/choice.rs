//! Picks the kernel for an attention, by the device, the dimension and the alignment.

use warpsmith::{Buffer, Device, Grid};

use super::problem::Problem;
use super::{Element, Shape, ampere, hopper};
use crate::tile_io::can_map;

/// The dimensions of a head that there are kernels for.
pub const DIMENSIONS: [usize; 2] = [64, 128];

/// Launches the best kernel. The caller has checked that the buffers match the shape, that its dimension is one of
/// [`DIMENSIONS`], and that the output is not empty.
pub fn launch<T: Element>(
    device: &Device,
    problem: Problem,
    [q, k, v]: [&Buffer<T>; 3],
    output: &mut Buffer<T>,
) -> warpsmith::Result<()> {
    let Shape {
        batches,
        heads,
        key_heads,
        queries,
        keys,
        dimension,
    } = problem.shape;
    let of_queries = [dimension, queries, batches * heads];
    let of_keys = [dimension, keys, batches * key_heads];
    let tensors = [(q, of_queries), (k, of_keys), (v, of_keys)];
    let is_mappable = |(buffer, shape): (&Buffer<T>, [usize; 3])| {
        can_map(device, buffer, [shape, [1, shape[0], shape[0] * shape[1]]])
    };
    if tensors.into_iter().all(is_mappable) && is_mappable((output, of_queries)) {
        let tiles = batches * heads * queries.div_ceil(hopper::ROWS);
        return match dimension {
            64 => on_hopper::<T, 64, 4>(device, problem, tiles, tensors, (output, of_queries)),
            _ => on_hopper::<T, 128, 8>(device, problem, tiles, tensors, (output, of_queries)),
        };
    }
    let blocks = batches * heads * queries.div_ceil(ampere::QUERIES);
    let grid = Grid::linear(blocks * ampere::THREADS).shared_bytes(ampere::shared_bytes(dimension));
    match dimension {
        64 => ampere::attend_sm80::launch::<T, 4>(device, grid, problem, q, k, v, output),
        _ => ampere::attend_sm80::launch::<T, 8>(device, grid, problem, q, k, v, output),
    }
}

fn on_hopper<T: Element, const D: usize, const N: usize>(
    device: &Device,
    problem: Problem,
    tiles: usize,
    [q, k, v]: [(&Buffer<T>, [usize; 3]); 3],
    output: (&mut Buffer<T>, [usize; 3]),
) -> warpsmith::Result<()> {
    let threads = tiles * hopper::Groups::<T, D>::THREADS;
    // A persistent block can load its next tile while it finishes the last one. But with a causal mask the tiles
    // differ in cost, and the GPU's scheduler balances them better than a grid-stride loop does.
    let grid = match problem.visible(0) == problem.shape.keys {
        true => Grid::strided(threads),
        false => Grid::linear(threads),
    };
    let grid = grid.shared_bytes(hopper::Groups::<T, D>::SHARED_BYTES);
    hopper::attend_sm90::launch::<T, D, N>(device, grid, problem, q, k, v, output)
}
