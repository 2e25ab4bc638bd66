//! A body as a user describes it.

use core::f32::consts::PI;
use core::ops::RangeInclusive;

use glam::{DVec3, Quat, Vec3};

use crate::rigid::state::{Motion, Pose, Solid};

/// The allowed radii and half edges. Their fourth powers must fit an `f32`.
const SIZES: RangeInclusive<f32> = 1e-9..=1e9;
/// The most by which the squared length of a unit vector or quaternion may be off.
pub const UNIT_TOLERANCE: f64 = 1e-4;

/// The shape of a body, about its centre of mass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A ball.
    Sphere {
        /// The radius, from 10⁻⁹ to 10⁹.
        radius: f32,
    },
    /// A box.
    Cuboid {
        /// Half of each edge, along the body's own axes. Each is from 10⁻⁹ to 10⁹.
        #[doc(alias("half_extents"))]
        half: Vec3,
    },
}

impl Shape {
    /// The half extents: how far the shape reaches from its centre along each of its own axes.
    pub fn half(self) -> Vec3 {
        match self {
            Self::Sphere { radius } => Vec3::splat(radius),
            Self::Cuboid { half } => half,
        }
    }

    /// The radius of the bounding sphere.
    pub fn radius(self) -> f32 {
        match self {
            Self::Sphere { radius } => radius,
            Self::Cuboid { half } => half.length(),
        }
    }

    /// The volume.
    pub fn volume(self) -> f32 {
        match self {
            Self::Sphere { radius } => 4.0 / 3.0 * PI * radius.powi(3),
            Self::Cuboid { half } => 8.0 * half.element_product(),
        }
    }
}

/// A rigid body. Vectors are along the world's axes, unless they say otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// The shape with which the body collides.
    pub shape: Shape,
    /// The mass. An infinite mass fixes the body in place. A moving body may be at most 10¹² times as heavy
    /// as the lightest.
    pub mass: f32,
    /// The principal moments of inertia about the body's own axes, per unit of mass. They may differ by a
    /// factor of at most 10⁶.
    pub inertia: Vec3,
    /// The position of the centre of mass.
    pub position: DVec3,
    /// The rotation from the body's own axes to the world's, as a unit quaternion.
    pub orientation: Quat,
    /// The velocity of the centre of mass.
    pub velocity: Vec3,
    /// The angular velocity, in radians per unit of time.
    pub angular_velocity: Vec3,
    /// The coefficient of Coulomb friction. A contact between two bodies uses the geometric mean of theirs,
    /// and a contact with a plane uses the body's.
    pub friction: f32,
    /// The coefficient of restitution, from 0 to 1: the fraction of an impact's speed with which the body
    /// rebounds. A contact between two bodies uses the lesser of theirs.
    pub restitution: f32,
}

impl Body {
    /// A body of uniform density at rest, with a friction of 0.5 and a restitution of 0.
    pub fn solid(shape: Shape, mass: f32, position: DVec3) -> Self {
        let Vec3 { x, y, z } = shape.half() * shape.half();
        let divisor = match shape {
            Shape::Sphere { .. } => 5.0,
            Shape::Cuboid { .. } => 3.0,
        };
        Self {
            shape,
            mass,
            inertia: Vec3::new(y + z, z + x, x + y) / divisor,
            position,
            orientation: Quat::IDENTITY,
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            friction: 0.5,
            restitution: 0.0,
        }
    }

    /// Whether the body is fixed in place, which it is if its mass is infinite.
    pub fn is_fixed(&self) -> bool {
        self.mass == f32::INFINITY
    }

    /// The angular momentum about the centre of mass. It is zero for a fixed body.
    pub fn angular_momentum(&self) -> DVec3 {
        let orientation = self.orientation.as_dquat().normalize();
        let spin = orientation.inverse() * self.angular_velocity.as_dvec3();
        orientation * (self.inertia.as_dvec3() * spin) * self.moving_mass()
    }

