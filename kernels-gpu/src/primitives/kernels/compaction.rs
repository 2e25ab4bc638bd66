//! Compaction, in one pass and in the order of the input.

use warpsmith::prelude::*;
use warpsmith::warp::LANES;

use crate::primitives::chain::{before_warp, scan_lanes, take_tile};
use crate::primitives::columns::Columns;
use crate::primitives::{Filtering, Flagged, NonZero, Positions};

const WARPS: usize = 16;
pub const THREADS: usize = WARPS * LANES;
/// Four 32-bit elements are the widest load.
const RUN: usize = 4;
/// A tile of 32-bit outputs takes 32 KiB of shared memory, so larger outputs get one round, or one element.
const ROUNDS: usize = 4;

/// The inputs that one block looks at.
pub const fn tile<Output>() -> usize {
    THREADS
        * match size_of::<Output>() {
            ..=4 => RUN * ROUNDS,
            5..=16 => RUN,
            _ => 1,
        }
}

/// The register limit. A simple filter of numbers gets the most at which three blocks fit on a multiprocessor. Any
/// other gets the most that a block of this size can have, because without a limit `ptxas` spills to fit one more
/// block.
const fn registers<F: Filtering>() -> usize {
    if F::NEEDS_FEW_REGISTERS && size_of::<F::Input>() <= 8 && size_of::<F::Output>() <= 4 {
        40
    } else {
        128
    }
}

/// Each block compacts one tile, and the last writes the number of outputs to `count`.
#[kernel(block = THREADS, registers = registers::<F>(), instances(NonZero<u32>, Flagged<u32>, Positions<u8>))]
pub fn compact<F: Filtering>(
    filter: F,
    inputs: Columns<F::Input>,
    status: Cells<u64>,
    output: Cells<F::Output>,
    count: Cells<u32>,
) {
    if const { tile::<F::Output>() == THREADS * RUN * ROUNDS } {
        compact_tile::<F, RUN, ROUNDS>(filter, inputs, status, output, count);
    } else if const { tile::<F::Output>() == THREADS * RUN } {
        compact_tile::<F, RUN, 1>(filter, inputs, status, output, count);
    } else {
        compact_tile::<F, 1, 1>(filter, inputs, status, output, count);
    }
}

/// Each warp packs its kept elements in shared memory, and writes them contiguously once it knows its offset.
#[inline(always)]
fn compact_tile<F: Filtering, const RUN: usize, const ROUNDS: usize>(
    filter: F,
    inputs: Columns<F::Input>,
    status: Cells<u64>,
    output: Cells<F::Output>,
    count: Cells<u32>,
) {
    let packed = shared![[[[F::Output; RUN]; ROUNDS]; LANES]; WARPS];
    let (packed, tile) = (packed.row(warp::index()).cast(), take_tile(status, 0));
    let start = (tile * WARPS + warp::index()) * LANES * RUN * ROUNDS;
    let kept: [[_; RUN]; ROUNDS] =
        inputs.chunk([start, inputs.len()], None, |i, row| filter.kept(i, row));

    // A warp keeps at most 128 elements in a round, so the rounds' counts fit in the bytes of one word, and a
    // single scan computes the offsets of all rounds.
    const { assert!(LANES * RUN <= u8::MAX as usize && ROUNDS <= size_of::<u32>()) };
    let mut own = 0;
    unrolled!(for round in 0..ROUNDS => unrolled!(for k in 0..RUN => if kept[round][k].is_some() {
        own += 1 << (8 * round);
    }));
    let (below, all) = scan_lanes(u32::wrapping_add, 0, own);
    let mut len = 0;
    unrolled!(for round in 0..ROUNDS => {
        let mut next = len + u32::from(below.to_le_bytes()[round]);
        len += u32::from(all.to_le_bytes()[round]);
        unrolled!(for k in 0..RUN => if let Some(value) = kept[round][k] {
            // The index is always in range. Taking the remainder proves that, and is cheaper than a bounds check's
            // branch.
            packed.set(next as usize % packed.len(), value);
            next += 1;
        });
    });

    let before = before_warp::<_, WARPS>((0, u32::wrapping_add), status, tile, len);
    let own = output.slice(before as usize..before as usize + len as usize);
    unrolled!(for round in 0..ROUNDS => if round * RUN * LANES < own.len() {
        unrolled!(for k in 0..RUN => {
            let i = (round * RUN + k) * LANES + warp::lane();
            if i < own.len() {
                own.set(i, packed.get(i));
            }
        });
    });
    if tile == grid::blocks() - 1 && thread::index_in_block() == THREADS - 1 {
        count.set(0, before + len);
    }
}
