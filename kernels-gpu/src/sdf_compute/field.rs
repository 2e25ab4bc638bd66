//! Evaluates a scene as a program for a stack machine: a shape pushes its distance, and a join replaces the
//! top two entries with their blend.

use warpsmith::prelude::*;

use super::vector::{Vec3, dot, saturate};
use super::{Lattice, primitive};

/// The entries of the stack, which stays in registers. The deeper operand of each join is evaluated first, so
/// six entries are enough for any 63 shapes.
pub const DEPTH: usize = 6;

/// The value and the gradient of a signed distance field at one point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C, align(16))]
pub struct Sample {
    /// The signed distance to the surface, which is negative inside.
    pub distance: f32,
    /// The gradient of the distance. Its length is 1, or less where fields are blended.
    pub gradient: [f32; 3],
}

impl Sample {
    #[inline(always)]
    pub(super) fn new(distance: f32, Vector(gradient): Vec3) -> Self {
        Self { distance, gradient }
    }

    /// Interpolates linearly, from `self` at a `share` of 0 to `other` at 1.
    #[inline(always)]
    pub(super) fn mix(self, other: Self, share: f32) -> Self {
        Self::new(
            self.distance * (1.0 - share) + other.distance * share,
            Vector(self.gradient) * (1.0 - share) + Vector(other.gradient) * share,
        )
    }
}

/// What a [`Node`] is.
pub mod kind {
    pub const JOIN: u32 = 0;
    pub const GROUND: u32 = 1;
    pub const CUBOID: u32 = 2;
    pub const REVOLVED: u32 = 3;
    pub const SAMPLED: u32 = 4;
}

/// One step of the program.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C, align(16))]
pub struct Node {
    /// The rows of the matrix that, with `shift` added, takes a point into the shape's own frame.
    pub axes: [Vec3; 3],
    pub shift: Vec3,
    pub half: Vec3,
    pub colour: Vec3,
    pub kind: u32,
    /// The shape's scale. It is negative for a shape that is turned inside out.
    pub factor: f32,
    /// How far the surface is moved outward.
    pub growth: f32,
    /// The width of a join's blend. Its sign, even that of a zero, selects a union (+) or an intersection
    /// (-).
    pub blend: f32,
    pub ring: f32,
    /// For a sampled shape, the index of its grid in the field.
    pub grid: u32,
}

/// A grid, and where its samples start among those of the field.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Stored {
    pub lattice: Lattice,
    pub start: usize,
}

/// A kernel parameter through which your own kernel evaluates and traces a scene. On the host, pass
/// [`Scene::field`](super::Scene::field) as its argument.
#[derive(Clone, Copy, Parameter)]
pub struct Field<'a> {
    pub(super) nodes: &'a [Node],
    pub(super) grids: &'a [Stored],
    pub(super) samples: &'a [Sample],
}

impl Field<'_> {
    /// The distance at `point`.
    #[inline(always)]
    pub fn distance(self, point: Vector<f32, 3>) -> f32 {
        // After inlining, the compiler removes the work that only the gradient and the colour need.
        self.at(point).0.distance
    }

    /// The distance and its gradient at `point`, and the colour there. Every point evaluates every shape, in
    /// the same order.
    #[inline(always)]
    pub fn at(self, point: Vector<f32, 3>) -> (Sample, Vector<f32, 3>) {
        let mut stack = [(Sample::default(), Vec3::default()); DEPTH];
        for node in self.nodes {
            if node.kind == kind::JOIN {
                stack[0] = join(stack[0], stack[1], node.blend);
                unrolled!(for i in 0..DEPTH - 2 => stack[i + 1] = stack[i + 2]);
            } else {
                unrolled!(for i in 0..DEPTH - 1 => stack[DEPTH - 1 - i] = stack[DEPTH - 2 - i]);
                stack[0] = (self.shape(node, point), node.colour);
            }
        }
        stack[0]
    }

    #[inline(always)]
    fn shape(self, node: &Node, point: Vec3) -> Sample {
        let [x, y, z] = node.axes;
        let local = Vector([dot(x, point), dot(y, point), dot(z, point)]) + node.shift;
        let Sample { distance, gradient } = match node.kind {
            kind::CUBOID => primitive::cuboid(local, node.half),
            kind::REVOLVED => primitive::revolved(local, node.half, node.ring),
            kind::GROUND => primitive::ground(local),
            _ => {
                let grid = &self.grids[node.grid as usize];
                grid.lattice.interpolate(&self.samples[grid.start..], local)
            }
        };
        Sample::new(
            distance * node.factor - node.growth,
            (x * gradient[0] + y * gradient[1] + z * gradient[2]) * node.factor,
        )
    }
}

/// The quadratic smooth minimum, or the smooth maximum if `blend` is negative. Its derivative with respect to
/// `share` is zero, so its gradient is exactly the same mix of the two gradients.
#[inline(always)]
fn join(
    (a, a_colour): (Sample, Vec3),
    (b, b_colour): (Sample, Vec3),
    blend: f32,
) -> (Sample, Vec3) {
    let share = saturate(0.5 + 0.5 * (a.distance - b.distance) * fast::recip(blend));
    let mut joined = a.mix(b, share);
    joined.distance -= blend * share * (1.0 - share);
    (joined, a_colour * (1.0 - share) + b_colour * share)
}
