//! The two halves of a velocity Verlet step, between which the forces are found.

use warpsmith::prelude::*;

use crate::neighbours::{Point, Real, Space, Triple, dot, joined, place};

/// The index in `alarms` of the first step in which an atom was too fast.
pub const BLOWN_UP: usize = 0;
/// The index in `alarms` of the first step in which an atom had moved far enough to need new neighbour lists.
pub const STRAYED: usize = 1;
/// The value of an alarm that has not gone off.
pub const NEVER: u64 = u64::MAX;
/// The random words that an atom takes in a step: two pairs of normal numbers, of which one goes unused.
const WORDS: u64 = 4;

/// The parameters of a step.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Step<T> {
    pub number: u64,
    pub seed: u64,
    pub space: Space<T>,
    pub half_dt: T,
    /// The share of a velocity that the thermostat leaves. It is 1 where there is none.
    pub kept: T,
    /// The variance that the thermostat adds to a velocity, times the mass.
    pub heat: T,
    /// The squared speed above which the run counts as blown up.
    pub fastest2: T,
    /// The square of the distance that an atom may go before the lists could miss a pair.
    pub farthest2: T,
}

impl<T: Real> Step<T> {
    #[inline(always)]
    fn kicked(&self, motion: Point<T>, force: Triple<T>, alarms: Cells<u64>) -> Triple<T> {
        let velocity = place(motion) + force * (self.half_dt / motion[3]);
        // A NaN fails this comparison, so it raises the alarm too.
        let is_sane = dot(velocity, velocity) <= self.fastest2;
        if !is_sane {
            alarms.atomic(BLOWN_UP).min(self.number);
        }
        velocity
    }

    /// The exact solution of Langevin's friction and noise over the whole step.
    #[inline(always)]
    fn heated(&self, velocity: Triple<T>, mass: T, id: u32) -> Triple<T> {
        let mut random = Philox::new(self.seed, id.into());
        random.skip(WORDS * self.number);
        let ((x, y), z) = (random.normal_pair::<f32>(), random.normal());
        let noise = Vector([x, y, z]).map(|normal| T::of(normal.into()));
        velocity * self.kept + noise * (self.heat / mass).sqrt()
    }
}

/// Half a kick, then the move. The thermostat acts halfway through the move, which is the order BAOAB.
#[kernel(instances(f32, f64))]
pub fn open_step<T: Real>(
    step: Step<T>,
    forces: &[Triple<T>],
    anchors: &[Point<T>],
    ids: &[u32],
    sites: Out<Point<T>>,
    motions: Out<Point<T>>,
    alarms: Cells<u64>,
) {
    for (i, (site, motion)) in sites.owned().zip(motions.owned()) {
        let before = step.kicked(*motion, forces[i], alarms);
        let after = match step.kept < T::of(1.0) {
            true => step.heated(before, motion[3], ids[i]),
            false => before,
        };
        let position = place(*site) + (before + after) * step.half_dt;
        *site = joined(step.space.wrap(position), site[3]);
        *motion = joined(after, motion[3]);
        let gone = step.space.offset(*site, anchors[i]);
        if dot(gone, gone) > step.farthest2 {
            alarms.atomic(STRAYED).min(step.number);
        }
    }
}

/// The second half kick, with the new forces.
#[kernel(instances(f32, f64))]
pub fn close_step<T: Real>(
    step: Step<T>,
    forces: &[Triple<T>],
    motions: Out<Point<T>>,
    alarms: Cells<u64>,
) {
    for (i, motion) in motions.owned() {
        *motion = joined(step.kicked(*motion, forces[i], alarms), motion[3]);
    }
}
