//! The product for any shape and alignment, by `mma.sync` on sm_80 and later.

use half::{bf16, f16};
use warpsmith::mma::{Half, Left, Right, SIDE, Sums};
use warpsmith::prelude::*;
use warpsmith::{F8E4M3, pipeline};

use super::factor::{Operand, Stage};
use super::panels::{PANEL, Panels, STRIDE, THREADS, fragments};
use super::result::Destination;
use super::{Epilogue, Factor, Place, Unchanged};
use crate::matmul::{Shape, TileShape};
use crate::tile_io::{Aligned, Output, Source};

/// The fragments that a warp computes along each side of its part of the tile. Their accumulators take 128
/// registers in each thread, and each fragment that the warp loads is used four times.
const OWN: usize = 4;
/// The warps across the tile.
const ACROSS: usize = 4;
/// A stage arrives while the two before it are multiplied. A fourth would not fit on every GPU.
const STAGES: u32 = 3;

/// As large as the registers allow: with a smaller tile, the tensor cores wait for the L2 cache.
pub const TILE: TileShape = TileShape {
    rows: THREADS / warp::LANES / ACROSS * OWN * SIDE,
    columns: ACROSS * OWN * SIDE,
    depth: PANEL,
    stages: STAGES as usize,
};
const STAGE_LEN: usize = (TILE.rows + TILE.columns) * STRIDE;
#[cfg(not(target_os = "cuda"))]
pub const SHARED_BYTES: usize = TILE.stages * STAGE_LEN * size_of::<Vector<f16, 8>>();

/// Each block makes one tile of one product.
#[kernel(block = THREADS, registers = 255, target = 80, instances(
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
    let [batch, row, column] = TILE.place(shape, block::index());
    let [row, column] = [row as u32, column as u32];
    let a = Panels::new(a, !a.is_transposed, batch, [shape.m, shape.k], row);
    let b = Panels::new(b, b.is_transposed, batch, [shape.n, shape.k], column);
    let steps = shape.k.div_ceil(PANEL) as u32;
    let mut sums = match a.aligned().zip(b.aligned()) {
        Some((a, b)) => multiply_vectors(a, b, steps),
        None => multiply_elements(a, b, steps),
    };

    // This loop stays rolled, so that the code of the epilogue is there once and not four times.
    let [top, left] = own_fragments();
    unroll!(
        1,
        for strip in top..top + OWN {
            let corner = Place {
                batch,
                row: row as usize + strip * SIDE,
                column: column as usize + left * SIDE,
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

/// The pipelined loop. A stage past the last is zeros, so it has no branch and needs no separate end.
#[inline(always)]
fn multiply_vectors<T: Factor>(
    a: Panels<Aligned<T>, { TILE.rows }>,
    b: Panels<Aligned<T>, { TILE.columns }>,
    steps: u32,
) -> [Sums<OWN>; OWN] {
    unroll!(
        1,
        for step in 0..STAGES - 1 {
            let [to_a, to_b] = stage(step);
            let pending = (a.start(step, to_a), b.start(step, to_b));
            a.finish(pending.0, to_a);
            b.finish(pending.1, to_b);
            pipeline::commit();
        }
    );
    pipeline::wait::<{ STAGES as usize - 2 }>();
    block::sync();

    // The fragments of each half of a stage are loaded while the half before it is multiplied.
    let (mut sums, by_depth) = ([Sums::ZERO; OWN], [a.is_by_depth, b.is_by_depth]);
    let mut first = Fragments::<T::Staged>::load(0, 0, by_depth);
    let (mut slot, mut free) = (0, STAGES - 1);
    unroll!(
        1,
        for step in STAGES - 1..steps + STAGES - 1 {
            // For a type whose copies pass through registers, there are too few registers left to hold both halves
            // as well.
            let early = match size_of::<T::Pending>() {
                0 => Some(Fragments::<T::Staged>::load(slot, 1, by_depth)),
                _ => None,
            };
            // The free slot is safe to overwrite, because all loads from it came before the last barrier.
            let [to_a, to_b] = stage(free);
            let pending = (a.start(step, to_a), b.start(step, to_b));
            pipeline::commit();
            first.multiply(&mut sums);
            let second = match early {
                Some(second) => second,
                None => Fragments::load(slot, 1, by_depth),
            };
            a.finish(pending.0, to_a);
            b.finish(pending.1, to_b);

            pipeline::wait::<{ STAGES as usize - 2 }>();
            block::sync();
            (free, slot) = (slot, if slot + 1 < STAGES { slot + 1 } else { 0 });
            first = Fragments::load(slot, 0, by_depth);
            second.multiply(&mut sums);
        }
    );
    pipeline::wait::<0>();
    sums
}

/// The loop for factors of any alignment. It waits for its loads, so more stages would not help it.
#[inline(always)]
fn multiply_elements<T: Factor>(
    a: Panels<Source<T>, { TILE.rows }>,
    b: Panels<Source<T>, { TILE.columns }>,
    steps: u32,
) -> [Sums<OWN>; OWN] {
    let (mut sums, [to_a, to_b]) = ([Sums::ZERO; OWN], stage(0));
    unroll!(
        1,
        for step in 0..steps {
            a.fill(step, to_a);
            b.fill(step, to_b);
            block::sync();
            unroll!(
                1,
                for half in 0..2 {
                    Fragments::<T::Staged>::load(0, half, [a.is_by_depth, b.is_by_depth])
                        .multiply(&mut sums);
                }
            );
            block::sync();
        }
    );
    sums
}

/// The first of this warp's fragments down the tile, and across it.
#[inline(always)]
fn own_fragments() -> [usize; 2] {
    [warp::index() / ACROSS * OWN, warp::index() % ACROSS * OWN]
}

/// The parts of one slot that hold A and B.
#[inline(always)]
fn stage<H: Half>(slot: u32) -> [Stage<H>; 2] {
    let all = dynamic_shared().slice(0..STAGES as usize * STAGE_LEN);
    // The `min` changes nothing, but shows that no bounds check is needed.
    let start = slot.min(STAGES - 1) as usize * STAGE_LEN;
    let (both, middle) = (all.slice(start..start + STAGE_LEN), TILE.rows * STRIDE);
    [both.slice(0..middle), both.slice(middle..STAGE_LEN)]
}

/// A warp's factors for a depth of 16.
#[derive(Clone, Copy)]
struct Fragments<H>([Left<H>; OWN], [Right<H>; OWN]);

impl<H: Half> Fragments<H> {
    /// Loads the fragments of one `half` of the stage in `slot`.
    #[inline(always)]
    fn load(slot: u32, half: usize, by_depth: [bool; 2]) -> Self {
        let ([a, b], [top, left]) = (stage(slot), own_fragments());
        let lefts = match by_depth[0] {
            true => fragments(a, true, [top, half], Left::load),
            false => fragments(a, false, [top, half], Left::load_transposed),
        };
        let rights = match by_depth[1] {
            true => fragments(b, true, [left, half], Right::load_transposed),
            false => fragments(b, false, [left, half], Right::load),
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
