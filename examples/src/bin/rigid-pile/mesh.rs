//! The bodies' surfaces, as a VTK file.

use std::collections::HashMap;

use warpsmith_examples::vtk::{self, Field};
use warpsmith_kernels::glam::{IVec3, Vec3};
use warpsmith_kernels::rigid::{Body, Shape};

/// A sphere's mesh is that of a cube with so many squares along each edge, projected onto the sphere.
const SPHERE_SQUARES: i32 = 4;

/// Each body is a closed surface. Its points have its index, its mass (0 if it is fixed) and its motion.
pub fn vtk(bodies: &[Body]) -> Vec<u8> {
    let (plain, fine) = (cube(1), cube(SPHERE_SQUARES));
    let (mut positions, mut triangles, mut owners) = (Vec::new(), Vec::new(), Vec::new());
    for (index, body) in bodies.iter().enumerate() {
        let is_sphere = matches!(body.shape, Shape::Sphere { .. });
        let (points, faces) = if is_sphere { &fine } else { &plain };
        let first = positions.len() as u32;
        triangles.extend(faces.iter().map(|face| face.map(|corner| first + corner)));
        for &point in points {
            let local = body.shape.half() * if is_sphere { point.normalize() } else { point };
            positions.push((body.position + (body.orientation * local).as_dvec3()).to_array());
            owners.push((index, body));
        }
    }
    let vectors = |of: fn(&Body) -> Vec3| {
        owners
            .iter()
            .map(|(_, body)| of(body).to_array())
            .collect::<Vec<_>>()
    };
    let mass = |body: &Body| if body.is_fixed() { 0.0 } else { body.mass };
    let (indices, masses): (Vec<_>, Vec<_>) = owners
        .iter()
        .map(|&(index, body)| (index as f32, mass(body)))
        .unzip();
    let fields = [
        Field::Scalars("body", &indices),
        Field::Scalars("mass", &masses),
        Field::Vectors("velocity", &vectors(|body| body.velocity)),
        Field::Vectors("angular_velocity", &vectors(|body| body.angular_velocity)),
    ];
    vtk::surface(&positions, &triangles, &fields)
}

/// The surface of the cube from -1 to 1. Its triangles run anticlockwise, seen from outside.
fn cube(squares: i32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut points, mut indices, mut triangles) = (Vec::new(), HashMap::new(), Vec::new());
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1), (axis, -1)]) {
        let [normal, u, v] = [0, 1, 2].map(|k| IVec3::AXES[(axis + k) % 3]);
        for square in 0..squares * squares {
            let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(du, dv)| {
                let [i, j] =
                    [square % squares + du, square / squares + dv].map(|k| 2 * k - squares);
                let place = (normal * squares + u * i) * sign + v * j;
                *indices.entry(place).or_insert_with(|| {
                    points.push(place.as_vec3() / squares as f32);
                    points.len() as u32 - 1
                })
            });
            triangles.extend([[a, b, c], [a, c, d]]);
        }
    }
    (points, triangles)
}
