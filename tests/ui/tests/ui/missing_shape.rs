use warpsmith::{Device, Grid};
use warpsmith_tests::outputs::even_rows;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    even_rows::launch(&device, Grid::linear(3), &mut device.zeros::<u32>(6)?)
}
