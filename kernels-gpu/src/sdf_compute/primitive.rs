//! The exact distance and gradient of each simple shape, in its own frame.

use warpsmith::prelude::*;

use super::Sample;
use super::vector::{Vec3, largest, length};

/// The half-space below the plane y = 0.
#[inline(always)]
pub fn ground(point: Vec3) -> Sample {
    Sample::new(point[1], Vector([0.0, 1.0, 0.0]))
}

/// A box with the half extents `half`. Shrunk to a point or a line and then grown, it is a sphere or a
/// capsule.
#[inline(always)]
pub fn cuboid(point: Vec3, half: Vec3) -> Sample {
    let beyond = point.map(f32::abs) - half;
    let (outside, most) = (beyond.map(|x| x.max(0.0)), largest(beyond));
    let gap = length(outside);
    let gradient = if gap > 0.0 {
        outside * gap.recip()
    } else if beyond[0] == most {
        Vector([1.0, 0.0, 0.0])
    } else if beyond[1] == most {
        Vector([0.0, 1.0, 0.0])
    } else {
        Vector([0.0, 0.0, 1.0])
    };
    Sample::new(gap + most.min(0.0), gradient.zip_map(point, f32::copysign))
}

/// A rectangle revolved about the y axis, with its centre at the radius `ring`. With `ring` 0 it is a
/// cylinder. With `half` 0 it is a circle, which grows into a torus.
#[inline(always)]
pub fn revolved(Vector([x, y, z]): Vec3, half: Vec3, ring: f32) -> Sample {
    let radius = (x * x + z * z).sqrt();
    let section = cuboid(
        Vector([radius - ring, y, 0.0]),
        Vector([half[0], half[1], f32::MAX]),
    );
    let [cos, sin] = match radius > 0.0 {
        true => [x / radius, z / radius],
        false => [1.0, 0.0],
    };
    let [outward, upward, _] = section.gradient;
    Sample::new(
        section.distance,
        Vector([outward * cos, upward, outward * sin]),
    )
}
