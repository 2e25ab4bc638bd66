//! Kernels whose threads are independent of each other.

use warpsmith::prelude::*;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
    for (i, y) in y.owned() {
        *y += a * x[i];
    }
}

#[kernel]
pub fn roots(x: &[f32], single: Out<f32>, double: Out<f64>) {
    for (i, (single, double)) in single.owned().zip(double.owned()) {
        *single = x[i].sqrt();
        *double = f64::from(x[i]).sqrt();
    }
}

#[kernel]
pub fn add(amount: u32, values: Out<u32>) {
    for (_, value) in values.owned() {
        *value += amount;
    }
}

/// Adds each element's index to it, which exposes an element that is visited twice or never.
#[kernel]
pub fn add_index(values: Out<u64>) {
    for (i, value) in values.owned() {
        *value += i as u64;
    }
}

#[kernel]
pub fn length(values: &[f32], length: Out<usize>) {
    for (_, length) in length.owned() {
        *length = values.len();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C, align(16))]
pub struct Quad(pub [f32; 4]);

#[kernel]
pub fn copy_quads(from: &[Quad], to: Out<Quad>) {
    for (i, to) in to.owned() {
        *to = from[i];
    }
}

#[kernel]
pub fn sum_quads(from: &[Quad], to: Out<f32>) {
    for (i, to) in to.owned() {
        *to = from[i].0.iter().sum();
    }
}

#[kernel]
pub fn positions(positions: Out<[[u32; 3]; 4]>) {
    for (_, out) in positions.owned() {
        *out = [
            thread::position(),
            block::position(),
            block::shape(),
            grid::shape(),
        ];
    }
}
