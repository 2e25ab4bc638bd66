//! `f32` by fused multiply-adds. Each thread keeps 8 by 8 sums in registers, so that a value that it reads
//! from shared memory is used eight times.

use warpsmith::prelude::*;

use super::TileShape;
use super::staging::{Factors, THREADS, for_each_stage};
use super::tiles::Slab;

/// The threads along each side of the tile.
const SIDE: usize = 16;
/// A thread's rows, and its columns.
const OWN: usize = 8;
/// The elements of a vector.
const N: usize = 4;
/// The most registers that a thread can have. With 128, which would fit two blocks on a multiprocessor, the copies
/// cause register spills.
const REGISTERS: usize = 255;

/// Two stages fit in the shared memory of any GPU.
pub const PORTABLE_TILE: TileShape = TileShape {
    rows: SIDE * OWN,
    columns: SIDE * OWN,
    depth: 16,
    stages: 2,
};

#[cfg(feature = "sm80")]
pub const ASYNC_TILE: TileShape = TileShape {
    stages: super::staging::ASYNC_STAGES,
    ..PORTABLE_TILE
};

/// Each block makes one tile of `c`.
#[kernel(block = THREADS, registers = REGISTERS)]
pub fn multiply_portable(factors: Factors<f32>, c: Cells<f32>) {
    multiply_tile(factors, PORTABLE_TILE, c);
}

/// Like `multiply_portable`, with asynchronous copies.
#[cfg(feature = "sm80")]
#[kernel(block = THREADS, registers = REGISTERS, target = 80)]
pub fn multiply_async(factors: Factors<f32>, c: Cells<f32>) {
    multiply_tile(factors, ASYNC_TILE, c);
}

/// A thread's rows, and its vectors in a row, are `SIDE` apart: a warp then reads neighbouring ones.
#[inline(always)]
fn multiply_tile(factors: Factors<f32>, tile: TileShape, c: Cells<f32>) {
    let (y, x) = (
        thread::index_in_block() / SIDE,
        thread::index_in_block() % SIDE,
    );
    let (corner, [a_stride, b_stride]) = (tile.corner(factors.shape), tile.strides::<f32>());
    let mut sums = [[[0.0; N]; OWN / N]; OWN];
    for_each_stage::<f32, N>(
        factors,
        tile,
        corner,
        #[inline(always)]
        |a, b| {
            unroll!(
                1,
                for step in 0..tile.depth / N {
                    let mut left = [Vector::splat(0.0); OWN];
                    unrolled!(for i in 0..OWN => left[i] = a.get((y + i * SIDE) * a_stride + step));
                    unrolled!(for k in 0..N => unrolled!(for j in 0..OWN / N => {
                        let right = b.get((step * N + k) * b_stride + x + j * SIDE);
                        unrolled!(for i in 0..OWN => {
                            let (a, [p, q, r, s], [w, x, y, z]) = (left[i].0[k], right.0, sums[i][j]);
                            sums[i][j] = [a * p + w, a * q + x, a * r + y, a * s + z];
                        });
                    }));
                }
            );
        },
    );
    let rows = warp::LANES / SIDE;
    let slab = Slab::<{ SIDE * OWN }>::new(rows);
    unrolled!(for i in 0..OWN => {
        unrolled!(for j in 0..OWN / N => slab.set(y % rows, (x + j * SIDE) * N, sums[i][j]));
        slab.store(c, factors.shape, [corner[0] + i * SIDE + warp::index() * rows, corner[1]]);
    });
}
