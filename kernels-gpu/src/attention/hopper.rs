//! FlashAttention-3 by tiled copies and `wgmma`, on sm_90a, for tensors that are aligned to 16 bytes.
//!
//! Each of two consumer warp groups has 64 queries. A consumer starts two products together: Q Kᵀ for the next tile
//! of keys, and the previous tile's weights times V. It computes the softmax of the new scores while the second
//! product runs. The consumers take turns to start their products, so the tensor cores have work while either is in
//! its softmax.

use half::{bf16, f16};
use warpsmith::TensorMap;
use warpsmith::hopper::{Outlet, OutletMap, Pipeline, SharedTile, Turns, WarpGroups};
use warpsmith::mma::{SIDE, Sums};
use warpsmith::prelude::*;

use super::Element;
use super::problem::Problem;
use super::softmax::Softmax;
use crate::tile_io::share;

/// The queries of a block, and the keys of a tile. With heads of 128, the scores, the weights and the output then take
/// 160 registers.
pub const ROWS: usize = 128;
const FRAGMENTS: usize = ROWS / SIDE;
/// The queries of a consumer.
const OWN: usize = 64;

type Rows<T, const D: usize, const STAGES: usize> = Pipeline<SharedTile<T, ROWS, D>, STAGES>;
/// The queries, the keys and the values.
pub type Groups<T, const D: usize> =
    WarpGroups<(Rows<T, D, 1>, Rows<T, D, 2>, Rows<T, D, 2>, Turns, Outlet), 2>;

/// The blocks share out the tiles of queries of all heads, whose dimension is `D`, or `16 * N`.
#[kernel(block = Groups::<f16, 64>::THREADS, target = "sm_90a", instances(
    <f16, 64, 4>, <f16, 128, 8>, <bf16, 64, 4>, <bf16, 128, 8>,
))]
pub fn attend_sm90<T: Element, const D: usize, const N: usize>(
    problem: Problem,
    q: TensorMap<T, 3, ROWS, D>,
    k: TensorMap<T, 3, ROWS, D>,
    v: TensorMap<T, 3, ROWS, D>,
    output: OutletMap<T, 3>,
) {
    let [_, queries, heads] = q.shape();
    let tiles = share(heads * queries.div_ceil(ROWS), 1).map(|index| {
        let [head, first] = problem.tile(index, ROWS);
        // Queries that see no key still take a tile of them, all masked.
        (
            head,
            first,
            problem.visible(first + ROWS - 1).div_ceil(ROWS).max(1),
        )
    });
    Groups::<T, D>::run(
        #[inline(always)]
        |(queries, keys, values, ..)| {
            for (head, first, steps) in tiles.clone() {
                let key_head = problem.key_head(head);
                keys.fill(k.tile([0, 0, key_head]));
                queries.fill(q.tile([0, first, head]));
                unroll!(
                    1,
                    for step in 0..steps {
                        if step + 1 < steps {
                            keys.fill(k.tile([0, (step + 1) * ROWS, key_head]));
                        }
                        values.fill(v.tile([0, step * ROWS, key_head]));
                    }
                );
            }
        },
        #[inline(always)]
        |group, (queries, keys, values, turns, outlet)| {
            for (head, first, steps) in tiles.clone() {
                let first = first + OWN * group.index();
                let mut softmax = Softmax::new(problem.scale_log2);
                let (queries, first_keys) = (queries.take(), keys.take());
                let q = queries.view().rows::<OWN>(group.index());
                let scores = turns.take(
                    #[inline(always)]
                    || group.multiply(q, first_keys.view().transposed()),
                );
                let mut scores = masked(problem, scores.wait(), [first, 0]);
                drop(first_keys);
                // There is no output to rescale yet.
                let _ = softmax.weigh(&mut scores);
                let (mut weights, mut sums) = (scores.to_lefts::<T>(), Sums::<N, 4>::ZERO);
                unroll!(
                    1,
                    for step in 1..steps {
                        let (keys, values) = (keys.take(), values.take());
                        let both = turns.take(
                            #[inline(always)]
                            || {
                                let scores = group.multiply(q, keys.view().transposed());
                                scores.then_multiply_add(sums, weights, values.view())
                            },
                        );
                        let (scores, weighed) = both.wait_first();
                        drop(keys);
                        let mut scores = masked(problem, scores, [first, step * ROWS]);
                        let rescale = softmax.weigh(&mut scores);
                        group.compute(&scores);
                        sums = weighed.wait();
                        drop(values);
                        (sums, weights) = (rescale.apply(sums), scores.to_lefts());
                    }
                );
                drop(queries);
                let sums = group
                    .multiply_add(sums, weights, values.take().view())
                    .wait();
                outlet.store(softmax.finish(sums), output, [0, first, head]);
            }
        },
    );
}

/// Masks a tile only if its first query does not see all of it.
#[inline(always)]
fn masked(
    problem: Problem,
    scores: Sums<FRAGMENTS, 4>,
    [query, key]: [usize; 2],
) -> Sums<FRAGMENTS, 4> {
    match key + ROWS > problem.visible(query) {
        true => problem.mask(scores, [query, key]),
        false => scores,
    }
}
