//! Streams: letting independent kernels overlap.
//!
//! A stream is a queue of work that runs in order. A `Device` comes with one stream, and `device.stream()` adds
//! another, which a launcher takes in the device's place. A GPU may run kernels from different streams at once.
//!
//! In CUDA C++ you must order streams yourself, with events. Here the runtime sees which buffers each launch reads and
//! writes, and makes a stream wait when it needs the results of another. So the results are always those of running the
//! calls in the order of the program.

use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

/// Sets `powers[i]` to `i` to the power of `exponent`.
#[kernel]
fn raise(exponent: u32, powers: Out<u64>) {
    for (i, power) in powers.owned() {
        *power = (i as u64).pow(exponent);
    }
}

/// Adds `terms` to `sums`.
#[kernel]
fn add(terms: &[u64], sums: Out<u64>) {
    for (i, sum) in sums.owned() {
        *sum += terms[i];
    }
}

/// Computes squares and cubes on two streams, and adds them on a third.
pub fn main() -> warpsmith::Result<()> {
    let (device, count) = (Device::best()?, 1000);
    let (first, second) = (device.stream()?, device.stream()?);
    let (mut squares, mut cubes) = (device.empty(count)?, device.empty(count)?);
    let grid = Grid::linear(count);

    // These two write different buffers, so they may overlap.
    raise::launch(&first, grid, 2, &mut squares)?;
    raise::launch(&second, grid, 3, &mut cubes)?;
    // This one uses both buffers, so it waits for both streams.
    add::launch(&device, grid, &squares, &mut cubes)?;

    for (i, sum) in (0..).zip(cubes.download()?) {
        assert_eq!(sum, i * i * (i + 1));
    }
    println!("{count} sums from three streams agree with the host");
    Ok(())
}
