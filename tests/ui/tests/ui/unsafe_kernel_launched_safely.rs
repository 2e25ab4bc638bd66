use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

#[kernel]
unsafe fn risky() {}

fn main() -> warpsmith::Result<()> {
    risky::launch(&Device::best()?, Grid::linear(1))
}
