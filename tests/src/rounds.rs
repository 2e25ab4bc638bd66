//! Threads that exchange values, where the compiler drops a guard or unrolls a loop.

use warpsmith::prelude::*;

/// Each 32 threads of the launch have a row, and add up their numbers by warps and by groups of eight.
#[kernel]
pub fn sums_by_row(rows: usize, out: Cells<[u32; 2]>) {
    let i = thread::index();
    if i / 32 < rows {
        let add = |a, b| a + b;
        out.set(
            i,
            [
                warp::reduce(i as u32, add),
                Lanes::<8>::reduce(i as u32, add),
            ],
        );
    }
}

/// In each round a thread takes its neighbour's value, through shared memory and then by a shuffle.
#[kernel(block = 64)]
pub fn passed_round(amounts: &[u32], out: Cells<u32>) {
    let (ring, i) = (shared![u32; 64], thread::index_in_block());
    let mut value = i as u32;
    for &amount in amounts {
        ring.set(i, value);
        block::sync();
        value = warp::shuffle_xor(ring.get((i + 1) % 64), 1).wrapping_mul(3) ^ amount;
        block::sync();
    }
    out.set(i, value);
}
