use warpsmith::{Device, Grid};
use warpsmith_tests::elementwise::add;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let mut values = device.zeros(3)?;
    let params = add::params().amount(1).values(&mut values);
    values.download()?;
    params.launch(&device, Grid::linear(3))
}
