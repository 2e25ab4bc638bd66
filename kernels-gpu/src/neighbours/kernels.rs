//! The kernels that make the lists, and the parameter through which others read them.

use warpsmith::prelude::*;

use super::lattice::Lattice;
use super::{Point, Real, dot};

/// The neighbour list of each point.
#[derive(Clone, Copy, Parameter)]
pub struct Lists<'a> {
    /// The length of each list.
    pub counts: &'a [u32],
    /// The first entries of all lists, then the second entries, and so on, so that a warp's loads are
    /// coalesced.
    pub indices: &'a [u32],
}

impl Lists<'_> {
    #[inline(always)]
    pub fn of(self, i: usize) -> impl Iterator<Item = usize> {
        (0..self.counts[i] as usize).map(move |k| self.indices[k * self.counts.len() + i] as usize)
    }
}

/// The cell of each point.
#[kernel(instances(f32, f64))]
pub fn assign_cells<T: Real>(lattice: Lattice<T>, points: &[Point<T>], cells: Out<u32>) {
    for (i, cell) in cells.owned() {
        *cell = lattice.cell(points[i]);
    }
}

/// Sets `sorted[i]` to `values[order[i]]`.
#[kernel(instances(u32, Point<f32>, Point<f64>))]
pub fn permute<V: Plain>(order: &[u32], values: &[V], sorted: Out<V>) {
    for (i, value) in sorted.owned() {
        *value = values[order[i] as usize];
    }
}

/// Points in the order of their cells.
#[derive(Clone, Copy, Parameter)]
pub struct Binned<'a, T: Real> {
    pub points: &'a [Point<T>],
    pub starts: &'a [u32],
}

/// Lists the `others` that are near each of `points`. If `are_same`, the two sets are one, and a point is
/// left out of its own list. If a list does not fit in `indices`, `needed` is raised to its length.
#[kernel(instances(f32, f64))]
pub fn list_neighbours<T: Real>(
    lattice: Lattice<T>,
    points: &[Point<T>],
    others: Binned<T>,
    are_same: bool,
    counts: Out<u32>,
    indices: Cells<u32>,
    needed: Cells<u32>,
) {
    for (i, count) in counts.owned() {
        let (this, itself) = (points[i], if are_same { i } else { usize::MAX });
        let (mut found, mut next) = (0, i);
        lattice.for_cells_around(this, |cells| {
            for j in others.starts[cells.start] as usize..others.starts[cells.end] as usize {
                let offset = lattice.space.offset(this, others.points[j]);
                if dot(offset, offset) < lattice.radius2 && j != itself {
                    if next < indices.len() {
                        indices.set(next, j as u32);
                    }
                    (found, next) = (found + 1, next + points.len());
                }
            }
        });
        *count = found;
        if next >= indices.len() + points.len() {
            needed.atomic(0).max(found);
        }
    }
}
