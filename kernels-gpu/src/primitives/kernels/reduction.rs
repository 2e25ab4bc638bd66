//! Reductions, of all the input and of each of its segments.

use core::sync::atomic::Ordering;

use warpsmith::prelude::*;
use warpsmith::warp::LANES;

use crate::primitives::chain::HEADER;
use crate::primitives::columns::{Columns, of_run, whole_chunk};
use crate::primitives::{Add, ArgMax, ArgMin, Dot, Folding, Max, Min, Row};

pub const THREADS: usize = 256;
/// Four 32-bit elements are the widest load.
const RUN: usize = 4;
/// The loads that a thread has in flight, which hide the latency of memory.
pub const ROUNDS: usize = 4;
/// About two waves of blocks on the largest GPUs. It is a constant, and not a property of the device, because it
/// determines the order of the operations, and so the rounding of a float result.
const MOST_BLOCKS: usize = 2048;

/// The elements that each block reduces.
#[inline(always)]
pub fn span(len: usize) -> usize {
    const CHUNK: usize = THREADS * RUN * ROUNDS;
    (len.saturating_sub(1) / (MOST_BLOCKS * CHUNK) + 1) * CHUNK
}

/// Each block reduces its span, and the one that ends last reduces their results, in their order.
#[kernel(block = THREADS, instances(
    Add<u32>, Add<i32>, Add<f32>, Add<f64>, Dot<f32>, Dot<f64>,
    Min<i32>, Min<f32>, Min<f64>, Max<i32>, Max<f32>, Max<f64>, ArgMin<f32>, ArgMax<f32>,
))]
pub fn reduce<F: Folding>(
    fold: F,
    inputs: Columns<F::Input>,
    status: Cells<u64>,
    result: Cells<F::Value>,
) {
    let combine = of_totals(fold);
    let (thread, span) = (thread::index_in_block(), span(inputs.len()));
    let start = block::index() * span;
    let range = [start, inputs.len().min(start + span)];
    // Runs of at most 16 bytes, and as few rounds at a time as keep `ptxas` from spilling.
    let own = if const { size_of::<F::Value>() > 8 } {
        reduce_range::<F, RUN, 2>(fold, inputs, range)
    } else if const { size_of::<<F::Input as Row>::A>() <= 4 } {
        reduce_range::<F, RUN, 1>(fold, inputs, range)
    } else {
        reduce_range::<F, { RUN / 2 }, 2>(fold, inputs, range)
    };

    let partials = status.slice(HEADER..status.len()).cast();
    let is_last = thread == 0 && {
        partials.set(block::index(), own);
        status.atomic(0).ordering(Ordering::AcqRel).add(1) + 1 == grid::blocks() as u64
    };
    if block::sync_any(is_last) {
        const EACH: usize = MOST_BLOCKS / THREADS;
        let mut total = fold.identity();
        for other in thread * EACH..grid::blocks().min((thread + 1) * EACH) {
            total = combine(total, partials.get(other));
        }
        let total = block::reduce(total, combine);
        if thread == 0 {
            result.set(0, total);
        }
    }
}

/// A block reduces one segment at a time. Its threads must be whole warps.
#[kernel(instances(Add<u32>, Add<f32>, Add<f64>))]
pub fn reduce_segments<F: Folding>(
    fold: F,
    inputs: Columns<F::Input>,
    starts: &[u32],
    results: Cells<F::Value>,
) {
    let mut segment = block::index();
    while segment < results.len() {
        let (start, end) = (starts[segment] as usize, starts[segment + 1] as usize);
        assert!(start <= end, "the starts of the segments must not fall");
        assert!(end <= inputs.len(), "a segment ends past the input");
        // A segment can start anywhere, so its loads are of one element.
        let total = reduce_range::<F, 1, ROUNDS>(fold, inputs, [start, end]);
        if thread::index_in_block() == 0 {
            results.set(segment, total);
        }
        segment += grid::blocks();
    }
}

