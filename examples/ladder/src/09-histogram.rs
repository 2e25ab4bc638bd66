//! Atomics: a histogram of bytes.
//!
//! An `Out` suits a kernel in which each thread has its own elements. In a histogram the data decides where a thread
//! writes, so the output is `Cells`, of which any thread can write any element. Two threads may then count the same
//! byte at once, and `atomic(i).add(1)`, CUDA's `atomicAdd`, makes sure that neither count is lost.
//!
//! Atomics on one address wait for each other. So each block counts in shared memory first, and adds its counts to the
//! global ones only at the end.

use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

const BINS: usize = 256;

/// Adds the number of times that each byte occurs to `counts`. A block has one thread for each bin.
#[kernel(block = BINS)]
fn histogram(bytes: &[u8], counts: Cells<u32>) {
    let of_block = shared![u32; BINS];
    let bin = thread::index_in_block();

    // Shared memory starts with unspecified contents.
    of_block.set(bin, 0);
    block::sync();

    // `grid::stride` is a grid-stride loop with no output: each index goes to one thread of the launch.
    for i in grid::stride(bytes.len()) {
        of_block.atomic(usize::from(bytes[i])).add(1);
    }
    block::sync();

    counts.atomic(bin).add(of_block.get(bin));
}

/// Counts the letters of a text, and compares the counts with the host's.
pub fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let text = b"the quick brown fox jumps over the lazy dog ".repeat(500);
    let bytes = device.upload(&text)?;
    let mut counts = device.zeros(BINS)?;

    histogram::launch(&device, Grid::blocks([4, 1, 1]), &bytes, &mut counts)?;

    let mut expected = [0; BINS];
    for &byte in &text {
        expected[usize::from(byte)] += 1;
    }
    let counts = counts.download()?;
    assert_eq!(counts, expected);
    println!("`o` occurs {} times", counts[usize::from(b'o')]);
    Ok(())
}
