use warpsmith::{Device, Grid};
use warpsmith_tests::elementwise::saxpy;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let mut y = device.zeros(4)?;
    saxpy::launch(&device, Grid::linear(3), 2.0, &*y.slice(0..3)?, &mut *y.slice_mut(1..4)?)
}
