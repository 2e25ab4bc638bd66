//! A graph: recording the launches of a step loop once, and replaying them.
//!
//! A simulation launches the same small kernels thousands of times, and the host's cost for each launch can then exceed
//! the GPU's work. `device.graph` records the launches that its closure makes, without running them. Each `replay` then
//! queues all of them with one call to the driver, as a CUDA graph.

use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

const CELLS: usize = 9;

/// One step of heat flow along a rod whose two ends keep their temperatures.
#[kernel]
fn diffuse(old: &[f32], new: Out<f32>) {
    for (i, new) in new.owned() {
        *new = match i == 0 || i == old.len() - 1 {
            true => old[i],
            false => 0.25 * old[i - 1] + 0.5 * old[i] + 0.25 * old[i + 1],
        };
    }
}

/// Heats one end of the rod, and runs until the temperature falls along it in a straight line.
pub fn main() -> warpsmith::Result<()> {
    let (device, grid) = (Device::best()?, Grid::linear(CELLS));
    let mut start = [0.0; CELLS];
    start[0] = 80.0;
    let (mut a, mut b) = (device.upload(&start)?, device.empty(CELLS)?);

    // A graph's buffers are fixed, so they cannot be swapped between replays. It holds a step in each direction instead.
    let mut graph = device.graph(|| {
        diffuse::launch(&device, grid, &a, &mut b)?;
        diffuse::launch(&device, grid, &b, &mut a)
    })?;
    for _ in 0..150 {
        graph.replay()?;
    }

    let temperatures = a.download()?;
    for (i, temperature) in temperatures.iter().enumerate() {
        assert!((temperature - (80.0 - 10.0 * i as f32)).abs() < 0.01);
    }
    println!("after 300 steps: {temperatures:.1?}");
    Ok(())
}
