//! The activation Mish, `x * tanh(softplus(x))`, as a custom op of candle. These are its kernels, and `op` is the rest.

#![cfg_attr(target_os = "cuda", no_std)]

use warpsmith::prelude::*;

fn tanh_of_softplus(x: f32) -> f32 {
    x.exp().ln_1p().tanh()
}

/// Computes Mish of each element.
#[kernel]
pub fn forward(x: &[f32], y: Out<f32>) {
    for (i, y) in y.owned() {
        *y = x[i] * tanh_of_softplus(x[i]);
    }
}

/// Computes the gradient of the input from `grad`, the gradient of the output.
#[kernel]
pub fn backward(x: &[f32], grad: &[f32], out: Out<f32>) {
    for (i, out) in out.owned() {
        let (t, sigmoid) = (tanh_of_softplus(x[i]), 1.0 / (1.0 + (-x[i]).exp()));
        *out = grad[i] * (t + x[i] * sigmoid * (1.0 - t * t));
    }
}

#[cfg(not(target_os = "cuda"))]
mod op;
#[cfg(not(target_os = "cuda"))]
mod storage;

#[cfg(not(target_os = "cuda"))]
pub use {op::mish, op::mish_backward, storage::synchronize};
