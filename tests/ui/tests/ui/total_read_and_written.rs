use warpsmith::{Device, Grid, Total};
use warpsmith_tests::collecting::divide;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let (mut values, mut total, mut count) = (device.zeros(3)?, Total::new(&device)?, Total::new(&device)?);
    divide::launch(&device, Grid::linear(3), total.buffer(), &mut values, &mut total, &mut count)
}
