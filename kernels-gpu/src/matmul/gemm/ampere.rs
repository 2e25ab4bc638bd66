//! The product for any shape and alignment, by `mma.sync` on sm_80 and later.

use half::{bf16, f16};
use warpsmith::mma::{Half, Left, Right, SIDE, Sums};
use warpsmith::prelude::*;
use warpsmith::{F8E4M3, pipeline};

use super::factor::{Operand, Stage};
use super::panels::{PANEL, Panels, ROWS_PER_PASS, STRIDE, THREADS, fragments};
use super::result::Destination;
use super::{Epilogue, Factor, Place, Unchanged};
use crate::matmul::{Shape, TileShape};
use crate::tile_io::Output;

/// A warp's fragments along each side. Their sums take 128 registers of each thread, and a fragment that it
/// reads is used four times.
const OWN: usize = 4;
/// The warps across the tile.
const ACROSS: usize = 4;
/// A stage arrives while the two before it are multiplied. A fourth would not fit on every GPU.
const STAGES: usize = 3;

/// As large as the registers allow: with a smaller tile, the tensor cores wait for the L2 cache.
pub const TILE: TileShape = TileShape {
    rows: THREADS / warp::LANES / ACROSS * OWN * SIDE,
    columns: ACROSS * OWN * SIDE,
    depth: PANEL,
    stages: STAGES,
};
const STAGE_LEN: usize = (TILE.rows + TILE.columns) * STRIDE;
#[cfg(not(target_os = "cuda"))]
pub const SHARED_BYTES: usize = STAGES * STAGE_LEN * size_of::<Vector<f16, 8>>();

/// Each block makes one tile of one product.
#[kernel(block = THREADS, target = 80, instances(
    <f16, f32, Unchanged>, <f16, f16, Unchanged>,
    <bf16, f32, Unchanged>, <bf16, bf16, Unchanged>,
    <F8E4M3, bf16, Unchanged>,
))]
#[inline(always)]
pub fn gemm_sm80<T: Factor, O: Output, E: Epilogue>(
    shape: Shape,
    a: Operand<T>,
    b: Operand<T>,
    destination: Destination<O, E>,
) {
    let [down, across] = TILE.count(shape);
    let (batch, tile) = (
        block::index() / (down * across),
        block::index() % (down * across),
    );
    let [row, column] = TILE.corner_of(shape, tile);
    let [top, left] = [warp::index() / ACROSS * OWN, warp::index() % ACROSS * OWN];
    let a = Panels::<T, { TILE.rows / ROWS_PER_PASS }>::new(
        a,
        !a.is_transposed,
        batch,
        [shape.m, shape.k],
        row,
    );
    let b = Panels::<T, { TILE.columns / ROWS_PER_PASS }>::new(
        b,
        b.is_transposed,
        batch,
        [shape.n, shape.k],
        column,
    );

    let all = dynamic_shared().slice(0..STAGES * STAGE_LEN);

    // A stage past the last is zeros, so nothing here needs to know where the end is.
    unroll!(
        1,
        for step in 0..STAGES - 1 {
            let [to_a, to_b] = stage(all, step);
            let pending = (a.start(step, to_a), b.start(step, to_b));
            a.finish(pending.0, to_a);
            b.finish(pending.1, to_b);
            pipeline::commit();
        }
    );
    pipeline::wait::<{ STAGES - 2 }>();
    block::sync();

    // The fragments of each half of a stage are loaded while the half before it is multiplied.
    let mut sums = [Sums::<OWN>::ZERO; OWN];
    let by_depth = [a.is_by_depth, b.is_by_depth];
    let mut first = Fragments::load(stage(all, 0), by_depth, [top, left], 0);
    let (mut slot, mut free) = (0, STAGES - 1);
    unroll!(
        1,
        for step in 0..shape.k.div_ceil(PANEL) {
            let second = Fragments::load(stage(all, slot), by_depth, [top, left], 1);
            // The last loads from the free slot came before the last barrier.
            let (ahead, [to_a, to_b]) = (step + STAGES - 1, stage(all, free));
            let pending = (a.start(ahead, to_a), b.start(ahead, to_b));
            pipeline::commit();
            first.multiply(&mut sums);

            pipeline::wait::<{ STAGES - 2 }>();
            block::sync();
            (free, slot) = (slot, if slot + 1 < STAGES { slot + 1 } else { 0 });
            first = Fragments::load(stage(all, slot), by_depth, [top, left], 0);
            second.multiply(&mut sums);
            a.finish(pending.0, to_a);
            b.finish(pending.1, to_b);
        }
    );
    pipeline::wait::<0>();

    // This loop stays rolled, so that the code of the epilogue is there once and not four times.
    let column = column + left * SIDE;
    unroll!(
        1,
        for strip in top..top + OWN {
            let corner = Place {
                batch,
                row: row + strip * SIDE,
                column,
            };
            let scaled = sums[0].map(
                #[inline(always)]
                |_, _, sum| sum * (T::SCALE * T::SCALE),
            );
            destination.store(shape, corner, scaled);
            unrolled!(for i in 0..OWN - 1 => sums[i] = sums[i + 1]);
        }
    );
}

/// The parts of one slot that hold A and B.
#[inline(always)]
fn stage<H: Half>(all: Stage<H>, slot: usize) -> [Stage<H>; 2] {
    let start = slot.min(STAGES - 1) * STAGE_LEN;
    let (both, middle) = (all.slice(start..start + STAGE_LEN), TILE.rows * STRIDE);
    [both.slice(0..middle), both.slice(middle..STAGE_LEN)]
}

/// A warp's factors for a depth of 16.
#[derive(Clone, Copy)]
struct Fragments<H>([Left<H>; OWN], [Right<H>; OWN]);

impl<H: Half> Fragments<H> {
    /// Those from fragments `top` of A and `left` of B on, in one `half` of a stage's depth.
    #[inline(always)]
    fn load(
        [a, b]: [Stage<H>; 2],
        by_depth: [bool; 2],
        [top, left]: [usize; 2],
        half: usize,
    ) -> Self {
        let lefts = match by_depth[0] {
            true => fragments(
                true,
                top,
                half,
                #[inline(always)]
                |first| Left::load(a, first, STRIDE),
            ),
            false => fragments(
                false,
                top,
                half,
                #[inline(always)]
                |first| Left::load_transposed(a, first, STRIDE),
            ),
        };
        let rights = match by_depth[1] {
            true => fragments(
                true,
                left,
                half,
                #[inline(always)]
                |first| Right::load_transposed(b, first, STRIDE),
            ),
            false => fragments(
                false,
                left,
                half,
                #[inline(always)]
                |first| Right::load(b, first, STRIDE),
            ),
        };
        Self(lefts, rights)
    }

    #[inline(always)]
    fn multiply(self, sums: &mut [Sums<OWN>; OWN]) {
        unrolled!(for i in 0..OWN => unrolled!(for j in 0..OWN => {
            sums[i].add_product_at(j, self.0[i], self.1[j]);
        }));
    }
}
