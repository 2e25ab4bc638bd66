//! Finding a race condition with the checker.
//!
//! The type `Out` rules out races on outputs, but the compiler cannot do that for shared memory. A missing barrier
//! there gives a wrong result on a GPU only now and then, so ordinary tests can miss it.
//!
//! `Device::checked()` is the simulator with its checker. It reports when two threads use one cell, one of them writes
//! it, and no barrier lies between the two, so it does not depend on bad luck. To check any program that opens
//! `Device::best()`, set `WARPSMITH_CHECK=1`.

use warpsmith::prelude::*;
use warpsmith::{Device, Error, Grid};

const THREADS: usize = 64;

/// Replaces each of `THREADS` values with the sum of all the values up to it. It is right only with `has_barrier`.
#[kernel(block = THREADS)]
fn running_sum(has_barrier: bool, values: Out<u32>) {
    let sums = shared![u32; THREADS];
    for (i, value) in values.owned() {
        for distance in [1, 2, 4, 8, 16, 32] {
            sums.set(i, *value);
            block::sync();
            if i >= distance {
                *value += sums.get(i - distance);
            }
            // Without this, a fast thread can overwrite its cell in the next round while a slow thread still reads it.
            if has_barrier {
                block::sync();
            }
        }
    }
}

/// Runs the kernel without its second barrier, and then with it.
pub fn main() -> warpsmith::Result<()> {
    let device = Device::checked()?;
    let run = |has_barrier| {
        let mut values = device.filled(THREADS, 1)?;
        running_sum::launch(&device, Grid::linear(THREADS), has_barrier, &mut values)?;
        values.download()
    };

    let Err(Error::Finding(finding)) = run(false) else {
        panic!("the checker should have stopped the kernel");
    };
    println!("without the barrier: {finding}");
    assert!(finding.to_string().contains("data race"));

    assert!(run(true)?.into_iter().eq(1..=THREADS as u32));
    println!("with the barrier, the checker finds nothing");
    Ok(())
}
