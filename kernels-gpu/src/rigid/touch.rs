//! The contacts of a sphere with any shape, and of a box with a plane.

use glam::{Mat3, Vec3};

use super::state::POINTS;

/// A point of the first shape's surface, and how far the second is from there along the normal.
#[derive(Clone, Copy)]
pub struct Touch {
    pub point: Vec3,
    pub gap: f32,
}

impl Touch {
    pub const NONE: Self = Self {
        point: Vec3::ZERO,
        gap: f32::INFINITY,
    };
}

/// Where two shapes are nearest, or overlap most.
#[derive(Clone, Copy)]
pub struct Patch {
    /// From the first shape to the second.
    pub normal: Vec3,
    pub touches: [Touch; POINTS],
}

impl Patch {
    #[inline(always)]
    pub fn single(normal: Vec3, point: Vec3, gap: f32) -> Self {
        Self {
            normal,
            touches: [Touch { point, gap }, Touch::NONE, Touch::NONE, Touch::NONE],
        }
    }

    /// This patch with the roles of the two shapes exchanged, if `swaps`.
    #[inline(always)]
    pub fn swapped_if(mut self, swaps: bool) -> Self {
        if swaps {
            warpsmith::unrolled!(for k in 0..POINTS => {
                self.touches[k].point += self.normal * self.touches[k].gap;
            });
            self.normal = -self.normal;
        }
        self
    }
}

/// A box, or the one around a sphere.
#[derive(Clone, Copy)]
pub struct Cuboid {
    pub centre: Vec3,
    pub axes: Mat3,
    pub half: Vec3,
}

impl Cuboid {
    /// Expresses a vector of the world in the box's own axes.
    #[inline(always)]
    pub fn local(self, vector: Vec3) -> Vec3 {
        self.axes.transpose() * vector
    }

    /// How far it reaches from its centre along a unit vector.
    #[inline(always)]
    pub fn reach(self, direction: Vec3) -> f32 {
        self.local(direction).abs().dot(self.half)
    }

    /// The same box with its axes permuted, so that x becomes z. Loops use this in place of indexing the
    /// axes, because a variable index would move the box from registers to local memory.
    #[inline(always)]
    pub fn rolled(self) -> Self {
        let (axes, half) = (self.axes, self.half);
        Self {
            centre: self.centre,
            axes: Mat3::from_cols(axes.y_axis, axes.z_axis, axes.x_axis),
            half: Vec3::new(half.y, half.z, half.x),
        }
    }

    /// The same box with its axes permuted, so that its top (+z) face is the one most aligned with
    /// `direction`.
    #[inline(always)]
    pub fn facing(self, direction: Vec3) -> Self {
        let along = self.local(direction).abs();
        let mut turned = self;
        if along.z < along.x.max(along.y) {
            turned = turned.rolled();
            if along.x < along.y {
                turned = turned.rolled();
            }
        }
        turned.axes.z_axis *= 1f32.copysign(turned.axes.z_axis.dot(direction));
        turned
    }

    /// The centre of the top (+z) face, and the vectors from there to the midpoints of two adjacent edges.
    #[inline(always)]
    pub fn top(self) -> [Vec3; 3] {
        let (axes, half) = (self.axes, self.half);
        [
            self.centre + axes.z_axis * half.z,
            axes.x_axis * half.x,
            axes.y_axis * half.y,
        ]
    }
}

/// The corners of a face, in order around it.
#[inline(always)]
pub fn corners([middle, u, v]: [Vec3; 3]) -> [Vec3; 4] {
    [
        middle + u + v,
        middle - u + v,
        middle - u - v,
        middle + u - v,
    ]
}

/// A sphere at the origin, and one at `centre`.
#[inline(always)]
pub fn sphere_and_sphere(radius: f32, centre: Vec3, other_radius: f32) -> Patch {
    let normal = centre.normalize_or(Vec3::Z);
    Patch::single(
        normal,
        normal * radius,
        centre.length() - radius - other_radius,
    )
}

/// A sphere at the origin, and a plane that is `height` away along `normal`.
#[inline(always)]
pub fn sphere_and_plane(radius: f32, normal: Vec3, height: f32) -> Patch {
    Patch::single(normal, normal * radius, height - radius)
}

/// A box at the origin, and a plane that is `height` away along `normal`.
#[inline(always)]
pub fn cuboid_and_plane(cuboid: Cuboid, normal: Vec3, height: f32) -> Patch {
    let [a, b, c, d] = corners(cuboid.facing(normal).top());
    let touch = |point: Vec3| Touch {
        point,
        gap: height - point.dot(normal),
    };
    Patch {
        normal,
        touches: [touch(a), touch(c), touch(b), touch(d)],
    }
}

#[inline(always)]
pub fn cuboid_and_sphere(cuboid: Cuboid, centre: Vec3, radius: f32) -> Patch {
    let local = cuboid.local(centre - cuboid.centre);
    let outside = local - local.clamp(-cuboid.half, cuboid.half);
    let (direction, distance) = match outside.try_normalize() {
        Some(direction) => (direction, outside.length()),
        // From inside, the way out is through the nearest face.
        None => {
            let heights = local.abs() - cuboid.half;
            let height = heights.max_element();
            let axis = match (heights.z == height, heights.y == height) {
                (true, _) => Vec3::Z,
                (_, true) => Vec3::Y,
                _ => Vec3::X,
            };
            (axis.copysign(local), height)
        }
    };
    let normal = cuboid.axes * direction;
    Patch::single(normal, centre - normal * distance, distance - radius)
}
