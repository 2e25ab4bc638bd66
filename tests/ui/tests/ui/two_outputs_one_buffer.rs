use warpsmith::{Device, Grid};
use warpsmith_tests::outputs::chunks;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let mut out = device.zeros(3)?;
    chunks::launch(&device, Grid::linear(1), &mut out, &mut out)
}
