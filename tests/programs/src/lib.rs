//! A library that uses `std`, and so ships no kernel.

#![allow(missing_docs, reason = "these are test fixtures")]

use std::ops::Add;

use warpsmith::prelude::*;
use warpsmith::{Buffer, Grid, Result};

#[kernel]
pub fn number(values: Out<u32>) {
    for (i, value) in values.owned() {
        *value = std::cmp::min(i as u32, 2);
    }
}

#[kernel]
fn shift<T: Plain + Add<Output = T>>(by: T, values: Out<T>) {
    for (_, value) in values.owned() {
        *value = *value + by;
    }
}

pub fn shifted<T: Plain + Add<Output = T>>(values: &mut Buffer<T>, by: T) -> Result<Vec<T>> {
    let (device, grid) = (values.device().clone(), Grid::linear(values.len()));
    shift::launch(&device, grid, by, values)?;
    values.download()
}

/// A function whose closures are defined in this library, and not in the program that calls it.
#[inline(never)]
pub fn doubled_and_squared(values: &Buffer<u32>) -> Result<[Vec<u32>; 2]> {
    Ok([
        values.map(|x| x * 2)?.download()?,
        values.map(|x| x * x)?.download()?,
    ])
}

#[track_caller]
pub fn mapped(
    values: &Buffer<u32>,
    f: impl Fn(u32) -> u32 + Copy + Send + 'static,
) -> Result<Vec<u32>> {
    values.map(f)?.download()
}
