//! The kernels. This library is compiled twice: for the host, and for the GPU, which has no `std`.

#![no_std]

use warpsmith::prelude::*;

/// Adds `a` times `x` to `y`.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
    for (i, y) in y.owned() {
        *y += a * x[i];
    }
}
