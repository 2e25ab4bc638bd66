//! Vectors of three numbers, for the families that work in space.

use core::ops::{Add, Mul};

use warpsmith::Vector;

pub type Triple<T> = Vector<T, 3>;

#[inline(always)]
pub fn dot<T: Copy + Add<Output = T> + Mul<Output = T>>(a: Triple<T>, b: Triple<T>) -> T {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
