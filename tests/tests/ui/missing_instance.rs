use warpsmith::{Device, Grid};
use warpsmith_tests::generics::scale;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    scale::launch::<i8>(&device, Grid::linear(3), 2, &mut device.zeros(3)?)
}
