//! The contact of two boxes, by the separating axis test. Of the 15 candidate axes, the one with the widest
//! gap is the normal. Two edges give one contact point. A face gives up to four, which come from clipping the
//! other box's face against it.

use glam::{Vec2, Vec3, Vec3Swizzles};
use warpsmith::unrolled;

use super::touch::{Cuboid, Patch, Touch, corners};

/// Differences in length below this fraction of the smallest half edge are ignored, so that rounding cannot
/// make a resting contact flicker.
const TOLERANCE: f32 = 0.01;
/// A face is shrunk by this fraction of the tolerance before clipping. That lets a box that has sunk in
/// slightly slide over the seam between two others without catching.
const TRIM: f32 = 0.25;
/// Two edges count as parallel if the squared sine of their angle is below this. The face axes then cover
/// their case.
const PARALLEL: f32 = 1e-5;
/// A small bias that breaks ties in depth, so that a level patch picks the same first corner in every step.
const TILT: Vec2 = Vec2::new(0.008, 0.006);
/// The candidate contact points: both ends of four clipped edges, and the four corners of the base.
const CANDIDATES: usize = 12;
/// A candidate that is not in the patch.
const NOWHERE: Vec3 = Vec3::new(0.0, 0.0, f32::INFINITY);

/// The contact patch of two boxes, or `None` if a face separates them by at least `margin`.
#[inline(always)]
pub fn cuboid_and_cuboid(a: Cuboid, b: Cuboid, margin: f32) -> Option<Patch> {
    let tolerance = TOLERANCE * a.half.min(b.half).min_element();
    let ((a_normal, a_gap), (b_normal, b_gap)) = (best_face(a, b), best_face(b, a));
    if a_gap.max(b_gap) >= margin {
        return None;
    }
    let (edge_normal, edge) = best_edges(a, b);
    if edge.gap > a_gap.max(b_gap) + tolerance {
        return Some(Patch::single(edge_normal, edge.point, edge.gap));
    }
    let swaps = b_gap > a_gap + 0.1 * tolerance;
    let (base, other, normal) = if swaps {
        (b, a, b_normal)
    } else {
        (a, b, a_normal)
    };
    let patch = clip(
        base.facing(normal),
        other.facing(-normal),
        margin,
        tolerance,
    );
    Some(patch.swapped_if(swaps))
}

/// The normal of the face of `a` that `b` is farthest in front of, and that distance.
#[inline(always)]
fn best_face(mut a: Cuboid, b: Cuboid) -> (Vec3, f32) {
    let mut best = (Vec3::Z, f32::NEG_INFINITY);
    for _ in 0..3 {
        let (axis, along) = (a.axes.z_axis, a.axes.z_axis.dot(b.centre - a.centre));
        let gap = along.abs() - a.half.z - b.reach(axis);
        if gap > best.1 {
            best = (axis * 1f32.copysign(along), gap);
        }
        a = a.rolled();
    }
    best
}

/// The best of the nine axes that are perpendicular to an edge of each box, with its gap and the nearest
/// point on the edge of `a`.
#[inline(always)]
fn best_edges(mut a: Cuboid, mut b: Cuboid) -> (Vec3, Touch) {
    let (mut best_normal, mut best) = (Vec3::Z, Touch::NONE);
    best.gap = f32::NEG_INFINITY;
    let between = b.centre - a.centre;
    for _ in 0..3 {
        warpsmith::unroll!(
            1,
            for _ in 0..3 {
                let across = a.axes.z_axis.cross(b.axes.z_axis);
                let sine2 = across.length_squared();
                let normal = across * across.length_recip().copysign(across.dot(between));
                let gap = normal.dot(between) - a.reach(normal) - b.reach(normal);
                if sine2 > PARALLEL && gap > best.gap {
                    let middle = edge_middle(a, normal);
                    let way = edge_middle(b, -normal) - middle;
                    let along = way.cross(b.axes.z_axis).dot(across) / sine2;
                    let point = middle + a.axes.z_axis * along.max(-a.half.z).min(a.half.z);
                    (best_normal, best) = (normal, Touch { point, gap });
                }
                b = b.rolled();
            }
        );
        a = a.rolled();
    }
    (best_normal, best)
}

