//! The broad phase against loops over all boxes.

mod pairs;
mod rays;

use fastrand::Rng;
use warpsmith_kernels::broadphase::{Aabb, Error};
use warpsmith_kernels::glam::Vec3;

type Outcome = Result<(), Error>;

fn point(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

/// Boxes in a cube about the origin, whose half edges are up to `size`.
fn scattered(count: usize, side: f32, size: impl Fn(&mut Rng) -> f32) -> Vec<Aabb> {
    let rng = &mut Rng::with_seed(count as u64);
    (0..count)
        .map(|_| Aabb::around((point(rng) - 0.5) * side, point(rng) * size(rng)))
        .collect()
}

/// Unit cubes that fill a cube, and so touch exactly.
fn lattice(side: u32) -> Vec<Aabb> {
    let cube = |i: u32| {
        let min = Vec3::from([i % side, i / side % side, i / side / side].map(|k| k as f32 - 2.0));
        Aabb {
            min,
            max: min + 1.0,
        }
    };
    (0..side.pow(3)).map(cube).collect()
}
