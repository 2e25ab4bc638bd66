//! Shared memory and a barrier: a moving sum.
//!
//! Threads are launched in blocks, and the threads of a block have some fast memory in common. `shared!` declares an
//! array there, as `__shared__` does in CUDA C++. Here each input is needed by eight neighbouring threads, so the block
//! loads it from global memory once, and the threads read it from shared memory.
//!
//! `block::sync()` is a barrier, CUDA's `__syncthreads()`: no thread goes on until the whole block has reached it.

use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

const THREADS: usize = 128;
const WINDOW: usize = 8;

/// Sets `sums[i]` to the sum of `input[i..i + WINDOW]`. Beyond its end, the input counts as zeros.
#[kernel(block = THREADS)]
fn moving_sum(input: &[u32], sums: Out<u32>) {
    // Any thread can write any cell of this, so it has `get` and `set` and hands out no references.
    let tile = shared![u32; THREADS + WINDOW];
    let me = thread::index_in_block();
    let load = |i: usize| input.get(i).copied().unwrap_or(0);

    // Every thread must reach each barrier. `lockstep` is `owned` for such loops: all threads of a block make the same
    // number of passes, and a thread that is beyond the end of the output gets `None`.
    for (i, sum) in sums.lockstep() {
        tile.set(me, load(i));
        if me < WINDOW {
            // The windows of the block's last threads reach into the next block's inputs.
            tile.set(THREADS + me, load(THREADS + i));
        }
        block::sync(); // The tile is now complete.

        if let Some(sum) = sum {
            *sum = (0..WINDOW).map(|k| tile.get(me + k)).sum();
        }
        block::sync(); // All threads have read the tile, so the next pass may overwrite it.
    }
}

/// Compares the sums with those of a loop on the host.
pub fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let values: Vec<u32> = (0..1000).map(|i| i * i % 97).collect();
    let input = device.upload(&values)?;
    let mut sums = device.empty(values.len())?;

    // Three blocks have fewer threads than there are sums, so each block makes several passes.
    moving_sum::launch(&device, Grid::blocks([3, 1, 1]), &input, &mut sums)?;

    for (i, sum) in sums.download()?.into_iter().enumerate() {
        assert_eq!(sum, values[i..].iter().take(WINDOW).sum::<u32>());
    }
    println!("{} moving sums agree with the host", values.len());
    Ok(())
}
