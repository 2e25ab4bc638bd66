//! Sphere tracing, after Hart (1996): no surface is nearer than the distance, so a ray can go that far.

use warpsmith::prelude::*;

use super::Field;
use super::vector::{Vec3, is_finite, square, unit};

/// A ray for sphere tracing.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Ray {
    /// The starting point. A ray that starts inside a shape finds the surface on its way out.
    pub origin: [f32; 3],
    /// The direction, which need not be normalised but must not be zero.
    pub direction: [f32; 3],
}

/// The conditions that end the tracing of a ray.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Limits {
    /// A ray has missed once it has gone further than this.
    pub reach: f32,
    /// A ray has hit once it is within this distance of a surface.
    pub tolerance: f32,
    /// The growth of the tolerance per unit of distance travelled, which can match the widening of a pixel.
    pub spread: f32,
    /// The most steps for a ray, after which it is [`Outcome::Undecided`]. Rays that graze a surface need the
    /// most.
    pub steps: u32,
}

/// Why a ray stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It met a surface.
    Hit,
    /// It met no surface within its reach.
    Miss,
    /// It ran out of steps.
    Undecided,
}

/// Where a ray stopped.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Hit {
    /// The distance that the ray travelled.
    pub length: f32,
    /// The outward normal of the surface, if it hit one.
    pub normal: [f32; 3],
    outcome: u32,
}

impl Hit {
    /// Whether the ray hit a surface, missed, or ran out of steps.
    pub fn outcome(&self) -> Outcome {
        match self.outcome {
            0 => Outcome::Hit,
            1 => Outcome::Miss,
            _ => Outcome::Undecided,
        }
    }
}

impl Field<'_> {
    /// The first surface along `ray`. Panics if the ray is not finite or has no direction.
    #[inline(always)]
    pub fn trace(self, ray: Ray, limits: Limits) -> Hit {
        let (origin, direction) = (Vector(ray.origin), unit(Vector(ray.direction)));
        assert!(
            is_finite(origin) && (square(direction) - 1.0).abs() < 0.01,
            "a ray needs a finite origin and a direction"
        );
        let (length, outcome) = self.march(origin, direction, limits);
        Hit {
            length,
            normal: unit(Vector(self.at(origin + direction * length).0.gradient)).0,
            outcome: outcome as u32,
        }
    }

    #[inline(always)]
    pub(super) fn march(self, origin: Vec3, direction: Vec3, limits: Limits) -> (f32, Outcome) {
        let (mut length, mut side) = (0.0, 1.0f32);
        for step in 0..limits.steps {
            let distance = self.distance(origin + direction * length);
            if step == 0 {
                side = side.copysign(distance);
            }
            length += side * distance;
            if length > limits.reach {
                return (length, Outcome::Miss);
            } else if side * distance <= limits.tolerance + limits.spread * length {
                return (length, Outcome::Hit);
            }
        }
        (length, Outcome::Undecided)
    }
}
