//! FlashAttention-2 by `mma.sync`, on sm_80 and later.
//!
//! A block keeps a tile of queries in shared memory, and walks through the keys. The values of a tile arrive while
//! its weights are computed, and the next keys while the values are multiplied.

use half::{bf16, f16};
use warpsmith::mma::{Left, Right, SIDE, Sums};
use warpsmith::pipeline;
use warpsmith::prelude::*;

use super::Element;
use super::problem::Problem;
use super::softmax::Softmax;
use crate::tile_io::{Source, Target, VECTOR};

pub const THREADS: usize = 128;
/// The strips of 16 queries that each warp computes. With only one, the tensor cores would wait for shared memory.
const STRIPS: usize = 2;
/// The queries of a block.
pub const QUERIES: usize = THREADS / warp::LANES * STRIPS * SIDE;
/// The fragments of keys in a tile. With heads of 128, the scores and the output then take 192 registers.
const FRAGMENTS: usize = 4;
const KEYS: usize = FRAGMENTS * SIDE;
/// The vectors in a row of a fragment.
const ACROSS: usize = SIDE / VECTOR;

// Shared memory has the rows of the queries, then those of the keys, and then those of the values.
const KEY_ROW: usize = QUERIES;
const VALUE_ROW: usize = KEY_ROW + KEYS;
const ROWS: usize = VALUE_ROW + KEYS;

type Rows<T> = Shared<Vector<T, VECTOR>>;

/// The vectors from one row to the next in shared memory. It is odd, so `ldmatrix` has no bank conflicts.
const fn stride(dimension: usize) -> usize {
    dimension / VECTOR + 1
}

#[cfg(not(target_os = "cuda"))]
pub const fn shared_bytes(dimension: usize) -> usize {
    ROWS * stride(dimension) * size_of::<Vector<f16, VECTOR>>()
}

/// Each block makes one tile of queries of one head, whose dimension is `16 * N`.
#[kernel(block = THREADS, target = 80, instances(<f16, 4>, <f16, 8>, <bf16, 4>, <bf16, 8>))]
pub fn attend_sm80<T: Element, const N: usize>(
    problem: Problem,
    q: &[T],
    k: &[T],
    v: &[T],
    output: Cells<T>,
) {
    let (dimension, stride) = (N * SIDE, const { stride(N * SIDE) });
    let [head, first] = problem.tile(block::index(), QUERIES);
    let (of_queries, of_keys) = (
        [problem.shape.queries, dimension],
        [problem.shape.keys, dimension],
    );
    let (start, key_start) = (
        head * of_queries[0] * dimension,
        problem.key_head(head) * of_keys[0] * dimension,
    );
    let q = Source::new(q, start, of_queries);
    let (k, v) = (
        Source::new(k, key_start, of_keys),
        Source::new(v, key_start, of_keys),
    );

    let all: Rows<T> = dynamic_shared().slice(0..ROWS * stride);
    let (keys, values) = (KEY_ROW * stride, VALUE_ROW * stride);
    unrolled!(for part in 0..QUERIES / KEYS => copy::<T, N>(q, (first + part * KEYS) as u32, all, part * KEYS));
    copy::<T, N>(k, 0, all, KEY_ROW);

    let top = warp::index() * STRIPS * SIDE;
    let own = all.slice(top * stride..(top + STRIPS * SIDE) * stride);
    let (unmasked, end) = (
        problem.visible(first) as u32,
        problem.visible(first + QUERIES - 1) as u32,
    );
    // A warp skips the tiles that none of its own queries sees.
    let own_end = match first + top < problem.shape.queries {
        true => problem.visible(first + top + STRIPS * SIDE - 1) as u32,
        false => 0,
    };
    let mut softmax = [Softmax::new(problem.scale_log2); STRIPS];
    let mut sums = [Sums::<N>::ZERO; STRIPS];
    unroll!(
        1,
        for tile in 0..end.div_ceil(KEYS as u32) {
            let (key, next) = (tile * KEYS as u32, (tile + 1) * KEYS as u32);
            land();
            copy::<T, N>(v, key, all, VALUE_ROW);
            // Besides saving work, this branch ends the live range of the `f32` weights. Without it, `ptxas` keeps
            // them through the second product to sum them last, and spills registers.
            let weights = if key < own_end {
                let mut scores = [Sums::<FRAGMENTS>::ZERO; STRIPS];
                unrolled!(for depth in 0..N => {
                    let first = depth * ACROSS;
                    let lefts = [Left::load(own, first, stride), Left::load(own, first + SIDE * stride, stride)];
                    add_products(&mut scores, lefts, #[inline(always)] |j| {
                        Right::load_transposed(all, keys + j * SIDE * stride + depth * ACROSS, stride)
                    });
                });

                if next > unmasked {
                    unrolled!(for i in 0..STRIPS => scores[i] = problem.mask(scores[i], [first + top + i * SIDE, key as usize]));
                }
                unrolled!(for i in 0..STRIPS => sums[i] = softmax[i].weigh(&mut scores[i]).apply(sums[i]));

                let mut weights = [[scores[0].to_left(0); STRIPS]; FRAGMENTS];
                unrolled!(for j in 0..FRAGMENTS => unrolled!(for i in 0..STRIPS => weights[j][i] = scores[i].to_left(j)));
                Some(weights)
            } else {
                None
            };

            land();
            if next < end {
                copy::<T, N>(k, next, all, KEY_ROW);
            }
            if let Some(weights) = weights {
                unrolled!(for depth in 0..FRAGMENTS => {
                    add_products(&mut sums, weights[depth], #[inline(always)] |j| {
                        Right::load(all, values + depth * SIDE * stride + j * ACROSS, stride)
                    });
                });
            }
        }
    );
    // If there was no key, the first copies are still under way.
    pipeline::wait::<0>();

    unrolled!(for i in 0..STRIPS => sums[i] = softmax[i].finish(sums[i]));
    unrolled!(for i in 0..STRIPS => {
        Target::new(output, start, of_queries, [first + top + i * SIDE, 0]).store(sums[i]);
    });
}

