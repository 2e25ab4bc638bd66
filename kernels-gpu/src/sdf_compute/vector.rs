//! Vectors in space.

use warpsmith::prelude::*;

use crate::triple::Triple;
pub use crate::triple::dot;

pub type Vec3 = Triple<f32>;

#[inline(always)]
pub fn cross(Vector([a, b, c]): Vec3, Vector([x, y, z]): Vec3) -> Vec3 {
    Vector([b * z - c * y, c * x - a * z, a * y - b * x])
}

#[inline(always)]
pub fn square(a: Vec3) -> f32 {
    dot(a, a)
}

#[inline(always)]
pub fn length(a: Vec3) -> f32 {
    square(a).sqrt()
}

/// Normalises `a`. The zero vector stays zero.
#[inline(always)]
pub fn unit(a: Vec3) -> Vec3 {
    a * length(a).max(f32::MIN_POSITIVE).recip()
}

#[inline(always)]
pub fn largest(Vector([x, y, z]): Vec3) -> f32 {
    x.max(y).max(z)
}

#[inline(always)]
pub fn is_finite(Vector([x, y, z]): Vec3) -> bool {
    x.is_finite() && y.is_finite() && z.is_finite()
}

/// Clamps `x` to the range from 0 to 1. Unlike `clamp`, it turns NaN into 0.
#[inline(always)]
#[allow(clippy::manual_clamp)]
pub fn saturate(x: f32) -> f32 {
    x.max(0.0).min(1.0)
}
