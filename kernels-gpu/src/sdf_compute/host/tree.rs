//! Builds a bounding volume hierarchy of a mesh's triangles, by median splits along the longest axis.

use std::vec::Vec;

use warpsmith::Vector;

use crate::sdf_compute::surface::{Cluster, Triangle};
use crate::sdf_compute::vector::{Vec3, cross, largest, length, square};

/// The most triangles in a cluster that is not halved.
const LEAF: usize = 4;
/// Beyond this many of its radii, a cluster's winding number is approximated by that of one flat piece. This
/// affects only the sign of a distance.
const FAR: f32 = 2.0;

/// Builds the tree, and reorders `triangles` so that each cluster's are contiguous. The first cluster is the
/// root.
pub fn build(triangles: &mut [Triangle]) -> Vec<Cluster> {
    let mut clusters = Vec::new();
    add(&mut clusters, triangles, 0);
    clusters
}

fn add(clusters: &mut Vec<Cluster>, triangles: &mut [Triangle], start: usize) {
    let index = clusters.len();
    clusters.push(cluster(triangles, start));
    if triangles.len() > LEAF {
        // Choose the axis by the centres, since long triangles can span an axis that splitting never
        // shortens.
        let [low, high] = bounds(triangles.iter().map(centre));
        let (size, half) = (high - low, triangles.len() / 2);
        let axis = (0..3).find(|&k| size[k] == largest(size)).unwrap_or(0);
        let key = |Triangle {
                       corners: [a, b, c], ..
                   }: &Triangle| a[axis] + b[axis] + c[axis];
        triangles.select_nth_unstable_by(half, |a, b| key(a).total_cmp(&key(b)));
        let (first, second) = triangles.split_at_mut(half);
        add(clusters, first, start);
        add(clusters, second, start + half);
    }
    clusters[index].next = clusters.len() as u32;
}

fn cluster(triangles: &[Triangle], start: usize) -> Cluster {
    let corners = || triangles.iter().flat_map(|triangle| triangle.corners);
    let [low, high] = bounds(corners());
    let (mut area, mut moment, mut weight) = (Vector::splat(0.0), Vector::splat(0.0), 0.0);
    for triangle @ &Triangle {
        corners: [a, b, c], ..
    } in triangles
    {
        let own = cross(b - a, c - a) * 0.5;
        let size = f64::from(length(own)).max(f64::from(f32::MIN_POSITIVE));
        area += own.map(f64::from);
        moment += centre(triangle).map(f64::from) * size;
        weight += size;
    }
    let centre = moment.map(|x| (x / weight) as f32);
    let radius2 = corners().fold(0.0, |most, corner| square(corner - centre).max(most));
    Cluster {
        low,
        high,
        centre,
        area: area.map(|x| x as f32),
        far2: FAR * FAR * radius2,
        start: start as u32,
        end: (start + triangles.len()) as u32,
        next: 0,
    }
}

fn centre(
    &Triangle {
        corners: [a, b, c], ..
    }: &Triangle,
) -> Vec3 {
    (a + b + c) / 3.0
}

fn bounds(points: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    points.fold([f32::MAX, f32::MIN].map(Vector::splat), |[low, high], p| {
        [low.zip_map(p, f32::min), high.zip_map(p, f32::max)]
    })
}
