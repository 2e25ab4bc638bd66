//! Regular grids of points, and interpolation between the samples on a grid.

use warpsmith::prelude::*;

use super::Sample;
use super::vector::{Vec3, largest, square};

/// A regular grid of points. In the order of its samples, x varies fastest.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Lattice {
    /// The first point.
    pub origin: [f32; 3],
    /// The distance between neighbours.
    pub spacing: f32,
    /// The number of points along each axis, from 2 to 65,536.
    pub shape: [u32; 3],
}

impl Lattice {
    /// A grid with `points` along the longest side. It has the same centre as the box from `low` to `high`,
    /// and reaches at least `margin` beyond it.
    pub fn around([low, high]: [[f32; 3]; 2], margin: f32, points: u32) -> Self {
        let size = Vector(high) - Vector(low) + 2.0 * margin;
        let most = points.saturating_sub(1);
        let spacing = largest(size) / most as f32;
        let cells = size.map(|side| ((side / spacing).ceil() as u32).max(1).min(most));
        let origin = (Vector(low) + Vector(high) - cells.map(|n| n as f32) * spacing) * 0.5;
        Self {
            origin: origin.0,
            spacing,
            shape: cells.map(|n| n + 1).0,
        }
    }

    /// Where the point with these indices is.
    #[inline(always)]
    pub fn point(&self, indices: [usize; 3]) -> [f32; 3] {
        (Vector(self.origin) + Vector(indices).map(|i| i as f32) * self.spacing).0
    }

    /// The position in the buffer of samples of the point with these indices.
    #[inline(always)]
    pub fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.shape[1] as usize + y) * self.shape[0] as usize + x
    }

    /// Interpolates trilinearly inside the grid. Outside, it gives a lower bound on the distance to a surface
    /// within the grid. The path to the nearest point of the grid and the path onward to the surface meet at
    /// a right angle or more, so Pythagoras's theorem cannot overestimate.
    #[inline(always)]
    pub(super) fn interpolate(&self, samples: &[Sample], point: Vec3) -> Sample {
        let last = Vector(self.shape).map(|n| (n - 1) as f32);
        let place = (point - Vector(self.origin)) * self.spacing.recip();
        let within = place.map(|x| x.max(0.0)).zip_map(last, f32::min);
        let corner = within.map(f32::floor).zip_map(last - 1.0, f32::min);
        let Vector([u, v, w]) = within - corner;

        let first = self.index(corner.map(|x| x as u32 as usize).0);
        let (row, layer) = (self.index([0, 1, 0]), self.index([0, 0, 1]));
        let along = |start: usize| samples[start].mix(samples[start + 1], u);
        let near = along(first).mix(along(first + row), v);
        let far = along(first + layer).mix(along(first + layer + row), v);
        let sample = near.mix(far, w);

        // Not `place - within`, which a fused multiply would leave a rounding error away from zero.
        let beyond = place.zip_map(last, |x, last| if x > last { x - last } else { x.min(0.0) })
            * self.spacing;
        if square(beyond) == 0.0 {
            return sample;
        }
        let onward = sample.distance.max(0.0);
        let distance = (square(beyond) + onward * onward).sqrt();
        // Along an axis on which the point is outside, moving it does not move the nearest point of the grid.
        let sideways =
            Vector(sample.gradient).zip_map(beyond, |slope, beyond| match beyond == 0.0 {
                true => slope * onward,
                false => beyond,
            });
        Sample::new(distance, sideways * distance.recip())
    }
}
