//! The settings of the integrator: time step, thermostat and rebuilding of neighbour lists.

use core::num::NonZeroU64;

use super::System;
use crate::md_force::verlet::Step;
use crate::neighbours::{Real, Space};

/// The skin: how far the neighbour lists reach beyond the cutoff, as a fraction of the cutoff. With a cutoff
/// of 2.5 this gives the usual 0.3.
pub const SKIN: f64 = 0.12;
/// The fraction of the skin that an atom may cross before a rebuild. Two atoms can approach each other, so
/// each gets half, less a little for rounding.
const LEEWAY: f64 = 0.49;
/// The fraction of σ that an atom may move in one step. In a stable run it moves a few hundredths.
const LONGEST_MOVE: f64 = 0.5;

/// The settings of the velocity Verlet integrator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dynamics {
    /// The time step.
    pub dt: f64,
    /// The thermostat. Without one, the total energy is conserved (NVE).
    pub thermostat: Option<Langevin>,
    /// When the neighbour lists are rebuilt.
    pub rebuild: Rebuild,
}

/// A Langevin thermostat, which gives each atom friction and noise. It acts in the BAOAB order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Langevin {
    /// The temperature to hold.
    pub temperature: f64,
    /// The time in which friction alone would slow an atom by a factor of e.
    pub damping: f64,
    /// The seed of the noise. The same seed gives the same run.
    pub seed: u64,
}

/// When the neighbour lists are rebuilt. The lists reach 12% beyond the cutoff, and that margin is the skin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rebuild {
    /// As soon as any atom has crossed half the skin, so that no pair is missed. The host waits for a flag
    /// from the device in each step.
    WhenNeeded,
    /// At this interval of steps, however far the atoms have moved. This **can miss pairs**, and exists to
    /// reproduce benchmarks that do the same.
    UncheckedEvery(NonZeroU64),
}

impl Dynamics {
    /// Steps of `dt` with no thermostat, and with lists that are rebuilt [when needed](Rebuild::WhenNeeded).
    pub const fn new(dt: f64) -> Self {
        Self {
            dt,
            thermostat: None,
            rebuild: Rebuild::WhenNeeded,
        }
    }

    pub(super) fn step<T: Real>(&self, system: &System) -> Step<T> {
        let (kept, temperature, seed) = self.thermostat.map_or((1.0, 0.0, 0), |bath| {
            ((-self.dt / bath.damping).exp(), bath.temperature, bath.seed)
        });
        // Round the friction first: the noise must balance the rounded value, or the temperature is off.
        let kept = T::of(kept);
        let cores = system.pairs.rows.iter();
        let cores = cores.filter(|pair| pair.epsilon > 0.0 && pair.sigma > 0.0);
        let smallest = cores.map(|pair| pair.sigma).fold(system.cutoff, f64::min);
        let fastest = LONGEST_MOVE * smallest / self.dt;
        Step {
            number: 0,
            seed,
            space: Space::periodic(system.sides),
            half_dt: T::of(0.5 * self.dt),
            kept,
            heat: T::of((1.0 - kept.wide() * kept.wide()) * temperature),
            fastest2: T::of((fastest * fastest).min(f32::MAX.into())),
            farthest2: T::of((LEEWAY * SKIN * system.cutoff).powi(2)),
        }
    }
}
