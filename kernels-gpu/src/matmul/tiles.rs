//! The shape of a product, and the part of it that a block makes.

use warpsmith::prelude::*;

/// The sizes of C = A B: A has `m` rows of `k`, B has `k` rows of `n`, and C has `m` rows of `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(C)]
pub struct Shape {
    /// The rows of A and C.
    pub m: usize,
    /// The columns of B and C.
    pub n: usize,
    /// The columns of A, and the rows of B.
    pub k: usize,
}

/// The size of the tile of C that one block computes, and of its pipeline in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileShape {
    /// The rows of C.
    pub rows: usize,
    /// The columns of C.
    pub columns: usize,
    /// The columns of A, and rows of B, in one stage.
    pub depth: usize,
    /// The stages in shared memory: one is multiplied while the others are filled.
    pub stages: usize,
}

/// Shared memory is filled and read in vectors of this size.
const VECTOR_BYTES: usize = 16;
/// Consecutive blocks go down this many tiles before they move across. Blocks that run at the same time then share
/// rows of A and columns of B in the L2 cache.
const BAND: u32 = 8;

impl TileShape {
    /// The shared memory for factors of type `T`. Each row is padded to an odd number of 16-byte vectors,
    /// which puts neighbouring rows in different banks.
    ///
    /// ```
    /// # use warpsmith_kernels::matmul::TileShape;
    /// let tile = TileShape { rows: 128, columns: 128, depth: 16, stages: 2 };
    /// assert_eq!(tile.shared_bytes::<f32>(), 2 * (128 * 20 + 16 * 132) * 4);
    /// ```
    pub const fn shared_bytes<T>(self) -> usize {
        let ([a_stride, b_stride], Self { rows, depth, .. }) = (self.strides::<T>(), self);
        self.stages * (rows * a_stride + depth * b_stride) * VECTOR_BYTES
    }

    /// The vectors from one row to the next, in a stage of A and of B.
    #[inline(always)]
    pub(super) const fn strides<T>(self) -> [usize; 2] {
        [
            (self.depth * size_of::<T>()).div_ceil(VECTOR_BYTES) | 1,
            (self.columns * size_of::<T>()).div_ceil(VECTOR_BYTES) | 1,
        ]
    }

    /// The tiles down and across C.
    #[inline(always)]
    pub(super) fn count(self, shape: Shape) -> [usize; 2] {
        [shape.m.div_ceil(self.rows), shape.n.div_ceil(self.columns)]
    }

    /// The first row and column of this block's tile.
    #[inline(always)]
    pub(super) fn corner(self, shape: Shape) -> [usize; 2] {
        self.corner_of(shape, block::index() as u32)
    }

    /// All the tiles of C.
    #[cfg(feature = "sm80")]
    #[inline(always)]
    pub(super) fn tiles(self, shape: Shape) -> usize {
        let [down, across] = self.count(shape);
        down * across
    }

    /// For tile number `index`: its batch, and its first row and column in that batch's C.
    #[cfg(feature = "sm80")]
    #[inline(always)]
    pub(super) fn place(self, shape: Shape, index: usize) -> [usize; 3] {
        let (index, tiles) = (index as u32, (self.tiles(shape) as u32).max(1));
        let [row, column] = self.corner_of(shape, index % tiles);
        [(index / tiles) as usize, row, column]
    }

    /// The first row and column of tile number `index`. A grid has under 2^31 blocks, and dividing in 32 bits saves a
    /// call.
    #[inline(always)]
    pub(super) fn corner_of(self, shape: Shape, index: u32) -> [usize; 2] {
        let [down, across] = self.count(shape).map(|tiles| tiles as u32);
        let of_band = (BAND.min(down) * across).max(1);
        let (band, in_band) = (index / of_band, index % of_band);
        let height = (down - band * BAND).clamp(1, BAND);
        [
            (band * BAND + in_band % height) as usize * self.rows,
            (in_band / height) as usize * self.columns,
        ]
    }
}

/// Shared memory in which a warp turns its threads' sums into whole rows of C, of `WIDTH` elements each.
#[derive(Clone, Copy)]
pub struct Slab<const WIDTH: usize> {
    cells: Shared<f32>,
    rows: usize,
}

impl<const WIDTH: usize> Slab<WIDTH> {
    /// Each row is padded, so that the eight rows which a warp writes at once start in different banks.
    const STRIDE: usize = WIDTH + 8;

    /// Reuses the shared memory of the stages, once the whole block has finished with them.
    #[inline(always)]
    pub fn new(rows: usize) -> Self {
        block::sync();
        let (start, len) = (warp::index() * rows * Self::STRIDE, rows * Self::STRIDE);
        let cells = dynamic_shared().slice(start..start + len);
        Self { cells, rows }
    }

    #[inline(always)]
    pub fn set<const N: usize>(self, row: usize, column: usize, values: [f32; N]) {
        unrolled!(for i in 0..N => self.cells.set(row * Self::STRIDE + column + i, values[i]));
    }

    /// The whole warp stores what is within C, with the slab's corner at `[top, left]`.
    #[inline(always)]
    pub fn store(self, c: Cells<f32>, shape: Shape, [top, left]: [usize; 2]) {
        warp::sync();
        unroll!(
            1,
            for y in 0..self.rows.min(shape.m.saturating_sub(top)) {
                for pass in 0..WIDTH / warp::LANES {
                    let x = pass * warp::LANES + warp::lane();
                    if left + x < shape.n {
                        c.set(
                            (top + y) * shape.n + left + x,
                            self.cells.get(y * Self::STRIDE + x),
                        );
                    }
                }
            }
        );
        warp::sync();
    }
}
