//! Tests the kernels under the simulator's checker, which finds races and needs no GPU.

use hello::saxpy;
use warpsmith::{Device, Grid};

#[test]
fn saxpy_matches_a_loop_on_the_host() -> warpsmith::Result<()> {
    // Not a multiple of a block, so that the last block is partly idle.
    let x: Vec<f32> = (0..1000).map(|i| i as f32).collect();
    let expected: Vec<f32> = x.iter().map(|x| 1.0 + 2.0 * x).collect();

    let device = Device::checked()?;
    let x = device.upload(&x)?;
    let mut y = device.filled(x.len(), 1.0)?;
    saxpy::launch(&device, Grid::linear(y.len()), 2.0, &x, &mut y)?;
    assert_eq!(y.download()?, expected);
    Ok(())
}
