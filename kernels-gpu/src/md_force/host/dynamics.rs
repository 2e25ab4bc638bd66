//! How a system is moved on.

use core::num::NonZeroU64;

use super::System;
use crate::md_force::verlet::Step;
use crate::neighbours::{Real, Space};

/// How far the lists reach beyond the cutoff, as a share of it. With a cutoff of 2.5 it is the usual 0.3.
pub const SKIN: f64 = 0.12;
/// The share of the skin that an atom may cross. Two can meet halfway, and the rest is left for rounding.
const LEEWAY: f64 = 0.49;
/// The share of σ that an atom may cross in a step. A sound step crosses a few hundredths.
const LONGEST_MOVE: f64 = 0.5;

/// Velocity Verlet steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dynamics {
    /// The time of one step.
    pub dt: f64,
    /// With none, the energy is conserved.
    pub thermostat: Option<Langevin>,
    /// When the neighbour lists are made.
    pub rebuild: Rebuild,
}

/// A thermostat that gives each atom friction and noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Langevin {
    /// The temperature to hold.
    pub temperature: f64,
    /// The time in which friction alone would slow an atom by a factor of e.
    pub damping: f64,
    /// The same seed gives the same run.
    pub seed: u64,
}

/// When the neighbour lists are made. They reach 12% beyond the cutoff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rebuild {
    /// Before any pair could be missed. The host waits for a flag in each step.
    WhenNeeded,
    /// At every so many steps, however far the atoms have gone. This **can miss pairs**, and is there to repeat
    /// benchmarks that do the same.
    UncheckedEvery(NonZeroU64),
}

impl Dynamics {
    /// Steps of `dt` with no thermostat, which miss no pair.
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
        // The noise must balance the friction as it is after rounding.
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
