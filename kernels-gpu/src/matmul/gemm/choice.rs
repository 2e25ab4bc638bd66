//! Picks the kernel for a product, by the device, the types and the alignment.

use warpsmith::{Device, Grid};

use super::factor::OperandArguments;
use super::result::DestinationArguments;
use super::{Epilogue, Factor, ampere, panels};
use crate::matmul::Shape;
use crate::tile_io::Output;

/// The buffers suit the shape, and C is not empty.
#[track_caller]
pub fn launch<'a, T: Factor, O: Output, E: Epilogue>(
    device: &'a Device,
    shape: Shape,
    batches: usize,
    [a, b]: [OperandArguments<'a, T>; 2],
    destination: DestinationArguments<'a, O, E>,
) -> warpsmith::Result<()> {
    let [down, across] = ampere::TILE.count(shape);
    let grid = Grid::linear(batches * down * across * panels::THREADS);
    let grid = grid.shared_bytes(ampere::SHARED_BYTES);
    ampere::gemm_sm80::launch::<T, O, E>(device, grid, shape, a, b, destination)
}
