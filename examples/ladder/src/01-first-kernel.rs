//! A first kernel: `y = a * x + y`, which BLAS calls saxpy.
//!
//! A kernel is a function that many GPU threads run at once. `#[kernel]` compiles it for the GPU, and also writes
//! `saxpy::launch`, which takes a device, a grid of threads, and then the kernel's own parameters.
//!
//! Every thread can read all of a slice. An `Out` is an output that is split among the threads: `owned()` is a
//! grid-stride loop that gives each thread its own elements and no others. So the kernel needs no `unsafe`, and is
//! right for any number of threads.

use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

/// Adds `a` times `x` to `y`.
#[kernel]
fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
    for (i, y) in y.owned() {
        *y += a * x[i];
    }
}

/// Runs the kernel, and checks its result.
pub fn main() -> warpsmith::Result<()> {
    // This is a GPU if the machine has one, and otherwise the simulator.
    let device = Device::best()?;
    let x = device.upload(&[1.0, 2.0, 3.0])?;
    let mut y = device.upload(&[10.0, 20.0, 30.0])?;

    // A launch only queues the kernel. The download waits for it.
    saxpy::launch(&device, Grid::linear(y.len()), 2.0, &x, &mut y)?;
    let result = y.download()?;

    assert_eq!(result, [12.0, 24.0, 36.0]);
    println!("{result:?} on {device}");
    Ok(())
}