    /// The kinetic energy plus the potential energy relative to the origin. It is zero for a fixed body.
    pub fn energy(&self, gravity: Vec3) -> f64 {
        let spin = self
            .angular_momentum()
            .dot(self.angular_velocity.as_dvec3());
        let (speed2, fall) = (
            self.velocity.as_dvec3().length_squared(),
            gravity.as_dvec3().dot(self.position),
        );
        0.5 * spin + self.moving_mass() * (0.5 * speed2 - fall)
    }

    fn moving_mass(&self) -> f64 {
        if self.is_fixed() {
            0.0
        } else {
            self.mass.into()
        }
    }

    /// The first requirement that this body fails, as text for an error. `unit_mass` is the lightest body's
    /// mass.
    pub(super) fn broken_rule(&self, unit_mass: f32) -> Option<&'static str> {
        let sizes = self.shape.half().to_array();
        let turn = f64::from(self.orientation.length_squared());
        let speeds = self.velocity.length() + self.angular_velocity.length();
        [
            (
                sizes.iter().all(|size| SIZES.contains(size)),
                "its radius, or half of each edge, must be from 1e-9 to 1e9",
            ),
            (
                self.mass >= f32::MIN_POSITIVE,
                "its mass must be more than 0",
            ),
            (
                self.is_fixed() || self.mass / unit_mass <= 1e12,
                "its mass must be at most 1e12 times the lightest body's",
            ),
            (
                self.inertia
                    .to_array()
                    .iter()
                    .all(|&i| i > 0.0 && i.is_normal()),
                "its moments of inertia must be finite, and more than 0",
            ),
            (
                self.is_fixed() || self.inertia.max_element() <= 1e6 * self.inertia.min_element(),
                "it is too slender: its moments of inertia must be within a factor of 1e6",
            ),
            (
                self.position.abs().cmple(DVec3::splat(1e30)).all(),
                "each of its coordinates must be from -1e30 to 1e30",
            ),
            (
                (turn - 1.0).abs() <= UNIT_TOLERANCE,
                "its orientation must be a quaternion of length 1",
            ),
            (
                speeds <= 1e15,
                "its speed and its angular speed must be at most 1e15",
            ),
            (
                !self.is_fixed() || speeds == 0.0,
                "it is fixed, and so must be at rest",
            ),
            (
                (0.0..=1e6).contains(&self.friction),
                "its friction must be from 0 to 1e6",
            ),
            (
                (0.0..=1.0).contains(&self.restitution),
                "its restitution must be from 0 to 1",
            ),
        ]
        .into_iter()
        .find_map(|(holds, rule)| (!holds).then_some(rule))
    }

    pub(super) fn parts(&self, unit_mass: f32) -> (Solid, Pose, Motion) {
        let inverse_mass = unit_mass / self.mass;
        let solid = Solid {
            half: self.shape.half(),
            roundness: matches!(self.shape, Shape::Sphere { .. }).into(),
            inverse_inertia: inverse_mass / self.inertia,
            inverse_mass,
            friction: self.friction,
            restitution: self.restitution,
        };
        let pose = Pose {
            orientation: self.orientation.normalize(),
            position: self.position,
        };
        let motion = Motion {
            velocity: self.velocity,
            momentum: (self.angular_momentum() / f64::from(unit_mass)).as_vec3(),
        };
        (solid, pose, motion)
    }

    /// A copy of this body with the pose and motion that were downloaded from the device.
    pub(super) fn moved(&self, unit_mass: f32, pose: Pose, motion: Motion) -> Self {
        let orientation = pose.orientation.as_dquat().normalize();
        let momentum = orientation.inverse() * motion.momentum.as_dvec3();
        let spin = momentum / self.inertia.as_dvec3() * f64::from(unit_mass / self.mass);
        Self {
            position: pose.position,
            orientation: pose.orientation,
            velocity: motion.velocity,
            angular_velocity: (orientation * spin).as_vec3(),
            ..*self
        }
    }
}
