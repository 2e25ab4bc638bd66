//! Describes a scene. Each transformation is applied directly to the primitives that it affects, so the
//! program for the device holds only primitives and joins.

use std::sync::Arc;
use std::vec;
use std::vec::Vec;

use warpsmith::Vector;

use super::error::Range::{self, Finite, NonNegative, Positive};
use super::{Result, Volume};
use crate::sdf_compute::field::{Node, kind};
use crate::sdf_compute::vector::{Vec3, cross, dot, length, unit};

/// The description of a solid, built from primitives by transformations and joins (constructive solid
/// geometry). A primitive starts centred on the origin, with its axis along y.
///
/// A size that is negative or not finite is an error when a [`Scene`](super::Scene) is made of it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Shape {
    pub(super) nodes: Vec<Node>,
    pub(super) volumes: Vec<Arc<Volume>>,
    /// The depth of stack that evaluating the nodes needs.
    pub(super) depth: usize,
    /// The first invalid argument so far, which `Scene::new` reports.
    pub(super) verdict: Result,
}

impl Shape {
    /// A ball.
    pub fn sphere(radius: f32) -> Self {
        Self::capsule(radius, 0.0)
    }

    /// A capsule: the points within `radius` of a line segment of this length.
    pub fn capsule(radius: f32, length: f32) -> Self {
        let line = Self::cuboid([0.0, length, 0.0]);
        line.check(NonNegative, "a radius", &[radius]).grown(radius)
    }

    /// A box with sides of these lengths.
    pub fn cuboid(sides: [f32; 3]) -> Self {
        Self::simple(kind::CUBOID, Vector(sides) * 0.5, 0.0).check(NonNegative, "a length", &sides)
    }

    /// A cylinder with flat ends.
    pub fn cylinder(radius: f32, height: f32) -> Self {
        Self::simple(kind::REVOLVED, Vector([radius, 0.5 * height, 0.0]), 0.0)
            .check(NonNegative, "a radius", &[radius])
            .check(NonNegative, "a height", &[height])
    }

    /// A torus: the points within `tube` of a circle of radius `ring`.
    pub fn torus(ring: f32, tube: f32) -> Self {
        Self::simple(kind::REVOLVED, Vec3::default(), ring)
            .check(NonNegative, "a radius", &[ring, tube])
            .grown(tube)
    }

    /// The half-space below the plane y = 0.
    pub fn ground() -> Self {
        Self::simple(kind::GROUND, Vec3::default(), 0.0)
    }

    /// The solid that a grid of samples describes. The field is interpolated trilinearly inside the grid.
    /// Outside, it is a lower bound on the distance to the surface within the grid.
    pub fn sampled(volume: impl Into<Arc<Volume>>) -> Self {
        Self {
            volumes: vec![volume.into()],
            ..Self::simple(kind::SAMPLED, Vec3::default(), 0.0)
        }
    }

    /// Translates the shape by `offset`.
    #[doc(alias("translate"))]
    pub fn at(self, offset: [f32; 3]) -> Self {
        self.check(Finite, "an offset", &offset).each(|node| {
            node.shift -= Vector(node.axes).map(|axis| dot(axis, Vector(offset)));
        })
    }

    /// Rotates the shape about an axis through the origin, anticlockwise as seen from the axis's tip.
    #[doc(alias("rotate"))]
    pub fn turned(self, axis: [f32; 3], radians: f32) -> Self {
        let (pivot, (sin, cos)) = (unit(Vector(axis)), radians.sin_cos());
        let turn = |v: Vec3| v * cos + cross(pivot, v) * sin + pivot * dot(pivot, v) * (1.0 - cos);
        self.check(Positive, "the length of an axis", &[length(Vector(axis))])
            .check(Finite, "an angle", &[radians])
            .each(|node| node.axes = node.axes.map(turn))
    }

    /// Scales the shape about the origin.
    pub fn scaled(self, factor: f32) -> Self {
        self.check(Positive, "a scale", &[factor])
            .each(|node| node.axes = node.axes.map(|axis| axis / factor))
            .times(factor)
    }

    /// Moves the surface outward by `distance`, which rounds its edges. A negative distance moves it inward.
    #[doc(alias("offset", "round"))]
    pub fn grown(self, distance: f32) -> Self {
        self.check(Finite, "a growth", &[distance])
            .each(|node| node.growth += distance)
    }

    /// Sets the colour of the whole shape, as the fractions of red, green and blue light that it reflects.
    #[doc(alias("colored"))]
    pub fn coloured(self, colour: [f32; 3]) -> Self {
        self.check(NonNegative, "a colour", &colour)
            .each(|node| node.colour = Vector(colour))
    }

    /// The union of two shapes. Where their distances differ by less than `blend`, a quadratic smooth minimum
    /// fills the crease, by at most a quarter of `blend`. A blend of 0 leaves the crease sharp.
    #[doc(alias("smooth_union"))]
    pub fn union(self, other: Self, blend: f32) -> Self {
        let (mut first, mut second) = match self.depth >= other.depth {
            true => (self, other),
            false => (other, self),
        };
        second = second.each(|node| node.grid += first.volumes.len() as u32);
        first.nodes.append(&mut second.nodes);
        first.nodes.push(Node {
            kind: kind::JOIN,
            blend: blend.abs(),
            ..Node::default()
        });
        first.volumes.append(&mut second.volumes);
        first.depth = first.depth.max(second.depth + 1);
        first.verdict = first.verdict.and(second.verdict);
        first.check(NonNegative, "a blend", &[blend])
    }

    /// The intersection of two shapes, with the edge rounded by `blend`.
    pub fn intersection(self, other: Self, blend: f32) -> Self {
        self.difference(other.times(-1.0), blend)
    }

    /// This shape with `other` cut away, and the edge rounded by `blend`.
    #[doc(alias("subtract"))]
    pub fn difference(self, other: Self, blend: f32) -> Self {
        self.times(-1.0).union(other, blend).times(-1.0)
    }

    fn simple(kind: u32, half: Vec3, ring: f32) -> Self {
        let node = Node {
            axes: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vector),
            half,
            colour: Vector::splat(0.6),
            kind,
            factor: 1.0,
            ring,
            ..Node::default()
        };
        Self {
            nodes: vec![node],
            volumes: Vec::new(),
            depth: 1,
            verdict: Ok(()),
        }
    }

    /// Multiplies the distance. By De Morgan's laws, -1 swaps unions with intersections.
    fn times(self, factor: f32) -> Self {
        self.each(|node| {
            node.factor *= factor;
            node.growth *= factor;
            node.blend *= factor;
        })
    }

    fn each(mut self, change: impl FnMut(&mut Node)) -> Self {
        self.nodes.iter_mut().for_each(change);
        self
    }

    fn check(mut self, range: Range, what: &'static str, values: &[f32]) -> Self {
        self.verdict = self.verdict.and(range.check(what, values));
        self
    }
}
