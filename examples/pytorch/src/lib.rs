//! The kernels of SwiGLU, `silu(gate) * up`, and of its gradients. `python/swiglu/` makes a PyTorch op of them.

#![cfg_attr(target_os = "cuda", no_std)]

use core::ops::{Add, Div, Mul, Neg, Sub};

use warpsmith::Float;
use warpsmith::prelude::*;

/// `f32` for training, and `f64` for `gradcheck`, whose finite differences need the precision.
pub trait Real:
    Plain
    + Float
    + From<f32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
}

impl Real for f32 {}
impl Real for f64 {}

fn sigmoid<T: Real>(x: T) -> T {
    T::from(1.0) / (T::from(1.0) + (-x).exp())
}

/// Computes `silu(gate) * up` in one pass over memory.
#[kernel(instances(f32, f64))]
pub fn forward<T: Real>(gate: &[T], up: &[T], out: Out<T>) {
    for (i, out) in out.owned() {
        *out = gate[i] * sigmoid(gate[i]) * up[i];
    }
}

/// Computes the gradients of both inputs from `grad`, the gradient of the output.
#[kernel(instances(f32, f64))]
pub fn backward<T: Real>(grad: &[T], gate: &[T], up: &[T], grad_gate: Out<T>, grad_up: Out<T>) {
    for (i, (grad_gate, grad_up)) in grad_gate.owned().zip(grad_up.owned()) {
        let s = sigmoid(gate[i]);
        *grad_gate = grad[i] * up[i] * s * (T::from(1.0) + gate[i] * (T::from(1.0) - s));
        *grad_up = grad[i] * gate[i] * s;
    }
}

#[cfg(not(target_os = "cuda"))]
mod python;
