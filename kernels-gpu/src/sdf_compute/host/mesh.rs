//! A mesh, checked and prepared for the kernel.

use std::collections::HashMap;
use std::vec::Vec;

use warpsmith::Vector;

use super::error::Range::Finite;
use super::orientation::orient;
use super::{Error, Result, tree};
use crate::sdf_compute::surface::{Cluster, Triangle};
use crate::sdf_compute::vector::{Vec3, cross, dot, largest, length, square, unit};

/// The tree's nodes are counted in `u32`.
const MOST_TRIANGLES: usize = 1 << 30;
/// A triangle whose height is below this fraction of its length is a sliver, whose normal is unreliable in
/// `f32`.
const SLIVER: f32 = 1e-4;

/// A triangle mesh on the host, prepared for computing signed distances.
/// [`Volume::of_mesh`](super::Volume::of_mesh) samples it.
///
/// The magnitude of a distance is exact. A point is inside where the mesh's generalised winding number is
/// beyond ±½, so the mesh need not be clean:
///
/// - Vertices at the same place are merged, so repeating them for each face changes nothing.
/// - Flipping some faces, or all, changes nothing. A face follows the majority of those connected to it.
/// - A closed piece that faces inward, inside another piece, is a cavity.
/// - Overlapping parts give their union. Inside it, buried faces still count as surface.
/// - At a hole, the inside ends at a membrane that spans the hole, where the sign jumps. To trace such a
///   mesh, use [`Volume::unsigned`](super::Volume::unsigned).
/// - A flat sheet has no inside, and nor does a mesh that has every face in both directions.
#[derive(Clone, Debug)]
pub struct Mesh {
    pub(super) triangles: Vec<Triangle>,
    pub(super) clusters: Vec<Cluster>,
    open_edges: usize,
}

impl Mesh {
    /// Prepares a mesh, in which each face is three indices into `vertices`. The longest side of its bounding
    /// box must be from 10⁻⁴ to 10⁸.
    pub fn new(vertices: &[[f32; 3]], faces: &[[u32; 3]]) -> Result<Self> {
        let mut faces = weld(vertices, faces)?;
        let (count, limit) = (faces.len(), MOST_TRIANGLES);
        if !(1..=limit).contains(&count) {
            return Err(Error::Triangles { count, limit });
        }
        let open_edges = orient(&mut faces);
        let corners = |face: &[u32; 3]| face.map(|i| Vector(vertices[i as usize]));
        let apex = corners(&faces[0])[0];
        let volumes = (faces.iter().map(corners))
            .map(|[a, b, c]| f64::from(dot(a - apex, cross(b - a, c - a))));
        if volumes.sum::<f64>() < 0.0 {
            faces.iter_mut().for_each(|face| face.reverse());
        }

        let mut triangles: Vec<_> = faces.iter().map(corners).map(triangle).collect();
        let clusters = tree::build(&mut triangles);
        // The kernel cubes lengths, and normals need their fourth power, which must all fit an `f32`.
        let size = largest(clusters[0].high - clusters[0].low);
        if !(1e-4..=1e8).contains(&size) {
            return Err(Error::Range {
                what: "the mesh's size",
                value: size,
                range: "from 1e-4 to 1e8; choose other units",
            });
        }
        Ok(Self {
            triangles,
            clusters,
            open_edges,
        })
    }

    /// The lowest and the highest corner of the mesh's bounding box.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        [self.clusters[0].low.0, self.clusters[0].high.0]
    }

    /// The number of triangles that have three different corners.
    pub fn triangles(&self) -> usize {
        self.triangles.len()
    }

    /// The number of edges that only one triangle has. A closed surface has none.
    pub fn open_edges(&self) -> usize {
        self.open_edges
    }
}

/// Merges vertices that are at the same place, and drops the faces that then lack three distinct corners.
fn weld(vertices: &[[f32; 3]], faces: &[[u32; 3]]) -> Result<Vec<[u32; 3]>> {
    let (mut firsts, mut welded) = (HashMap::new(), faces.to_vec());
    for (i, index) in welded.as_flattened_mut().iter_mut().enumerate() {
        let vertex = vertices.get(*index as usize).ok_or(Error::Vertex {
            triangle: i / 3,
            vertex: *index,
            vertices: vertices.len(),
        })?;
        Finite.check("a coordinate of a vertex", vertex)?;
        // Adding zero turns -0 into 0.
        let place = vertex.map(|x| (x + 0.0).to_bits());
        *index = *firsts.entry(place).or_insert(*index);
    }
    welded.retain(|[a, b, c]| a != b && b != c && c != a);
    Ok(welded)
}

fn triangle(corners @ [a, b, c]: [Vec3; 3]) -> Triangle {
    let longest2 = square(b - a).max(square(c - b)).max(square(a - c));
    // In `f32` the products would cancel, and leave a thin triangle's normal askew.
    let wide = |v: Vec3| v.map(f64::from);
    let (u, v) = (wide(b) - wide(a), wide(c) - wide(a));
    let normal = Vector([(1, 2), (2, 0), (0, 1)])
        .map(|(i, j)| ((u[i] * v[j] - u[j] * v[i]) / f64::from(longest2)) as f32);
    Triangle {
        corners,
        normal: match length(normal) > SLIVER {
            true => unit(normal),
            false => Vec3::default(),
        },
    }
}
