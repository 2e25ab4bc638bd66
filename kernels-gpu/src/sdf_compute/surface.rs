//! The signed distance to a mesh.
//!
//! The magnitude is the distance to the nearest triangle. The sign comes from the generalised winding number
//! (Jacobson, Kavan and Sorkine-Hornung, 2013), which holes and overlaps disturb only locally. Distant
//! triangles contribute to the winding number in clusters (Barill and others, 2018).
//!
//! All threads of a warp traverse the tree together, and descend into a cluster if any of them must. Their
//! points are neighbours, so this adds little work, and the warp never diverges.

use core::f32::consts::PI;

use warpsmith::prelude::*;

use super::Sample;
use super::vector::{Vec3, cross, dot, length, saturate, square, unit};

/// A triangle whose corners go anticlockwise, seen from outside.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Triangle {
    pub corners: [Vec3; 3],
    /// The unit normal, or zero for a sliver, whose distance is then that to its edges.
    pub normal: Vec3,
}

/// A node of the tree. Nodes are stored in preorder, so a node's descendants directly follow it.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Cluster {
    pub low: Vec3,
    pub high: Vec3,
    pub centre: Vec3,
    /// The sum of its triangles' normals, each times its area.
    pub area: Vec3,
    /// The squared distance from `centre` beyond which it counts as one flat piece.
    pub far2: f32,
    /// Its triangles are `start..end`.
    pub start: u32,
    pub end: u32,
    /// The skip link: the first later cluster that is not a descendant.
    pub next: u32,
}

/// A mesh as a kernel's parameter.
#[derive(Clone, Copy, Parameter)]
pub struct Surface<'a> {
    pub(super) triangles: &'a [Triangle],
    pub(super) clusters: &'a [Cluster],
}

impl Surface<'_> {
    /// The signed distance and its gradient at `point`. The whole warp must call it, since the traversal
    /// votes.
    #[inline(always)]
    pub(super) fn at(self, point: Vec3) -> Sample {
        let (winding, bound2) = self.winding(point);
        let (offset, normal) = self.nearest(point, bound2);
        let sign = if winding.abs() > 0.5 { -1.0 } else { 1.0 };
        // On the surface the offset is only rounding error, so use the triangle's normal as the gradient.
        let is_on = square(offset) <= 1e-11 * (square(point) + bound2) && square(normal) > 0.0;
        let gradient = if is_on { normal } else { unit(offset) * sign };
        Sample::new(length(offset) * sign, gradient)
    }

    /// The winding number at `point`, and the squared distance to a nearby vertex, which bounds the search in
    /// `nearest`.
    #[inline(always)]
    fn winding(self, point: Vec3) -> (f32, f32) {
        let (mut angle, mut bound2, mut i) = (0.0, f32::MAX, 0);
        while let Some(cluster) = self.clusters.get(i) {
            let middle = &self.triangles[cluster.start.midpoint(cluster.end) as usize];
            bound2 = bound2.min(square(middle.corners[0] - point));
            let way = cluster.centre - point;
            if warp::all(square(way) > cluster.far2) {
                angle += dot(cluster.area, way) * square(way).rsqrt().powi(3);
                i = cluster.next as usize;
            } else {
                i += 1;
                for triangle in self.leaves(cluster, i) {
                    angle += triangle.solid_angle(point);
                }
            }
        }
        (angle / (4.0 * PI), bound2)
    }

    /// The vector from the nearest triangle to `point`, and that triangle's normal.
    #[inline(always)]
    fn nearest(self, point: Vec3, bound2: f32) -> (Vec3, Vec3) {
        let (mut best2, mut best, mut i) = (f32::INFINITY, Default::default(), 0);
        while let Some(cluster) = self.clusters.get(i) {
            let gap = (cluster.low - point).zip_map(point - cluster.high, |a, b| a.max(b).max(0.0));
            // Rounding must not shut out the vertex that gave the bound.
            if warp::all(square(gap) > best2.min(1.001 * bound2)) {
                i = cluster.next as usize;
            } else {
                i += 1;
                for triangle in self.leaves(cluster, i) {
                    let offset = triangle.offset(point);
                    if square(offset) < best2 {
                        (best2, best) = (square(offset), (offset, triangle.normal));
                    }
                }
            }
        }
        best
    }

    /// The cluster's triangles if it is a leaf, and otherwise none. `following` is the cluster's index plus
    /// 1.
    #[inline(always)]
    fn leaves(&self, cluster: &Cluster, following: usize) -> &[Triangle] {
        match cluster.next as usize == following {
            true => &self.triangles[cluster.start as usize..cluster.end as usize],
            false => &[],
        }
    }
}

impl Triangle {
    /// The solid angle seen from `point`, which is positive from behind (Van Oosterom and Strackee, 1983).
    #[inline(always)]
    fn solid_angle(&self, point: Vec3) -> f32 {
        let [a, b, c] = self.corners;
        let (a, b, c) = (a - point, b - point, c - point);
        let (p, q, r) = (length(a), length(b), length(c));
        2.0 * dot(a, cross(b, c)).atan2(p * q * r + dot(a, b) * r + dot(b, c) * p + dot(c, a) * q)
    }

    /// The vector to `point` from the nearest point of the triangle.
    #[inline(always)]
    fn offset(&self, point: Vec3) -> Vec3 {
        let (mut nearest, mut is_over) = (point - self.corners[0], true);
        unrolled!(for k in 0..3 => {
            let (way, edge) = (point - self.corners[k], self.corners[(k + 1) % 3] - self.corners[k]);
            let from_edge = way - edge * saturate(dot(way, edge) / square(edge));
            if square(from_edge) < square(nearest) {
                nearest = from_edge;
            }
            is_over &= dot(cross(edge, way), self.normal) > 0.0;
        });
        match is_over {
            true => self.normal * dot(self.normal, nearest),
            false => nearest,
        }
    }
}