/// The whole block reduces the indices from `start` to `end`.
///
/// The first loop takes whole, aligned chunks. The second takes all that is left, `FEW` rounds at a time,
/// to save registers. Both combine a chunk's values in the same order.
#[inline(always)]
fn reduce_range<F: Folding, const RUN: usize, const FEW: usize>(
    fold: F,
    inputs: Columns<F::Input>,
    [start, end]: [usize; 2],
) -> F::Value {
    let (identity, value) = (fold.identity(), |i, row| fold.value(i, row));
    let (chunk, warps) = (LANES * RUN * ROUNDS, block::threads() / LANES);
    // If the fold commutes, the warps interleave their chunks, so that together they read contiguous memory.
    // Otherwise each warp needs a contiguous range of its own, to keep the order.
    let (start, step, end) = if F::MAY_SWAP {
        (start + warp::index() * chunk, warps * chunk, end)
    } else {
        let stretch = (end - start).div_ceil(warps * chunk) * chunk;
        let first = start + warp::index() * stretch;
        (first, chunk, end.min(first + stretch))
    };
    let (mut total, mut next) = (identity, 0);
    if start < end
        && let Some(runs) = <F::Input>::runs::<RUN>(inputs, start, end - start)
    {
        while next + LANES * ROUNDS <= (end - start) / RUN {
            let values = whole_chunk(&runs, [start, next], identity, value);
            total = with_rounds::<F, RUN, ROUNDS>(fold, total, values);
            next += step / RUN;
        }
    }
    unroll!(
        1,
        for next in (start + next * RUN..end).step_by(step) {
            unroll!(
                1,
                for part in 0..ROUNDS / FEW {
                    let range = [next + part * FEW * LANES * RUN, end];
                    let values = inputs.chunk_by_rows(range, identity, value);
                    total = with_rounds::<F, RUN, FEW>(fold, total, values);
                }
            );
        }
    );
    if const { size_of::<F::Value>() > 8 } {
        // For values this large, the code below would make `ptxas` spill registers.
        let counts = F::MAY_SWAP || warp::lane() == 0;
        return block::reduce(if counts { total } else { identity }, of_totals(fold));
    }
    // `block::reduce` would spend select instructions on keeping the lanes in order. That is needless here: either
    // the fold commutes, or every lane already has the warp's total.
    let (combine, totals) = (
        of_totals(fold),
        shared![F::Value; block::MAX_THREADS / LANES],
    );
    if F::MAY_SWAP {
        unrolled!(for step in 0..5 => total = combine(total, warp::shuffle_xor(total, 1 << step)));
    }
    if warp::lane() == 0 {
        totals.set(warp::index(), total);
    }
    block::sync();
    let total = (1..warps).fold(totals.get(0), |total, warp| {
        combine(total, totals.get(warp))
    });
    block::sync();
    total
}

/// The operator for two totals.
#[inline(always)]
fn of_totals<F: Folding>(fold: F) -> impl Fn(F::Value, F::Value) -> F::Value + Copy {
    let combine = fold.operator();
    #[inline(always)]
    move |earlier, later| match F::ONE_AT_A_TIME {
        Some(extend) => extend(earlier, later),
        None => combine(earlier, later),
    }
}

/// `total`, combined with this lane's runs, or with the whole warp's if their order matters.
#[inline(always)]
fn with_rounds<F: Folding, const RUN: usize, const N: usize>(
    fold: F,
    mut total: F::Value,
    runs: [[F::Value; RUN]; N],
) -> F::Value {
    if let Some(extend) = F::ONE_AT_A_TIME {
        unrolled!(for round in 0..N => unrolled!(for i in 0..RUN => total = extend(total, runs[round][i])));
        return total;
    }
    let combine = fold.operator();
    unrolled!(for round in 0..N => {
        let part = of_run(combine, runs[round]);
        total = combine(total, if F::MAY_SWAP { part } else { warp::reduce(part, combine) });
    });
    total
}
