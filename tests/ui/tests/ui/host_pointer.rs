use warpsmith::{Device, Grid};
use warpsmith_tests::options::unchecked::reverse_bits;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let (words, mut to, mut copy) = ([1u32], device.zeros(1)?, device.zeros(1)?);
    unsafe { reverse_bits::launch(&device, Grid::linear(1), 1, words.as_ptr(), &mut to, &mut copy) }
}
