//! The kernels, which `Scene` and `Volume` launch.

use warpsmith::prelude::*;

use super::shading::{self, View};
use super::surface::Surface;
use super::vector::is_finite;
use super::{Field, Hit, Lattice, Limits, Ray, Sample};

/// The field at each point.
#[kernel]
pub fn sample_points(field: Field, points: &[[f32; 3]], samples: Out<Sample>) {
    for (i, sample) in samples.owned() {
        let point = Vector(points[i]);
        assert!(is_finite(point), "a point is not finite");
        *sample = field.at(point).0;
    }
}

/// The field at each point of a grid.
#[kernel]
pub fn sample_lattice(field: Field, lattice: Lattice, samples: Out<Sample, Dense<3>>) {
    for (indices, sample) in samples.owned() {
        *sample = field.at(Vector(lattice.point(indices))).0;
    }
}

/// The signed distance to a mesh at each point of a grid, with a thread for each point. A warp covers 4 by 4
/// by 2 neighbouring points, so its threads need nearly the same triangles.
#[kernel(block = (4, 4, 8))]
pub fn sample_mesh(surface: Surface, lattice: Lattice, samples: Cells<Sample>) {
    let own = Vector(thread::position_in_grid());
    // Threads outside the grid must still take part in the warp's votes, so they use the nearest grid point.
    let indices = own.zip_map(Vector(lattice.shape), |i, n| i.min(n as usize - 1));
    let sample = surface.at(Vector(lattice.point(indices.0)));
    if (0..3).all(|k| indices[k] == own[k]) {
        samples.set(lattice.index(indices.0), sample);
    }
}

/// Copies samples, with each distance replaced by its absolute value.
#[kernel]
pub fn drop_signs(signed: &[Sample], samples: Out<Sample>) {
    for (i, sample) in samples.owned() {
        let Sample { distance, gradient } = signed[i];
        *sample = Sample::new(distance.abs(), Vector(gradient) * distance.signum());
    }
}

/// The first surface along each ray.
#[kernel]
pub fn trace(field: Field, rays: &[Ray], limits: Limits, hits: Out<Hit>) {
    for (i, hit) in hits.owned() {
        *hit = field.trace(rays[i], limits);
    }
}

/// Draws the field's surface. A warp covers 8 by 4 pixels, so its rays take similar numbers of steps.
#[kernel(block = (8, 16))]
pub fn render(field: Field, view: View, pixels: Out<[u8; 3], Dense<2>>) {
    for (place, pixel) in pixels.owned() {
        *pixel = shading::pixel(field, &view, place);
    }
}
