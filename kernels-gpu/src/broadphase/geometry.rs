//! Boxes and rays.

use glam::Vec3;
use warpsmith::Plain;

/// A box whose edges lie along the axes. Its faces belong to it, and it may be flat, or a point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C)]
pub struct Aabb {
    /// The corner with the least coordinates.
    pub min: Vec3,
    /// The opposite corner.
    pub max: Vec3,
}

impl Aabb {
    /// The box that reaches `half` to each side of `centre`.
    #[inline]
    pub fn around(centre: Vec3, half: Vec3) -> Self {
        Self {
            min: centre - half,
            max: centre + half,
        }
    }

    /// Whether the two have a point in common.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// The smallest box that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// The point halfway between the corners.
    #[inline]
    pub fn centre(self) -> Vec3 {
        0.5 * self.min + 0.5 * self.max
    }
}

/// The points `origin + distance * direction`, for distances from 0 to `reach`.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Where it goes. Its length is the unit of distance.
    pub direction: Vec3,
    /// Where it ends, which may be infinity.
    pub reach: f32,
}

impl Ray {
    /// A ray with no end.
    #[inline]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self {
            origin,
            direction,
            reach: f32::INFINITY,
        }
    }

    /// The least distance at which the ray is in `bounds`.
    ///
    /// Each step rounds monotonically, so a ray that meets a box meets any box around that no later.
    #[inline(always)]
    pub fn entry(self, bounds: Aabb) -> Option<f32> {
        let slab = |(near, far): (f32, f32), low: f32, high: f32, pace: f32| {
            let (front, back) = if pace < 0.0 { (high, low) } else { (low, high) };
            // A ray that lies in a face gives 0 × ∞, and `max` and `min` pass over that NaN.
            (near.max(front * pace), far.min(back * pace))
        };
        let (low, high) = (bounds.min - self.origin, bounds.max - self.origin);
        let pace = self.direction.recip();
        let span = slab((0.0, self.reach.min(f32::MAX)), low.x, high.x, pace.x);
        let span = slab(span, low.y, high.y, pace.y);
        let (near, far) = slab(span, low.z, high.z, pace.z);
        (near <= far).then_some(near)
    }
}

/// The first box along a ray.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Hit {
    /// Which box; the lowest index, if several are as near.
    pub index: u32,
    /// Where the ray enters it, or 0 if it starts inside.
    pub distance: f32,
}

impl Hit {
    /// The result for a ray that meets no box.
    pub const MISS: Self = Self {
        index: u32::MAX,
        distance: f32::INFINITY,
    };
}
