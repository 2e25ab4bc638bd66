//! The kernels of a leapfrog step, in the order in which they run.
//!
//! Their units make the spacing, the density at rest and the speed of sound 1. So a particle's mass is 1, and the
//! equation of state is `density = 1 + pressure`. A particle is a point with its pressure. In two dimensions,
//! every z is 0.

use warpsmith::prelude::*;

use super::smoothing::{H, Neighbour, for_neighbours};
use crate::neighbours::{Lists, Point, Triple, dot, joined, place};

/// How fast noise in the density diffuses away: the δ of δ-SPH, at its usual value.
const DIFFUSION: f32 = 0.1;
/// The pressure at which the fluid tears. Under more tension, particles clump until the run blows up; with
/// none, a fluid that has splashed comes back swollen.
const TEARS: f32 = -0.02;
/// Keeps the artificial viscosity finite between particles that touch.
const CLOSE2: f32 = 0.01 * H * H;

/// The fluid's properties, in the kernels' units.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Material {
    pub gravity: Triple<f32>,
    /// The normalisation of the smoothing kernel's gradient, from `slope_scale`.
    pub scale: f32,
    /// The kinematic viscosity.
    pub viscosity: f32,
    /// Monaghan's α, times the smoothing length.
    pub damping: f32,
}

/// A set of particles, fluid or wall, with neighbour lists that index into it.
#[derive(Clone, Copy, Parameter)]
pub struct Near<'a> {
    pub lists: Lists<'a>,
    pub points: &'a [Point<f32>],
    pub velocities: &'a [Point<f32>],
}

impl Near<'_> {
    #[inline(always)]
    fn each(self, i: usize, this: Point<f32>, visit: impl FnMut(Neighbour)) {
        for_neighbours((i, this), self.lists, self.points, visit);
    }

    #[inline(always)]
    fn velocity(self, i: usize) -> Triple<f32> {
        place(self.velocities[i])
    }
}

#[inline(always)]
fn volume(pressure: f32) -> f32 {
    fast::recip(1.0 + pressure)
}

/// Changes the velocities over the time `kick`, and then the positions over `dt`.
#[kernel]
pub fn move_fluid(
    kick: f32,
    dt: f32,
    accelerations: &[Point<f32>],
    points: Out<Point<f32>>,
    velocities: Out<Point<f32>>,
) {
    for (i, (point, velocity)) in points.owned().zip(velocities.owned()) {
        *velocity += accelerations[i] * kick;
        *point = joined(place(*point) + place(*velocity) * dt, point[3]);
    }
}

/// The density, and with it the pressure, after `dt` of the continuity equation.
#[kernel]
pub fn compress_fluid(
    material: Material,
    dt: f32,
    fluid: Near,
    walls: Near,
    next: Out<Point<f32>>,
) {
    for (i, next) in next.owned() {
        let (this, velocity) = (fluid.points[i], fluid.velocity(i));
        let (density, mut of_fluid, mut of_walls) = (1.0 + this[3], 0.0, 0.0);
        fluid.each(i, this, |other| {
            let closing = dot(fluid.velocity(other.index) - velocity, other.offset);
            // The hydrostatic part of the difference must not diffuse, or still water would swell at the top.
            let noise = other.pressure - this[3] + dot(material.gravity, other.offset);
            let rate = density * closing + 2.0 * DIFFUSION * H * noise;
            of_fluid += rate * other.slope * volume(other.pressure);
        });
        walls.each(i, this, |wall| {
            of_walls -= density * dot(velocity, wall.offset) * wall.slope;
        });
        let free = this[3] + dt * material.scale * of_fluid;
        // Moving away from a wall lowers the pressure, but never causes suction, since air would fill the
        // gap.
        let pressure = (free + dt * material.scale * of_walls).max(free.min(0.0));
        *next = joined(place(this), pressure.max(TEARS));
    }
}

/// Gives each wall particle the pressure that the fluid would have there, and the opposite of the fluid's
/// velocity, which makes the wall no-slip (Adami, Hu and Adams, 2012).
#[kernel]
pub fn press_walls(
    material: Material,
    fluid: Near,
    points: Out<Point<f32>>,
    velocities: Out<Point<f32>>,
) {
    for (i, (point, velocity)) in points.owned().zip(velocities.owned()) {
        let (mut sum, mut weights) = (Vector::splat(0.0), f32::MIN_POSITIVE);
        fluid.each(i, *point, |other| {
            let head = (1.0 + other.pressure) * dot(material.gravity, other.offset);
            sum += joined(-fluid.velocity(other.index), other.pressure + head) * other.weight;
            weights += other.weight;
        });
        let mean = sum * (1.0 / weights);
        (point[3], *velocity) = (mean[3].max(0.0), joined(place(mean), 0.0));
    }
}

/// Computes the acceleration due to pressure, viscosity and gravity. It also raises the three `peaks` to the
/// greatest squared speed, squared acceleration and absolute pressure. They are compared as bit patterns, so
/// that a NaN wins and the host sees it.
#[kernel]
pub fn accelerate_fluid(
    material: Material,
    fluid: Near,
    walls: Near,
    accelerations: Out<Point<f32>>,
    peaks: Cells<u32>,
) {
    let mut own = Vector::splat(0);
    for (i, acceleration) in accelerations.owned() {
        let (this, velocity) = (fluid.points[i], fluid.velocity(i));
        let mut force = Vector::splat(0.0);
        let mut push = |other: Neighbour, pressure: f32, slip: Triple<f32>| {
            let pull =
                other.offset * (pressure + other.pressure) + slip * (2.0 * material.viscosity);
            force += pull * (other.slope * volume(other.pressure));
        };
        fluid.each(i, this, |other| {
            let slip = fluid.velocity(other.index) - velocity;
            let closing = fast::div(dot(slip, other.offset), other.r2 + CLOSE2);
            push(other, this[3] + material.damping * closing, slip);
        });
        // A wall pushes, and never pulls. Artificial viscosity here would brake a thin flow like syrup.
        walls.each(i, this, |wall| {
            push(
                wall,
                this[3].max(0.0),
                walls.velocity(wall.index) - velocity,
            )
        });
        let sum = force * (material.scale * volume(this[3])) + material.gravity;
        *acceleration = joined(sum, 0.0);
        let sizes = Vector([dot(velocity, velocity), dot(sum, sum), this[3].abs()]);
        own = own.zip_map(sizes.map(f32::to_bits), u32::max);
    }
    unrolled!(for k in 0..3 => {
        let peak = warp::reduce(own[k], u32::max);
        if warp::lane() == 0 {
            peaks.atomic(k).max(peak);
        }
    });
}
