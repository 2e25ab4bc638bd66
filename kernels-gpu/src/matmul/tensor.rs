//! `f16` and `bf16` on the tensor cores, with sums in `f32`.

use half::{bf16, f16};
use warpsmith::mma::{Accumulator, Half, Left, Right, SIDE};
use warpsmith::prelude::*;

use super::TileShape;
use super::staging::{ASYNC_STAGES, Factors, THREADS, for_each_stage};
use super::tiles::Slab;

/// A warp's fragments along each side. Their sums take 128 registers of each thread, and a fragment that it
/// reads is used four times.
const OWN: usize = 4;
/// The warps across the tile.
const ACROSS: usize = 4;
/// The elements of a vector.
const N: usize = 8;

/// As large as the registers allow: with a smaller tile, the tensor cores wait for the L2 cache.
pub const TENSOR_TILE: TileShape = TileShape {
    rows: THREADS / warp::LANES / ACROSS * OWN * SIDE,
    columns: ACROSS * OWN * SIDE,
    depth: 2 * SIDE,
    stages: ASYNC_STAGES,
};

/// Each block makes one tile of `c`.
#[kernel(block = THREADS, target = 80, instances(f16, bf16))]
#[inline(always)]
pub fn multiply_halves<T: Half + Default>(factors: Factors<T>, c: Cells<f32>) {
    let (top, left) = (
        warp::index() / ACROSS * OWN * SIDE,
        warp::index() % ACROSS * OWN * SIDE,
    );
    let (corner, [a_stride, b_stride]) = (
        TENSOR_TILE.corner(factors.shape),
        TENSOR_TILE.strides::<T>(),
    );
    let mut sums = [[Accumulator::ZERO; OWN]; OWN];
    for_each_stage::<T, N>(
        factors,
        TENSOR_TILE,
        corner,
        #[inline(always)]
        |a, b| {
            unrolled!(for step in 0..TENSOR_TILE.depth / SIDE => {
                let k = step * SIDE;
                let right = |j: usize| Right::load(b, k * b_stride + (left + j * SIDE) / N, b_stride);
                let rights: [_; OWN] = [right(0), right(1), right(2), right(3)];
                unrolled!(for i in 0..OWN => {
                    let left = Left::load(a, (top + i * SIDE) * a_stride + k / N, a_stride);
                    unrolled!(for j in 0..OWN => sums[i][j].add_product(left, rights[j]));
                });
            });
        },
    );
    let slab = Slab::<{ OWN * SIDE }>::new(SIDE);
    unrolled!(for i in 0..OWN => {
        unrolled!(for j in 0..OWN => sums[i][j].for_each_pair(|y, x, pair| slab.set(y, j * SIDE + x, pair)));
        slab.store(c, factors.shape, [corner[0] + top + i * SIDE, corner[1] + left]);
    });
}