/// Adds to each strip the product of its left factor and a row of right factors, each of which is loaded once.
#[inline(always)]
fn add_products<T: Element, const N: usize>(
    sums: &mut [Sums<N>; STRIPS],
    lefts: [Left<T>; STRIPS],
    load: impl Fn(usize) -> Right<T>,
) {
    unrolled!(for j in 0..N => {
        let right = load(j);
        unrolled!(for i in 0..STRIPS => sums[i].add_product_at(j, lefts[i], right));
    });
}

/// The whole block starts to copy [`KEYS`] rows from `first` on, to the rows from `top` on. Each thread moves `N`
/// vectors, or as many single elements as those have.
#[inline(always)]
fn copy<T: Element, const N: usize>(from: Source<T>, first: u32, to: Rows<T>, top: usize) {
    let (thread, stride) = (thread::index_in_block(), const { stride(N * SIDE) });
    if let Some(from) = from.aligned {
        let width = N * ACROSS;
        let (y, x, down) = (thread / width, thread % width, THREADS / width);
        // All the copies then differ by constants, and need no registers of their own.
        let (row, own) = (first + y as u32, y * stride + x);
        let to = to.slice(own..own + (ROWS - down) * stride + 1);
        unrolled!(for pass in 0..N => {
            from.copy([row + (pass * down) as u32, x as u32], to, (top + pass * down) * stride);
        });
    } else {
        let (width, to) = (N * SIDE, to.cast());
        let (y, x) = (thread / width * (KEYS * width / THREADS), thread % width);
        unroll!(
            1,
            for round in 0..N {
                let y = y + round * VECTOR;
                let column: [T; VECTOR] = from.gather(
                    #[inline(always)]
                    |i| [first + (y + i) as u32, x as u32],
                );
                unrolled!(for i in 0..VECTOR => to.set((top + y + i) * stride * VECTOR + x, column[i]));
            }
        );
    }
    pipeline::commit();
}

/// Waits until all copies have arrived in shared memory, and no thread is still reading the tile that is filled
/// next.
#[inline(always)]
fn land() {
    pipeline::wait::<0>();
    block::sync();
}
