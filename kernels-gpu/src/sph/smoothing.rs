//! The smoothing kernel, Wendland's C2 function. Unlike a cubic spline, it does not make particles clump in
//! pairs.

use warpsmith::prelude::*;

use crate::neighbours::{Lists, Point, Triple, dot, place};

/// The smoothing length, in spacings. That gives 20 neighbours on a square lattice, and 80 on a cubic one.
pub const H: f32 = 1.3;
/// The distance at which the weight ends.
pub const REACH: f32 = 2.0 * H;

/// A particle within reach of another.
#[derive(Clone, Copy)]
pub struct Neighbour {
    pub index: usize,
    pub pressure: f32,
    /// The vector from this neighbour to the particle whose sum is being computed.
    pub offset: Triple<f32>,
    pub r2: f32,
    /// The smoothing kernel W, without its normalisation.
    pub weight: f32,
    /// The gradient of W is `-offset` times this, without its normalisation.
    pub slope: f32,
}

/// Calls `visit` with each of `points` in list `i` that is within reach of `this`.
#[inline(always)]
pub fn for_neighbours(
    (i, this): (usize, Point<f32>),
    lists: Lists,
    points: &[Point<f32>],
    mut visit: impl FnMut(Neighbour),
) {
    for index in lists.of(i) {
        let other = points[index];
        let offset = place(this) - place(other);
        let r2 = dot(offset, offset);
        if r2 < REACH * REACH {
            let q = fast::sqrt(r2) * (1.0 / REACH);
            let slope = (1.0 - q) * (1.0 - q) * (1.0 - q);
            visit(Neighbour {
                index,
                pressure: other[3],
                offset,
                r2,
                weight: slope * (1.0 - q) * (1.0 + 4.0 * q),
                slope,
            });
        }
    }
}

/// The normalisation by which a [`Neighbour`]'s `slope` must be multiplied.
#[cfg(not(target_os = "cuda"))]
pub fn slope_scale(dimensions: usize) -> f32 {
    let weight = match dimensions {
        2 => 7.0 / (REACH * REACH),
        _ => 10.5 / (REACH * REACH * REACH),
    };
    weight / core::f32::consts::PI * 20.0 / (REACH * REACH)
}
