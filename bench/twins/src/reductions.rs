//! Sums and running sums that the threads of a block compute together, of the kinds in cuda-samples.

use warpsmith::prelude::*;

/// A sum for each block: two elements a pass in a grid-stride loop, and then a tree in shared memory.
#[kernel]
pub fn reduce_tree(input: &[i32], n: u32, sums: Cells<i32>) {
    let (partial, t) = (dynamic_shared::<i32>(), thread::index_in_block());
    let size = block::shape()[0];
    let (mut i, mut sum) = (block::position()[0] * 2 * size + t as u32, 0);
    while i < n {
        sum += input[i as usize];
        if i + size < n {
            sum += input[(i + size) as usize];
        }
        i += 2 * size * grid::shape()[0];
    }
    partial.set(t, sum);
    block::sync();
    let mut half = size as usize / 2;
    while half > 0 {
        if t < half {
            partial.set(t, partial.get(t) + partial.get(t + half));
        }
        block::sync();
        half /= 2;
    }
    if t == 0 {
        sums.set(block::index(), partial.get(0));
    }
}

/// The dot products of many pairs of vectors. A block takes one pair at a time.
#[kernel(block = 256)]
pub fn scalar_products(a: &[f32], b: &[f32], length: usize, out: Cells<f32>) {
    let (partial, t) = (shared![f32; 256], thread::index_in_block());
    for v in (block::index()..out.len()).step_by(grid::blocks()) {
        let range = v * length..(v + 1) * length;
        let pairs = a[range.clone()].iter().zip(&b[range]);
        partial.set(t, pairs.skip(t).step_by(256).map(|(a, b)| a * b).sum());
        for level in (0..8).rev() {
            block::sync();
            if t < 1 << level {
                partial.set(t, partial.get(t) + partial.get(t + (1 << level)));
            }
        }
        if t == 0 {
            out.set(v, partial.get(0));
        }
        block::sync();
    }
}

fn scan_lanes(mut value: i32) -> i32 {
    let mut distance = 1;
    while distance < 32 {
        let below = warp::shuffle_up(value, distance);
        if warp::lane() >= distance {
            value += below;
        }
        distance *= 2;
    }
    value
}

/// The running sums within each block, by shuffles, and each block's total.
#[kernel]
pub fn shuffle_scan(data: Cells<i32>, totals: Cells<i32>) {
    let (sums, lane, warp) = (shared![i32; 32], warp::lane(), warp::index());
    let mut value = scan_lanes(data.get(thread::index()));
    if lane == 31 {
        sums.set(warp, value);
    }
    block::sync();
    if warp == 0 {
        let own = if lane < block::threads() / 32 {
            sums.get(lane)
        } else {
            0
        };
        sums.set(lane, scan_lanes(own));
    }
    block::sync();
    if warp > 0 {
        value += sums.get(warp - 1);
    }
    data.set(thread::index(), value);
    if thread::index_in_block() == block::threads() - 1 {
        totals.set(block::index(), value);
    }
}
