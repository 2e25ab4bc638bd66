//! A kernel that goes wrong in the way that its launch chooses.

use half::f16;
use warpsmith::TensorMap;
use warpsmith::hopper::{Outlet, OutletMap, Pipeline, SharedTile, WarpGroups};
use warpsmith::mma::{Left, Right, Sums};
use warpsmith::prelude::*;

pub type Groups = WarpGroups<(Pipeline<SharedTile<f16, 64, 16, 2>, 2>, Outlet), 2>;

/// Where a launch goes wrong. A thread or pass number beyond the kernel's range turns that fault off.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Plan {
    pub fills: usize,
    pub takes: usize,
    /// The thread of the launch that panics at the start.
    pub early: usize,
    /// The block that returns at the start.
    pub absent: usize,
    /// The thread that panics while its product runs, and the one that does before it stores.
    pub waiting: usize,
    pub storing: usize,
    /// The block whose producer panics, or the thread of a consumer that does, in this pass.
    pub producer: usize,
    pub consumer: usize,
    pub pass: usize,
    /// The pass whose stage is never dropped.
    pub leaked: usize,
    pub column: usize,
}

/// Each thread of a consumer adds up its elements of `a aᵀ`, once for each stage.
#[kernel(block = Groups::THREADS, cluster = 2, target = "sm_90a")]
pub fn planned(plan: Plan, a: TensorMap<f16, 2, 32, 16>, totals: Cells<f32>, c: OutletMap<f16, 2>) {
    assert!(thread::index() != plan.early, "early");
    if block::index() == plan.absent {
        return;
    }
    Groups::run(
        |(filler, _)| {
            for pass in 0..plan.fills {
                assert!(
                    pass != plan.pass || block::index() != plan.producer,
                    "producer"
                );
                filler.fill(a.tile([plan.column, 32 * cluster::rank()]));
            }
        },
        |group, (stages, outlet)| {
            let mut total = 0.0;
            for pass in 0..plan.takes {
                let stage = stages.take();
                assert!(
                    pass != plan.pass || thread::index() != plan.consumer,
                    "consumer"
                );
                let product = group.multiply(stage.view(), stage.view().transposed());
                assert!(
                    pass != plan.pass || thread::index() != plan.waiting,
                    "waiting"
                );
                let sums: Sums<4, 4> = product.wait();
                sums.for_each_pair(|_, _, [a, b]| total += a + b);
                if pass == plan.leaked {
                    core::mem::forget(stage);
                }
            }
            assert!(thread::index() != plan.storing, "storing");
            outlet.store(
                Sums::<2, 4>::ZERO,
                c,
                [32 * block::index(), 64 * group.index()],
            );
            totals.set(256 * block::index() + thread::index_in_block(), total);
        },
    );
}

/// Its tile is shared by two blocks, but its clusters have four.
#[kernel(block = Groups::THREADS, cluster = 4, target = "sm_90a")]
pub fn wrong_cluster() {
    Groups::run(|_| {}, |_, _| {});
}

/// One lane panics before its warp loads a factor, or before it multiplies.
#[kernel(block = 32, target = 80)]
pub fn one_warp(loading: usize, multiplying: usize, totals: Cells<f32>) {
    let tile = shared![Vector<f16, 8>; 32];
    tile.set(warp::lane(), Vector::splat(f16::ONE));
    warp::sync();
    assert!(warp::lane() != loading, "loading");
    let (left, right) = (Left::load(tile, 0, 2), Right::load(tile, 0, 2));
    assert!(warp::lane() != multiplying, "multiplying");
    let mut sums = Sums::<1>::ZERO;
    sums.add_product(left, right);
    sums.for_each_pair(|_, _, [sum, _]| totals.set(warp::lane(), sum));
}
