use warpsmith::{Device, Grid};
use warpsmith_tests::elementwise::saxpy;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let mut y = device.zeros::<f32>(3)?;
    saxpy::params().a(2.0).y(&mut y).launch(&device, Grid::linear(3))
}
