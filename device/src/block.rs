//! The block: the threads that share memory and barriers.

use crate::generator::{flattened, keep_rolled};
use crate::group::{Warp, present};
use crate::{Plain, Shared, generator, grid, hardware, shared, warp};

type Present = present::Present<Warp>;

/// The most threads that a block can have, on every GPU.
pub const MAX_THREADS: usize = 1024;

/// This block's place in the grid, as x, y and z: CUDA's `blockIdx`.
#[doc(alias = "blockIdx")]
#[inline]
pub fn position() -> [u32; 3] {
    hardware::block_position()
}

/// The threads of a block along x, y and z: CUDA's `blockDim`.
#[doc(alias = "blockDim")]
#[inline]
pub fn shape() -> [u32; 3] {
    hardware::block_shape()
}

/// The number of threads in a block.
#[inline]
pub fn threads() -> usize {
    let [x, y, z] = shape();
    (x * y * z) as usize
}

/// This block's number within the launch, from 0 to [`grid::blocks`], with x counting fastest.
#[inline]
pub fn index() -> usize {
    let ([x, y, z], [width, height, _]) = (position(), grid::shape());
    // A grid is under 2^16 blocks high and deep, so the row fits 32 bits.
    (flattened(z) * height + flattened(y)) as usize * width as usize + x as usize
}

/// A barrier, CUDA's `__syncthreads`: waits for every thread of the block, and makes their writes visible.
///
/// All threads that have not returned must reach the same call.
#[doc(alias("__syncthreads", "barrier"))]
#[inline(always)]
pub fn sync() {
    hardware::barrier();
}

/// CUDA's `__syncthreads_count`: a [`sync`] that also counts the threads whose `vote` is true.
#[doc(alias = "__syncthreads_count")]
#[inline(always)]
pub fn sync_count(vote: bool) -> usize {
    hardware::barrier_count(vote.into()) as usize
}

/// CUDA's `__syncthreads_or`: a [`sync`] that also says whether any thread's `vote` is true.
#[doc(alias = "__syncthreads_or")]
#[inline(always)]
pub fn sync_any(vote: bool) -> bool {
    sync_count(vote) != 0
}

/// CUDA's `__syncthreads_and`: a [`sync`] that also says whether every thread's `vote` is true.
#[doc(alias = "__syncthreads_and")]
#[inline(always)]
pub fn sync_all(vote: bool) -> bool {
    !sync_any(!vote)
}

/// Combines a value from each thread of the block, like CUB's `BlockReduce`. Every thread gets the result.
///
/// The values are combined in thread order, so `combine` must be associative but need not be commutative. Every thread
/// that has not returned must make the call, as for [`sync`].
#[doc(alias = "BlockReduce")]
#[inline(always)]
pub fn reduce<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let (lanes, totals) = (Present::now(), shared![T; MAX_WARPS]);
    let of_warp = lanes.reduce(value, &combine);
    if lanes.is_first() {
        totals.set(warp::index(), of_warp);
    }
    let total = match sync_warps(lanes) {
        None => fold(totals, threads().div_ceil(warp::LANES), &combine),
        Some(present) => fold_chosen(totals, present, &combine),
    };
    // The next call must not overwrite the totals while a thread still reads them.
    sync();
    total
}

/// An inclusive prefix scan over the block, like CUB's `BlockScan::InclusiveScan`: combines the values of the threads
/// up to and including this one. The rules of [`reduce`] apply.
#[doc(alias("BlockScan", "InclusiveScan", "InclusiveSum", "prefix sum"))]
#[inline(always)]
pub fn inclusive_scan<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let lanes = Present::now();
    let in_warp = lanes.inclusive_scan(value, &combine);
    before_warp(lanes, in_warp, &combine).map_or(in_warp, |before| combine(before, in_warp))
}

/// An exclusive prefix scan over the block, like CUB's `BlockScan::ExclusiveScan`: combines `first` with the values of
/// the threads before this one. The rules of [`reduce`] apply.
#[doc(alias("BlockScan", "ExclusiveScan", "ExclusiveSum", "prefix sum"))]
#[inline(always)]
pub fn exclusive_scan<T: Plain>(first: T, value: T, combine: impl Fn(T, T) -> T) -> T {
    let lanes = Present::now();
    let in_warp = lanes.inclusive_scan(value, &combine);
    let before = before_warp(lanes, in_warp, &combine);
    lanes.shift(
        before.map_or(first, |before| combine(first, before)),
        in_warp,
        &combine,
    )
}

const MAX_WARPS: usize = MAX_THREADS / warp::LANES;

/// A [`sync`] that also finds which warps are still running. Returns `None` if all are, and otherwise a mask with a bit
/// for each.
#[inline(always)]
fn sync_warps(lanes: Present) -> Option<u32> {
    if generator::whole_block_is_here() {
        sync();
        return None;
    }
    let warps = threads().div_ceil(warp::LANES);
    if sync_count(lanes.is_first()) == warps {
        return None;
    }
    let (mut present, mut warp) = (0, 0);
    while warp < warps {
        keep_rolled();
        present |= u32::from(sync_any(warp::index() == warp)) << warp;
        warp += 1;
    }
    Some(present)
}

/// The total of the warps before this one, given each thread's scan within its own.
#[inline(always)]
fn before_warp<T: Plain>(lanes: Present, in_warp: T, combine: &impl Fn(T, T) -> T) -> Option<T> {
    let totals = shared![T; MAX_WARPS];
    if lanes.is_last() {
        totals.set(warp::index(), in_warp);
    }
    let before = match sync_warps(lanes).map(|present| present & ((1 << warp::index()) - 1)) {
        None => (warp::index() > 0).then(|| fold(totals, warp::index(), combine)),
        Some(earlier) => (earlier != 0).then(|| fold_chosen(totals, earlier, combine)),
    };
    sync();
    before
}

/// Combines the values whose bits are set in `chosen`, which must not be zero.
#[inline(always)]
fn fold_chosen<T: Plain>(values: Shared<T>, chosen: u32, combine: &impl Fn(T, T) -> T) -> T {
    let mut total = values.get(chosen.trailing_zeros() as usize % MAX_WARPS);
    present::for_others(
        chosen,
        MAX_WARPS,
        #[inline(always)]
        |i| total = combine(total, values.get(i)),
    );
    total
}

#[inline(always)]
fn fold<T: Plain>(values: Shared<T>, count: usize, combine: &impl Fn(T, T) -> T) -> T {
    (1..count).fold(values.get(0), |total, i| combine(total, values.get(i)))
}
