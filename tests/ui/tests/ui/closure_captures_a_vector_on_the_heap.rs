use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

#[kernel]
fn fill(f: impl Fn(usize) -> f32, values: Out<f32>) {
    for (i, value) in values.owned() {
        *value = f(i);
    }
}

fn main() -> warpsmith::Result<()> {
    let (device, table) = (Device::best()?, vec![1.0]);
    fill::launch(&device, Grid::linear(1), move |i| table[i], &mut device.zeros(1)?)
}
