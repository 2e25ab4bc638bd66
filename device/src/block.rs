//! The block: the threads that share memory and barriers.

use crate::{Plain, Shared, grid, hardware, shared, warp};

/// The most threads that a block can have, on every GPU.
pub const MAX_THREADS: usize = 1024;

/// This block's place in the grid, as x, y and z: CUDA's `blockIdx`.
#[inline]
pub fn position() -> [u32; 3] {
    hardware::block_position()
}

/// The threads of a block along x, y and z: CUDA's `blockDim`.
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
    (z * height + y) as usize * width as usize + x as usize
}

/// Waits for every thread of the block, and makes their writes visible: CUDA's `__syncthreads`.
///
/// All threads that have not returned must reach the same call.
#[inline(always)]
pub fn sync() {
    hardware::barrier();
}

/// [`sync`], which also counts the threads whose `vote` is true.
#[inline(always)]
pub fn sync_count(vote: bool) -> usize {
    hardware::barrier_count(vote.into()) as usize
}

/// [`sync`], which also says whether any thread's `vote` is true.
#[inline(always)]
pub fn sync_any(vote: bool) -> bool {
    sync_count(vote) != 0
}

/// [`sync`], which also says whether every thread's `vote` is true.
#[inline(always)]
pub fn sync_all(vote: bool) -> bool {
    !sync_any(!vote)
}

/// All the block's values, combined in the order of their threads; every thread gets the result.
///
/// `combine` must be associative. Every thread must make the call, as for [`sync`].
#[inline(always)]
pub fn reduce<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let (of_warp, totals) = (warp::reduce(value, &combine), shared![T; MAX_WARPS]);
    if warp::lane() == 0 {
        totals.set(warp::index(), of_warp);
    }
    sync();
    let total = fold(totals, threads().div_ceil(warp::LANES), &combine);
    // The next call must not overwrite the totals while a thread still reads them.
    sync();
    total
}

/// The values of the threads up to this one, combined in order. Otherwise as [`reduce`].
#[inline(always)]
pub fn inclusive_scan<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let in_warp = warp::inclusive_scan(value, &combine);
    before_warp(in_warp, &combine).map_or(in_warp, |before| combine(before, in_warp))
}

/// `first`, combined with the values of the threads before this one. Otherwise as [`reduce`].
#[inline(always)]
pub fn exclusive_scan<T: Plain>(first: T, value: T, combine: impl Fn(T, T) -> T) -> T {
    let in_warp = warp::inclusive_scan(value, &combine);
    let start = before_warp(in_warp, &combine).map_or(first, |before| combine(first, before));
    warp::shift(start, in_warp, &combine)
}

const MAX_WARPS: usize = MAX_THREADS / warp::LANES;

/// The total of the warps before this one, given each thread's scan within its own.
#[inline(always)]
fn before_warp<T: Plain>(in_warp: T, combine: &impl Fn(T, T) -> T) -> Option<T> {
    let totals = shared![T; MAX_WARPS];
    if warp::lane() == warp::threads() - 1 {
        totals.set(warp::index(), in_warp);
    }
    sync();
    let before = (warp::index() > 0).then(|| fold(totals, warp::index(), combine));
    sync();
    before
}

#[inline(always)]
fn fold<T: Plain>(values: Shared<T>, count: usize, combine: &impl Fn(T, T) -> T) -> T {
    (1..count).fold(values.get(0), |total, i| combine(total, values.get(i)))
}
