use warpsmith::{Device, Grid};
use warpsmith_tests::elementwise::add;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let mut part = device.zeros(3)?.slice_mut(1..2)?;
    add::launch(&device, Grid::linear(1), 1, &mut part)
}
