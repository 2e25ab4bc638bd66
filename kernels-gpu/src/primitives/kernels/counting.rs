//! Counting in shared memory, for histograms and for the digits of a sort.

use warpsmith::prelude::*;
use warpsmith::warp::LANES;

use crate::primitives::Row;
use crate::primitives::columns::{Columns, whole_chunk};

/// Large blocks have fewer private histograms to add up.
pub const THREADS: usize = 512;
/// As for a reduction: four of the widest loads are in flight.
const RUN: usize = 4;
const ROUNDS: usize = 4;
/// The inputs that a warp reads at a time, and a block.
const CHUNK: usize = LANES * RUN * ROUNDS;
pub const TILE: usize = THREADS * RUN * ROUNDS;

/// Zeroes the block's private histogram, calls `count` to fill it, and adds it to the global `counts`.
#[inline(always)]
pub fn count_privately(private: Shared<u32>, counts: Cells<u32>, count: impl FnOnce(Shared<u32>)) {
    let bins = || (thread::index_in_block()..private.len()).step_by(THREADS);
    bins().for_each(|bin| private.set(bin, 0));
    block::sync();
    count(private);
    block::sync();
    for bin in bins() {
        let own = private.get(bin);
        if own != 0 {
            counts.atomic(bin).add(own);
        }
    }
}

/// Visits this thread's share of the inputs, for any number of blocks.
#[inline(always)]
pub fn for_each_row<R: Row>(inputs: Columns<R>, visit: impl Fn(R)) {
    let mut start = block::index() * TILE + warp::index() * CHUNK;
    while start < inputs.len() {
        // All the loads come before the first visit, so that they are in flight together.
        let len = CHUNK.min(inputs.len() - start);
        if len == CHUNK
            && let Some(runs) = R::runs(inputs, start, CHUNK)
        {
            let rows: [[_; RUN]; ROUNDS] = whole_chunk(&runs, [start, 0], None, |_, row| Some(row));
            unrolled!(for round in 0..ROUNDS => unrolled!(for k in 0..RUN => {
                if let Some(row) = rows[round][k] {
                    visit(row);
                }
            }));
        } else {
            let mut offset = warp::lane();
            while let Some(row) = R::get(inputs, start, len, offset) {
                visit(row);
                offset += LANES;
            }
        }
        start += grid::blocks() * TILE;
    }
}
