//! Has a generic kernel and a closure, which are compiled when the program is linked.

use std::ops::Mul;

use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

/// A second build changes it, to show that a new table of kernels replaces the last.
const OFFSET: f32 = if option_env!("EDITED").is_some() {
    7.0
} else {
    5.0
};

#[kernel]
fn scale<T: Plain + Mul<Output = T>>(factor: T, values: Out<T>) {
    for (_, value) in values.owned() {
        *value = *value * factor;
    }
}

fn main() -> warpsmith::Result<()> {
    let device = Device::checked()?;
    let mut values = device.upload(&[1.0f32, 2.0])?;
    scale::launch(&device, Grid::linear(2), 3.0, &mut values)?;
    let gain = 1.0 + std::env::args().count() as f32;
    values.map_in_place(move |value| value * gain + OFFSET)?;
    assert_eq!(values.download()?, [6.0 + OFFSET, 12.0 + OFFSET]);
    println!("the program's kernels ran, with the offset {OFFSET}");
    Ok(())
}
