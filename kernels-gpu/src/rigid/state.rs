//! What stays on the device. Masses are in units of the lightest body's.

use glam::{DVec3, Mat3, Quat, Vec3};
use warpsmith::Plain;

/// Gravity and the time stepping of a [`World`](super::World). [`Settings::suited_to`] chooses them for a
/// scene.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Settings {
    /// The acceleration of a free body.
    pub gravity: Vec3,
    /// The time step. Contacts are detected once per step.
    pub dt: f32,
    /// The number of substeps in which the contacts are solved. Doubling it makes contacts four times as
    /// stiff.
    pub substeps: u32,
}

impl Settings {
    #[inline(always)]
    pub(super) fn substep(self) -> f32 {
        self.dt / self.substeps as f32
    }
}

/// A fixed, infinite wall, which keeps bodies in the half-space where `normal · position ≥ offset`.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Plane {
    /// The unit normal, which points away from the solid side.
    pub normal: DVec3,
    /// How far the plane is from the origin, along `normal`.
    pub offset: f64,
}

impl Plane {
    /// The floor z = 0, with bodies above it.
    pub const FLOOR: Self = Self {
        normal: DVec3::Z,
        offset: 0.0,
    };

    /// The signed distance of `point` from the plane, which is negative on the solid side.
    #[inline]
    pub fn height(self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }
}

/// What never changes about a body.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C, align(16))]
pub struct Solid {
    /// Half of each edge of a box. For a sphere, each is the radius.
    pub half: Vec3,
    /// 1 for a sphere, and 0 for a box.
    pub roundness: u32,
    /// The reciprocals of the principal moments of inertia, about the body's own axes.
    pub inverse_inertia: Vec3,
    /// 0 for a fixed body.
    pub inverse_mass: f32,
    pub friction: f32,
    pub restitution: f32,
}

impl Solid {
    #[inline(always)]
    pub fn is_sphere(self) -> bool {
        self.roundness != 0
    }
}

/// Where a body is. Only differences of positions are rounded to `f32`, so any origin will do.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Pose {
    pub orientation: Quat,
    pub position: DVec3,
}

/// How a body moves, or the integral of that over a step.
///
/// It holds the angular momentum, which only a contact can change. The angular velocity would also change as
/// the body tumbles.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C, align(16))]
pub struct Motion {
    pub velocity: Vec3,
    pub momentum: Vec3,
}

/// How a body responds to an impulse, in its orientation at the start of a step.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C, align(16))]
pub struct Mobility {
    /// The inverse inertia tensor, in the world's axes.
    pub inverse_inertia: Mat3,
    pub inverse_mass: f32,
    /// How far its surface may move in the step.
    pub margin: f32,
}

impl Mobility {
    pub const FIXED: Self = Self {
        inverse_inertia: Mat3::ZERO,
        inverse_mass: 0.0,
        margin: 0.0,
    };

    /// The mobility of side `index` of a contact. Planes are numbered after the bodies, and are fixed.
    #[inline(always)]
    pub fn of(index: u32, all: &[Self]) -> Self {
        all.get(index as usize).map_or(Self::FIXED, |own| *own)
    }

    #[inline(always)]
    pub fn moves(self) -> bool {
        self.inverse_mass > 0.0
    }
}

/// The most points that a contact has. Each contact reserves this many elements of the buffer of points.
pub const POINTS: usize = 4;

/// A body and another body or plane that touch, or may touch within the step.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C, align(16))]
pub struct Contact {
    /// A body, and then a later body or a plane.
    pub sides: [u32; 2],
    /// How many points it has.
    pub points: u32,
    /// The next contact in the same hash bucket. The next step searches this list to warm-start its contacts.
    pub next: u32,
    /// From the first side to the second.
    pub normal: Vec3,
    pub friction: f32,
    /// From the first centre to the second.
    pub offset: Vec3,
    pub restitution: f32,
    /// The overlap beyond which the spring pushes no harder, so that a deep overlap does not explode.
    pub deepest: f32,
    /// The acceleration with which gravity closes the gap.
    pub closing: f32,
}

/// A hash of a contact's two sides. No two pairs have the same hash, and no pair has 0.
#[inline(always)]
pub fn fingerprint([first, second]: [u32; 2]) -> u64 {
    // Each step is a bijection that maps 0 to 0.
    let stir = |bits: u64| (bits ^ (bits >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    stir(stir(u64::from(first) << 32 | u64::from(second)))
}

/// A point of a contact. Its impulses act on the second side, and their opposites on the first.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C, align(16))]
pub struct Point {
    /// From the first side's centre to the point on its surface.
    pub lever: Vec3,
    /// The distance between the surfaces at the start of the step, which is negative if they overlap.
    pub gap: f32,
    /// The impulse of friction in one substep.
    pub drag: Vec3,
    /// The impulse along the normal in one substep.
    pub push: f32,
    /// The effective mass along the normal: the impulse that changes the relative speed by 1.
    pub normal_mass: f32,
    /// The smallest effective mass in any direction of the tangent plane.
    pub tangent_mass: f32,
    /// How fast the gap closed at the start of the step, or 0 if that was too slow to bounce.
    pub approach: f32,
    /// The impulse along the normal in the step so far.
    pub total: f32,
}

impl Point {
    #[inline(always)]
    pub fn bounces(self) -> bool {
        self.approach > 0.0 && self.total > 0.0
    }
}
