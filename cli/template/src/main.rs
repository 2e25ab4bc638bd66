//! Launches a kernel on the GPU, or on the simulator if there is none.

use hello::saxpy;
use warpsmith::{Device, Grid};

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let x = device.upload(&[1.0, 2.0, 3.0])?;
    let mut y = device.upload(&[10.0, 20.0, 30.0])?;
    saxpy::launch(&device, Grid::linear(y.len()), 2.0, &x, &mut y)?;
    println!("{:?} on {device}", y.download()?);
    Ok(())
}
