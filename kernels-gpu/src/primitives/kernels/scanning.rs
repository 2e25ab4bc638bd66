//! The scan, in one pass: each element is read once and written once.

use warpsmith::prelude::*;
use warpsmith::warp::LANES;

use crate::primitives::chain::{before_warp, scan_lanes, take_tile};
use crate::primitives::columns::{Columns, of_run, place};
use crate::primitives::{Add, CountNonZero, Folding};

const WARPS: usize = 8;
pub const THREADS: usize = WARPS * LANES;
/// With runs of 16 bytes, this makes a tile of 28 KiB. With smaller tiles, blocks would finish faster than the
/// look-back can move across them. The number is odd, so that lanes which each read this many consecutive runs of
/// shared memory have no bank conflicts.
const ROUNDS: usize = 7;
/// The rounds for values of up to 32 bytes, which would not fit in shared memory otherwise.
const FEW_ROUNDS: usize = 3;

/// The elements that one block scans.
pub const fn tile<V>() -> usize {
    THREADS
        * match size_of::<V>() {
            ..=4 => 4 * ROUNDS,
            5..=8 => 2 * ROUNDS,
            9..=16 => ROUNDS,
            17..=32 => FEW_ROUNDS,
            _ => 1,
        }
}

/// Each block scans one tile of `output`. Past the end of the inputs, values are the identity.
#[kernel(block = THREADS, instances(
    Add<u32>, Add<u64>, Add<f32>, Add<f64>, CountNonZero<u8>,
))]
pub fn scan<F: Folding>(
    fold: F,
    inputs: Columns<F::Input>,
    is_exclusive: bool,
    status: Cells<u64>,
    output: Cells<F::Value>,
) {
    if const { tile::<F::Value>() == THREADS * 4 * ROUNDS } {
        scan_tile::<F, 4, ROUNDS>(fold, inputs, is_exclusive, status, output);
    } else if const { tile::<F::Value>() == THREADS * 2 * ROUNDS } {
        scan_tile::<F, 2, ROUNDS>(fold, inputs, is_exclusive, status, output);
    } else if const { tile::<F::Value>() == THREADS * ROUNDS } {
        scan_tile::<F, 1, ROUNDS>(fold, inputs, is_exclusive, status, output);
    } else if const { tile::<F::Value>() == THREADS * FEW_ROUNDS } {
        scan_tile::<F, 1, FEW_ROUNDS>(fold, inputs, is_exclusive, status, output);
    } else {
        scan_large_values(fold, inputs, is_exclusive, status, output);
    }
}

/// Scans one tile. Each warp stages its chunk in shared memory, where each lane takes consecutive runs. One warp
/// scan then covers all rounds, and no values stay in registers during the look-back.
#[inline(always)]
fn scan_tile<F: Folding, const RUN: usize, const ROUNDS: usize>(
    fold: F,
    inputs: Columns<F::Input>,
    is_exclusive: bool,
    status: Cells<u64>,
    output: Cells<F::Value>,
) {
    let (identity, combine, lane) = (fold.identity(), fold.operator(), warp::lane());
    let of_warp = shared![[[Vector<F::Value, RUN>; ROUNDS]; LANES]; WARPS].row(warp::index());
    let (runs, of_lane) = (of_warp.cast::<Vector<F::Value, RUN>>(), of_warp.row(lane));
    let (tile, chunk) = (take_tile(status, 0), LANES * RUN * ROUNDS);
    let start = (tile * WARPS + warp::index()) * chunk;
    let loaded: [_; ROUNDS] =
        inputs.chunk([start, inputs.len()], identity, |i, row| fold.value(i, row));
    unrolled!(for round in 0..ROUNDS => runs.set(round * LANES + lane, Vector(loaded[round])));
    warp::sync();

    let mut own = [identity; ROUNDS];
    unrolled!(for i in 0..ROUNDS => own[i] = of_run(combine, of_lane.get(i).0));
    let before = before_thread(fold, status, tile, of_run(combine, own));
    match is_exclusive {
        true => scan_runs::<F, RUN, ROUNDS, true>(fold, before, of_lane),
        false => scan_runs::<F, RUN, ROUNDS, false>(fold, before, of_lane),
    }

    if start + chunk <= output.len()
        && let Some(whole) = output.slice(start..start + chunk).runs()
    {
        unrolled!(for round in 0..ROUNDS => whole.set(round * LANES + lane, runs.get(round * LANES + lane).0));
    } else {
        unroll!(
            1,
            for round in 0..ROUNDS {
                let (run, first) = (
                    runs.get(round * LANES + lane),
                    start + place::<RUN>(round, 0),
                );
                unrolled!(for k in 0..RUN => if first + k < output.len() {
                    output.set(first + k, run[k]);
                });
            }
        );
    }
}

/// Replaces this lane's values by their running totals, for the whole warp to read.
#[inline(always)]
fn scan_runs<F: Folding, const RUN: usize, const ROUNDS: usize, const IS_EXCLUSIVE: bool>(
    fold: F,
    mut so_far: F::Value,
    runs: Shared<Vector<F::Value, RUN>>,
) {
    unrolled!(for i in 0..ROUNDS => {
        let Vector(mut run) = runs.get(i);
        unrolled!(for k in 0..RUN => {
            let with = fold.operator()(so_far, run[k]);
            run[k] = if IS_EXCLUSIVE { so_far } else { with };
            so_far = with;
        });
        runs.set(i, Vector(run));
    });
    warp::sync();
}

/// Each thread has one value, which stays in registers.
#[inline(always)]
fn scan_large_values<F: Folding>(
    fold: F,
    inputs: Columns<F::Input>,
    is_exclusive: bool,
    status: Cells<u64>,
    output: Cells<F::Value>,
) {
    let tile = take_tile(status, 0);
    let start = (tile * WARPS + warp::index()) * LANES;
    let [[value]] = inputs.chunk([start, inputs.len()], fold.identity(), |i, row| {
        fold.value(i, row)
    });
    let (before, index) = (
        before_thread(fold, status, tile, value),
        start + warp::lane(),
    );
    if index < output.len() {
        output.set(
            index,
            if is_exclusive {
                before
            } else {
                fold.operator()(before, value)
            },
        );
    }
}

/// The total of all that comes before this thread, given its own. The whole block calls it.
#[inline(always)]
fn before_thread<F: Folding>(fold: F, status: Cells<u64>, tile: usize, own: F::Value) -> F::Value {
    let (identity, combine) = (fold.identity(), fold.operator());
    let (in_warp, of_warp) = scan_lanes(combine, identity, own);
    combine(
        before_warp::<_, WARPS>((identity, combine), status, tile, of_warp),
        in_warp,
    )
}
