//! Gauss-Seidel sweeps over the contacts, a colour at a time, in small substeps (Macklin and others, 2019).
//!
//! The solver is one cooperative kernel, because a step has hundreds of phases, each too short to be worth a
//! launch.

use warpsmith::prelude::*;

use super::THREADS;
use crate::rigid::impulses::{Meeting, Side, Sweep};
use crate::rigid::state::{Contact, Mobility, Motion, POINTS, Point, Settings};

/// The sweeps of restitution. It takes several for the points of a face, and the contacts behind that face,
/// to converge on one rebound.
const BOUNCE_SWEEPS: u32 = 4;
/// The most passes over the points of one contact in a sweep. After a single one, a box that lands flat
/// would spin away from the corner that came first.
const MOST_PASSES: u32 = 8;
/// The passes over a contact stop once one changes its impulse by less than this fraction.
const SETTLED: f32 = 0.01;
/// The register limit of the kernel, which is enough to hold both sides of a contact without spilling.
const REGISTERS: usize = 200;

#[derive(Clone, Copy, Parameter)]
pub struct System<'a> {
    pub mobilities: &'a [Mobility],
    pub motions: Cells<'a, Motion>,
    /// The integrals of the motions over the step. They start as zeros.
    pub travels: Cells<'a, Motion>,
    pub contacts: &'a [Contact],
    pub points: Cells<'a, Point>,
    /// The contacts by colour, and where each colour starts.
    pub order: &'a [u32],
    pub starts: &'a [u32],
}

/// Finds each body's motion at the end of the step, and its travel on the way.
#[kernel(cooperative, block = THREADS, registers = REGISTERS)]
pub fn solve_contacts(settings: Settings, system: System) {
    let (h, motions, travels) = (settings.substep(), system.motions, system.travels);
    // A change of speed this small can be left for the next substep to correct.
    let calm = settings.gravity.length() * h;
    let sweep = |sweep| system.sweep(sweep, h.recip(), calm);
    for _ in 0..settings.substeps {
        for i in grid::stride(motions.len()) {
            let mut motion = motions.get(i);
            motion.velocity += settings.gravity * h * f32::from(system.mobilities[i].moves());
            motions.set(i, motion);
        }
        grid::sync();
        sweep(Sweep::Repeat);
        sweep(Sweep::Separate);
        for i in grid::stride(motions.len()) {
            let (motion, mut travel) = (motions.get(i), travels.get(i));
            travel.velocity += motion.velocity * h;
            travel.momentum += motion.momentum * h;
            travels.set(i, travel);
        }
        grid::sync();
        sweep(Sweep::Relax);
    }
    unroll!(
        1,
        for _ in 0..BOUNCE_SWEEPS {
            sweep(Sweep::Bounce);
        }
    );
}

impl System<'_> {
    /// One pass over all the contacts, a colour at a time. Every thread must call it, since it has grid
    /// barriers.
    #[inline(always)]
    fn sweep(self, sweep: Sweep, rate: f32, calm: f32) {
        let (mut colour, mut start) = (0, 0);
        while start < self.contacts.len() {
            colour += 1;
            let members = &self.order[start..self.starts[colour] as usize];
            for i in grid::stride(members.len()) {
                self.visit(members[i] as usize, sweep, rate, calm);
            }
            if !members.is_empty() {
                grid::sync();
            }
            start += members.len();
        }
    }

    #[inline(always)]
    fn visit(self, index: usize, sweep: Sweep, rate: f32, calm: f32) {
        let contact = self.contacts[index];
        let mut meeting = Meeting {
            contact,
            first: self.side(contact.sides[0]),
            second: self.side(contact.sides[1]),
        };
        unroll!(
            1,
            for _ in 0..MOST_PASSES {
                let (mut change, mut tolerance) = (0.0, 0.0);
                unroll!(
                    1,
                    for k in index * POINTS..index * POINTS + contact.points as usize {
                        let mut point = self.points.get(k);
                        let before = point.push;
                        meeting.solve(sweep, rate, &mut point);
                        self.points.set(k, point);
                        change += (point.push - before).abs();
                        tolerance += SETTLED * point.push + calm * point.normal_mass;
                    }
                );
                if sweep == Sweep::Repeat || contact.points == 1 || change <= tolerance {
                    break;
                }
            }
        );
        self.keep(contact.sides[0], meeting.first);
        self.keep(contact.sides[1], meeting.second);
    }

    #[inline(always)]
    fn side(self, index: u32) -> Side {
        let mobility = Mobility::of(index, self.mobilities);
        let (motion, travel) = match mobility.moves() {
            true => (
                self.motions.get(index as usize),
                self.travels.get(index as usize),
            ),
            false => Default::default(),
        };
        Side {
            mobility,
            motion,
            travel,
        }
    }

    /// Stores a side's motion. A fixed side is never written, because many contacts of one colour may share
    /// it.
    #[inline(always)]
    fn keep(self, index: u32, side: Side) {
        if side.mobility.moves() {
            self.motions.set(index as usize, side.motion);
        }
    }
}
