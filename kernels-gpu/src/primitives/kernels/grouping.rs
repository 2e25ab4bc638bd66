//! Reduce-by-key as a segmented scan, which restarts at each new key. The work is the same for one long run of
//! equal keys as for many short ones.

use core::array::from_fn;

use warpsmith::prelude::*;
use warpsmith::warp::LANES;

use crate::primitives::chain::{before_warp, scan_lanes, take_tile};
use crate::primitives::closures::Operator;
use crate::primitives::columns::Columns;
use crate::primitives::{Add, Folding};

const WARPS: usize = 8;
pub const THREADS: usize = WARPS * LANES;
/// The elements of a thread. Values of 64 bytes still fit in registers.
const RUN: usize = 4;
/// The elements that one block looks at.
pub const TILE: usize = THREADS * RUN;

/// The state of the segmented scan over a range of elements: how many runs start in it, and the total since the
/// last start.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Open<V> {
    total: V,
    runs: u32,
}

/// `combine`, started again at each element that begins a run.
#[inline(always)]
fn restarting<V>(combine: impl Operator<V>) -> impl Operator<Open<V>> {
    #[inline(always)]
    move |earlier: Open<V>, later: Open<V>| {
        let total = match later.runs {
            0 => combine(earlier.total, later.total),
            _ => later.total,
        };
        let runs = earlier.runs.wrapping_add(later.runs);
        Open { total, runs }
    }
}

/// Each block scans one tile, and the last element of each run writes its key and its total.
#[kernel(block = THREADS, instances(<u32, Add<u32>>))]
pub fn reduce_by_key<K: Plain + PartialEq, F: Folding>(
    fold: F,
    keys: &[K],
    inputs: Columns<F::Input>,
    status: Cells<u64>,
    run_keys: Cells<K>,
    totals: Cells<F::Value>,
    count: Cells<u32>,
) {
    let tile = take_tile(status, 0);
    let start = (tile * WARPS + warp::index()) * LANES * RUN;
    let first = start + warp::lane() * RUN;
    let near: [_; RUN + 2] = from_fn(|k| keys.get((first + k).wrapping_sub(1)).copied());
    let [values]: [[_; RUN]; 1] = inputs.chunk([start, inputs.len()], fold.identity(), |i, row| {
        fold.value(i, row)
    });

    let (total, combine) = (fold.identity(), restarting(fold.operator()));
    let identity = Open { total, runs: 0 };
    let open = |k: usize| Open {
        total: values[k],
        runs: u32::from(near[k] != near[k + 1]),
    };
    let mut own = open(0);
    unrolled!(for k in 0..RUN => if k > 0 {
        own = combine(own, open(k));
    });
    let (in_warp, of_warp) = scan_lanes(combine, identity, own);
    let before = before_warp::<_, WARPS>((identity, combine), status, tile, of_warp);

    let mut so_far = combine(before, in_warp);
    unrolled!(for k in 0..RUN => {
        so_far = combine(so_far, open(k));
        if let Some(key) = near[k + 1] && near[k + 2] != Some(key) {
            let run = so_far.runs as usize - 1;
            assert!(run < totals.len(), "there are more runs of keys than the outputs hold");
            run_keys.set(run, key);
            totals.set(run, so_far.total);
            if near[k + 2].is_none() {
                count.set(0, so_far.runs);
            }
        }
    });
}
