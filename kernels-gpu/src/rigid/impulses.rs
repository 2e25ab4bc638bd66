//! The impulses at one contact point: non-penetration, Coulomb friction and Newton's restitution.

use glam::Vec3;

use super::state::{Contact, Mobility, Motion, Point};
use super::touch::Touch;

/// A contact is a damped spring that is integrated implicitly. This is its angular frequency, in radians per
/// substep. Above about 1.4, a tall stack would oscillate more and more, given one sweep per substep.
const FREQUENCY: f32 = 1.0;
/// The spring's damping ratio. It is high enough that the slow swaying of a stack soon dies away.
const DAMPING: f32 = 4.0;
/// The share of an overlap that a substep aims to undo.
const RECOVERY: f32 = FREQUENCY / (2.0 * DAMPING + FREQUENCY);
/// The share of its impulse that the spring gives up in a substep.
const YIELD: f32 = 1.0 / (1.0 + FREQUENCY * (2.0 * DAMPING + FREQUENCY));

/// What a pass over the contacts does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sweep {
    /// Warm start: applies the previous substep's impulses, which are already the solution for bodies at
    /// rest.
    Repeat,
    /// Corrects the impulses so that the springs push overlapping bodies apart.
    Separate,
    /// Removes the speed that `Separate` added, so that resolving an overlap does not throw the bodies apart.
    Relax,
    /// Like `Relax`, but also applies restitution at the points that have collided in this step.
    Bounce,
}

/// The state of one of a contact's two bodies, as the solver needs it.
#[derive(Clone, Copy)]
pub struct Side {
    pub mobility: Mobility,
    pub motion: Motion,
    /// The integral of its motion since the start of the step.
    pub travel: Motion,
}

impl Side {
    /// The velocity of a point of the body under `motion`.
    #[inline(always)]
    fn carries(self, lever: Vec3, motion: Motion) -> Vec3 {
        motion.velocity + (self.mobility.inverse_inertia * motion.momentum).cross(lever)
    }

    /// The change of a point's speed along `seen`, for a unit impulse along `given`.
    #[inline(always)]
    fn compliance(self, lever: Vec3, given: Vec3, seen: Vec3) -> f32 {
        let spin = self.mobility.inverse_inertia * lever.cross(given);
        self.mobility.inverse_mass * given.dot(seen) + spin.dot(lever.cross(seen))
    }

    #[inline(always)]
    fn receive(&mut self, lever: Vec3, impulse: Vec3) {
        self.motion.velocity += impulse * self.mobility.inverse_mass;
        self.motion.momentum += lever.cross(impulse);
    }
}

/// A contact with its two sides.
pub struct Meeting {
    pub contact: Contact,
    pub first: Side,
    pub second: Side,
}

impl Meeting {
    /// Creates a contact point with no impulses yet. It will bounce only if its sides approach faster than
    /// `threshold`.
    #[inline(always)]
    pub fn point(&self, touch: Touch, threshold: f32) -> Point {
        let (normal, levers) = (self.contact.normal, self.levers(touch.point, touch.gap));
        let compliance = |given, seen| {
            self.first.compliance(levers[0], given, seen)
                + self.second.compliance(levers[1], given, seen)
        };
        // Using one effective mass for the whole tangent plane makes friction exactly oppose the sliding.
        let (u, v) = normal.any_orthonormal_pair();
        let (uu, uv, vv) = (compliance(u, u), compliance(u, v), compliance(v, v));
        let largest = 0.5 * (uu + vv) + glam::Vec2::new(0.5 * (uu - vv), uv).length();
        let approach = -self.velocity(levers).dot(normal);
        let is_impact = approach > threshold && self.contact.restitution > 0.0;
        Point {
            lever: touch.point,
            gap: touch.gap,
            drag: Vec3::ZERO,
            push: 0.0,
            normal_mass: compliance(normal, normal).recip(),
            tangent_mass: largest.recip(),
            approach: if is_impact { approach } else { 0.0 },
            total: 0.0,
        }
    }

    /// Does the work of `sweep` at one point. `rate` is one over the time of a substep.
    #[inline(always)]
    pub fn solve(&mut self, sweep: Sweep, rate: f32, point: &mut Point) {
        let (normal, levers) = (self.contact.normal, self.levers(point.lever, point.gap));
        if sweep == Sweep::Repeat {
            point.total += point.push;
            return self.exchange(levers, normal * point.push + point.drag);
        }
        let push = self.push(sweep, rate, levers, *point);
        self.exchange(levers, normal * (push - point.push));
        point.total += push - point.push;
        point.push = push;

        let sliding = self.velocity(levers).reject_from_normalized(normal);
        let drag = point.drag - sliding * point.tangent_mass;
        let (size, limit) = (drag.length(), self.contact.friction * push);
        let drag = if size > limit {
            drag * (limit / size)
        } else {
            drag
        };
        self.exchange(levers, drag - point.drag);
        point.drag = drag;
    }

    /// The impulse along the normal that the point should have. It never pulls.
    #[inline(always)]
    fn push(&self, sweep: Sweep, rate: f32, levers: [Vec3; 2], point: Point) -> f32 {
        let Self {
            contact,
            first,
            second,
        } = self;
        let moved =
            second.carries(levers[1], second.travel) - first.carries(levers[0], first.travel);
        let closed = -moved.dot(contact.normal);
        let gap = point.gap - closed;
        let (least_speed, kept) = if sweep == Sweep::Bounce && point.bounces() {
            // The squared speed of impact: that at the start of the step, plus what gravity added over the
            // distance closed.
            let impact2 = point.approach * point.approach + 2.0 * contact.closing * closed;
            (
                contact.restitution * warpsmith::Float::sqrt(impact2.max(0.0)),
                1.0,
            )
        } else if sweep == Sweep::Separate && gap < 0.0 {
            (RECOVERY * rate * contact.deepest.min(-gap), 1.0 - YIELD)
        } else {
            (-rate * gap.max(0.0), 1.0)
        };
        let speed = self.velocity(levers).dot(contact.normal);
        (kept * (point.push + point.normal_mass * (least_speed - speed))).max(0.0)
    }

    /// The vector from each side's centre to the contact point on its own surface.
    #[inline(always)]
    fn levers(&self, lever: Vec3, gap: f32) -> [Vec3; 2] {
        [
            lever,
            lever + self.contact.normal * gap - self.contact.offset,
        ]
    }

    /// The velocity of the second side's contact point relative to the first's.
    #[inline(always)]
    fn velocity(&self, levers: [Vec3; 2]) -> Vec3 {
        let Self { first, second, .. } = self;
        second.carries(levers[1], second.motion) - first.carries(levers[0], first.motion)
    }

    #[inline(always)]
    fn exchange(&mut self, levers: [Vec3; 2], impulse: Vec3) {
        self.first.receive(levers[0], -impulse);
        self.second.receive(levers[1], impulse);
    }
}