/// The midpoint of the edge, among those along the box's z axis, that is farthest along `direction`.
#[inline(always)]
fn edge_middle(cuboid: Cuboid, direction: Vec3) -> Vec3 {
    let corner = cuboid.half.copysign(cuboid.local(direction));
    cuboid.centre + cuboid.axes.x_axis * corner.x + cuboid.axes.y_axis * corner.y
}

/// Clips the +z face of `other` against the +z face of `base`, and keeps the points whose gap is under
/// `margin`.
#[inline(always)]
fn clip(base: Cuboid, other: Cuboid, margin: f32, tolerance: f32) -> Patch {
    // From here on, x and y lie in the base's top, and z is the gap.
    let ([origin, ..], [middle, u, v]) = (base.top(), other.top());
    let (middle, u, v) = (base.local(middle - origin), base.local(u), base.local(v));
    let (ends, limit) = (corners([middle, u, v]), base.half.xy() - TRIM * tolerance);
    let own = corners([Vec3::ZERO, Vec3::X * limit.x, Vec3::Y * limit.y]);
    let per_area = u.xy().perp_dot(v.xy()).recip();

    let mut candidates = [NOWHERE; CANDIDATES];
    unrolled!(for k in 0..4 => {
        let (start, edge) = (ends[k], ends[(k + 1) % 4] - ends[k]);
        let pace = edge.xy().recip();
        let (one, two) = ((-limit - start.xy()) * pace, (limit - start.xy()) * pace);
        let enter = one.x.min(two.x).max(one.y.min(two.y)).max(0.0);
        let leave = one.x.max(two.x).min(one.y.max(two.y)).min(1.0);
        if enter <= leave {
            candidates[k] = start + edge * enter;
            candidates[4 + k] = start + edge * leave;
        }
        let way = (own[k] - middle).xy();
        let shares = Vec2::new(way.perp_dot(v.xy()), u.xy().perp_dot(way)) * per_area;
        // If an edge passes exactly through this corner, rounding must not reject both the corner and the
        // edge.
        if shares.abs().max_element() <= 1.0 + 1e-4 {
            candidates[8 + k] = middle + u * shares.x + v * shares.y;
        }
    });

    let [a, b, c, d] = widest_four(&candidates, margin, tolerance);
    let touch = |at: Vec3| Touch {
        point: origin + base.axes.x_axis * at.x + base.axes.y_axis * at.y,
        gap: at.z,
    };
    Patch {
        normal: base.axes.z_axis,
        touches: [touch(a), touch(b), touch(c), touch(d)],
    }
}

/// Reduces the candidates to four: the deepest, the one farthest from it, and the two that add the most area.
#[inline(always)]
fn widest_four(candidates: &[Vec3; CANDIDATES], margin: f32, tolerance: f32) -> [Vec3; 4] {
    let area = |p: Vec3, q: Vec3, r: Vec3| (q - p).xy().perp_dot((r - p).xy());
    let a = best(candidates, margin, f32::MIN, |p| p.xy().dot(TILT) - p.z);
    let distance2 = |p: Vec3| p.xy().distance_squared(a.xy());
    let b = best(candidates, margin, tolerance * tolerance, distance2);
    let sliver = tolerance * a.xy().distance(b.xy());
    let c = best(candidates, margin, sliver, |p| area(a, b, p).abs());
    let outward = -(1f32.copysign(area(a, b, c)));
    let added =
        |p: Vec3| (Vec3::new(area(a, b, p), area(b, c, p), area(c, a, p)) * outward).max_element();
    let d = best(candidates, margin, sliver, added);
    match (b.z < margin, c.z < margin) {
        (false, _) => [a, NOWHERE, NOWHERE, NOWHERE],
        (true, false) => [a, b, NOWHERE, NOWHERE],
        (true, true) => [a, b, c, d],
    }
}

/// The candidate below `margin` with the highest score, if that is above `least`.
#[inline(always)]
fn best(
    candidates: &[Vec3; CANDIDATES],
    margin: f32,
    mut least: f32,
    score: impl Fn(Vec3) -> f32,
) -> Vec3 {
    let mut best = NOWHERE;
    unrolled!(for k in 0..CANDIDATES => {
        let score = score(candidates[k]);
        if (candidates[k].z < margin) & (score > least) {
            (best, least) = (candidates[k], score);
        }
    });
    best
}
