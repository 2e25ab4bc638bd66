//! Whole products, with several consumers.

use half::{bf16, f16};
use warpsmith::TensorMap;
use warpsmith::hopper::{Outlet, OutletMap, Pipeline, SharedTile, Turns, WarpGroups};
use warpsmith::mma::Sums;
use warpsmith::prelude::*;

type Shared = (SharedTile<bf16, 192, 32>, SharedTile<bf16, 32, 64, 2>);
pub type InCluster = WarpGroups<(Pipeline<Shared, 3>, Outlet), 3>;

/// Each cluster makes 384 rows of `c`, 64 columns at a time. Its blocks share the tiles of `b`.
#[kernel(block = InCluster::THREADS, cluster = 2, target = "sm_90a")]
pub fn in_cluster(
    a: TensorMap<bf16, 2, 192, 32>,
    b: TensorMap<bf16, 2, 16, 64>,
    c: OutletMap<f32, 2>,
) {
    let (top, steps) = (192 * block::index(), a.shape()[0].div_ceil(32));
    let lefts = (0..c.shape()[0]).step_by(64);
    InCluster::run(
        |(filler, _)| {
            for left in lefts.clone() {
                for k in 0..steps {
                    let own = b.tile([left, 32 * k + 16 * cluster::rank()]);
                    filler.fill((a.tile([32 * k, top]), own));
                }
            }
        },
        |group, (stages, outlet)| {
            for left in lefts.clone() {
                let sums: Sums<4, 4> = group.accumulate(stages, steps, |(a, b)| {
                    (a.view().rows::<64>(group.index()), b.view())
                });
                outlet.store(sums, c, [left, top + 64 * group.index()]);
            }
        },
    );
}

type Squares = (SharedTile<f16, 128, 64>, SharedTile<f16, 64, 64>);
pub type Chained = WarpGroups<(Pipeline<Squares, 1>, Turns, Outlet), 2>;

/// With `x` = the positive part of `a b`, it stores `a bᵀ` and beside it `x b + row - column`.
#[kernel(block = Chained::THREADS, target = "sm_90a")]
pub fn chained(a: TensorMap<f16, 2, 128, 64>, b: TensorMap<f16, 2, 64, 64>, c: OutletMap<f16, 2>) {
    Chained::run(
        |(filler, ..)| filler.fill((a.tile([0, 0]), b.tile([0, 0]))),
        |group, (stages, turns, outlet)| {
            let stage = stages.take();
            let (a, b) = (stage.0.view().rows::<64>(group.index()), stage.1.view());
            let x: Sums<4, 4> = turns.take(|| group.multiply(a, b)).wait();
            let x = x.map(|_, _, value| value.max(0.0)).to_lefts::<f16>();
            let start = Sums::<4, 4>::ZERO.map(|row, column, _| row as f32 - column as f32);
            let both = turns.take(|| {
                group
                    .multiply(a, b.transposed())
                    .then_multiply_add(start, x, b)
            });
            let (first, second): (Sums<4, 4>, _) = both.wait_first();
            outlet.store(first, c, [0, 64 * group.index()]);
            outlet.store(second.wait(), c, [64, 64 * group.index()]);
        },
    );
}
