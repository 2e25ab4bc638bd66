//! Boxes and rays.

use glam::Vec3;
use warpsmith::Plain;

/// An axis-aligned bounding box. It is closed, so its faces are part of it, and it may be flat or a single
/// point.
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

    /// Whether the two boxes have a point in common. Boxes that merely touch do.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// The smallest box that contains both boxes.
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
    /// The point at which the ray starts.
    pub origin: Vec3,
    /// The ray's direction. It need not be normalised: distances along the ray are in multiples of its
    /// length.
    pub direction: Vec3,
    /// The distance at which the ray ends, which may be infinite.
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

    /// The distance at which the ray enters `bounds`, by the slab test. It is 0 if the ray starts inside, and
    /// `None` if the ray misses.
    ///
    /// Every operation rounds monotonically. So a ray that hits a box also hits any enclosing box, at no
    /// greater distance, and a search of the tree cannot lose a hit to rounding.
    #[inline(always)]
    pub fn entry(self, bounds: Aabb) -> Option<f32> {
        let slab = |(near, far): (f32, f32), low: f32, high: f32, pace: f32| {
            let (front, back) = if pace < 0.0 { (high, low) } else { (low, high) };
            // A ray that lies in the plane of a face gives 0 × ∞, and `max` and `min` ignore that NaN.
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
    /// The index of the box. If several boxes are equally near, this is the lowest index.
    pub index: u32,
    /// The distance at which the ray enters the box, or 0 if the ray starts inside.
    pub distance: f32,
}

impl Hit {
    /// The result for a ray that meets no box.
    pub const MISS: Self = Self {
        index: u32::MAX,
        distance: f32::INFINITY,
    };
}
