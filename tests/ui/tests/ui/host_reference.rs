use warpsmith::{Device, Grid};
use warpsmith_tests::generics::{Page, add_pages};

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    add_pages::launch(&device, Grid::linear(1), Page(1), &Page(2), &mut device.zeros(1)?)
}
