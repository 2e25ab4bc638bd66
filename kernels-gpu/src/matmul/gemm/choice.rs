//! Picks the kernel for a product, by the device, the types and the alignment.

use half::{bf16, f16};
use warpsmith::{Device, F8E4M3, F8E5M2, Grid, Result};

use super::factor::OperandArguments;
use super::hopper::{MappedArguments, MappedDestinationArguments};
use super::result::DestinationArguments;
use super::{Epilogue, Factor, ampere, hopper, panels};
use crate::matmul::Shape;
use crate::tile_io::{Output, can_map};

/// Launches the best kernel. The caller has checked that the buffers match the shape, and that C is not empty.
#[track_caller]
pub fn launch<'a, T: Factor, O: Output, E: Epilogue>(
    device: &'a Device,
    shape: Shape,
    batches: usize,
    [a, b]: [OperandArguments<'a, T>; 2],
    to: DestinationArguments<'a, O, E>,
) -> Result<()> {
    let Shape { m, n, k } = shape;
    let by_depth = [!a.is_transposed, b.is_transposed];
    let stored = |across, is_by_depth| {
        if is_by_depth {
            [k, across]
        } else {
            [across, k]
        }
    };
    let of_a = axes(stored(m, by_depth[0]), batches, a.batch_stride);
    let of_b = axes(stored(n, by_depth[1]), batches, b.batch_stride);
    let of_c = axes([n, m], batches, to.update.batch_stride);
    let tiles = batches * hopper::TILE.tiles(shape);
    if can_map(device, a.elements, of_a)
        && can_map(device, b.elements, of_b)
        && can_map(device, to.c, of_c)
        && (size_of::<T>() == 2 || by_depth == [true; 2])
        && i32::try_from(tiles).is_ok()
    {
        let factors = [
            (a.elements, of_a, by_depth[0]),
            (b.elements, of_b, by_depth[1]),
        ];
        let to = MappedDestinationArguments::<O, E> {
            c: (to.c, of_c),
            update: to.update,
        };
        return T::launch(device, tiles, factors, to);
    }
    let grid = Grid::linear(batches * ampere::TILE.tiles(shape) * panels::THREADS);
    let grid = grid.shared_bytes(ampere::SHARED_BYTES);
    ampere::gemm_sm80::launch::<T, O, E>(device, grid, shape, a, b, to)
}

/// The shape and the strides of a tensor.
type Axes = [[usize; 3]; 2];

/// The axes of a batch of matrices. A matrix that all the products share counts as a batch of one.
fn axes([width, height]: [usize; 2], batches: usize, stride: usize) -> Axes {
    match batches == 1 || stride == 0 {
        true => [[width, height, 1], [1, width, width * height]],
        false => [[width, height, batches], [1, width, stride]],
    }
}

/// A factor's buffer and axes, and whether the product's depth is the first of those.
type Stored<'a, T> = (&'a warpsmith::Buffer<T>, Axes, bool);

/// The kernel for sm_90a that multiplies a type.
pub trait OnHopper: Sized {
    #[doc(hidden)]
    fn launch<'a, O: Output, E: Epilogue>(
        device: &'a Device,
        tiles: usize,
        factors: [Stored<'a, Self>; 2],
        to: MappedDestinationArguments<'a, O, E>,
    ) -> Result<()>;
}

macro_rules! on_hopper {
    ($($type:ty => $kernel:ident, $depth:literal;)*) => {$(
        impl OnHopper for $type {
            #[track_caller]
            fn launch<'a, O: Output, E: Epilogue>(
                device: &'a Device,
                tiles: usize,
                factors: [Stored<'a, Self>; 2],
                to: MappedDestinationArguments<'a, O, E>,
            ) -> Result<()> {
                type Groups = hopper::Groups<$type, $depth>;
                let grid = Grid::strided(tiles * hopper::BLOCKS * Groups::THREADS).shared_bytes(Groups::SHARED_BYTES);
                let [a, b] = factors.map(|(buffer, axes, is_by_depth)| MappedArguments { map: (buffer, axes), is_by_depth });
                hopper::$kernel::launch::<Self, O, E>(device, grid, a, b, to)
            }
        }
    )*};
}

on_hopper! {
    f16 => gemm_sm90, 64;
    bf16 => gemm_sm90, 64;
    F8E4M3 => gemm_fp8_sm90, 128;
    F8E5M2 => gemm_fp8_sm90, 128;
}
