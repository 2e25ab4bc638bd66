//! Moves and turns the bodies, and gets them ready for the next step.

use glam::{Mat3, Quat, Vec3};
use warpsmith::prelude::*;

use crate::broadphase::Aabb;
use crate::rigid::state::{Mobility, Motion, Pose, Settings, Solid};

/// The least margin for contacts, as a fraction of a body's half thickness. It applies even at rest.
const SKIN: f32 = 0.02;

/// Moves each body by its travel, the integral of its motion over the step. `colours` is 0 for a body with no
/// contacts.
#[kernel]
pub fn move_bodies(
    settings: Settings,
    solids: &[Solid],
    travels: &[Motion],
    colours: &[u32],
    poses: Out<Pose>,
) {
    for (i, pose) in poses.owned() {
        let (solid, mut travel) = (solids[i], travels[i]);
        if solid.inverse_mass == 0.0 {
            continue;
        }
        // Semi-implicit Euler substeps fall slightly too far. In free flight, correct to the exact parabola.
        if colours[i] == 0 {
            travel.velocity -= settings.gravity * (0.5 * settings.substep() * settings.dt);
        }
        pose.position += travel.velocity.as_dvec3();
        let (inverse_inertia, parts) = (solid.inverse_inertia, settings.substeps);
        pose.orientation = tumble(pose.orientation, inverse_inertia, travel.momentum, parts);
    }
}

/// Rotates a torque-free body. `action` is its angular momentum multiplied by the time step.
///
/// The kinetic energy is split into that of a sphere, plus a remainder for each principal axis. Each term
/// alone gives a steady rotation, and a symmetric sequence of those is symplectic and of second order
/// (Dullweber, Leimkuhler and McLachlan, 1997). It is exact for spheres, cubes and rods.
#[inline(always)]
fn tumble(mut orientation: Quat, inverse_inertia: Vec3, action: Vec3, parts: u32) -> Quat {
    let shared = inverse_inertia.min_element();
    let rest = (inverse_inertia - shared) / parts as f32;
    if rest != Vec3::ZERO {
        for _ in 0..parts {
            // Half about x, half about y, all about z, and back.
            unroll!(
                1,
                for stage in -2i32..3 {
                    let (axis, weight) = match stage.abs() {
                        2 => (Vec3::X, 0.5 * rest.x),
                        1 => (Vec3::Y, 0.5 * rest.y),
                        _ => (Vec3::Z, rest.z),
                    };
                    if weight > 0.0 {
                        orientation *= rotation(axis, weight * action.dot(orientation * axis));
                    }
                }
            );
        }
    }
    let (axis, angle) = (action * shared).normalize_and_length();
    (rotation(axis, angle) * orientation).normalize()
}

/// Replaces `Quat::from_axis_angle`, because the sine that `glam` calls needs local memory.
#[inline(always)]
fn rotation(axis: Vec3, angle: f32) -> Quat {
    let (sine, cosine) = (0.5 * angle).sin_cos();
    Quat::from_vec4((axis * sine).extend(cosine))
}

/// Computes each body's [`Mobility`], and a bounding box that the body will not leave in the next step unless
/// it is struck. A body whose state is not finite gets an invalid box, which the broad phase then reports.
#[kernel]
pub fn look_ahead(
    settings: Settings,
    solids: &[Solid],
    poses: &[Pose],
    motions: &[Motion],
    mobilities: Out<Mobility>,
    boxes: Out<Aabb>,
) {
    let Settings { gravity, dt, .. } = settings;
    for (i, (mobility, bounds)) in mobilities.owned().zip(boxes.owned()) {
        let (solid, pose, motion) = (solids[i], poses[i], motions[i]);
        let axes = Mat3::from_quat(pose.orientation);
        let inverse_inertia = axes * Mat3::from_diagonal(solid.inverse_inertia) * axes.transpose();
        let angle = (inverse_inertia * motion.momentum).length() * dt;
        let (half, swing) = match solid.is_sphere() {
            true => (solid.half, 0.0),
            false => (
                axes.abs() * solid.half,
                angle.min(1.0) * solid.half.length(),
            ),
        };
        let flight = (motion.velocity.length() + gravity.length() * dt) * dt;
        let margin = match solid.inverse_mass > 0.0 {
            _ if !angle.is_finite() => f32::NAN,
            true => flight + swing + SKIN * solid.half.min_element(),
            false => 0.0,
        };
        *mobility = Mobility {
            inverse_inertia,
            inverse_mass: solid.inverse_mass,
            margin,
        };
        // Rounding is monotonic, so boxes that overlap in `f64` still overlap in `f32`.
        let reach = (half + margin).as_dvec3();
        *bounds = Aabb {
            min: (pose.position - reach).as_vec3(),
            max: (pose.position + reach).as_vec3(),
        };
    }
}
