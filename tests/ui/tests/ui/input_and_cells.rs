use warpsmith::{Device, Grid};
use warpsmith_tests::outputs::scatter;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let mut places = device.zeros(3)?;
    scatter::launch(&device, Grid::linear(3), &places, &mut places)
}
