//! A system of bodies that stays on the device between steps.

use core::ops::Range;
use std::vec::Vec;

use warpsmith::{Buffer, Device, Grid, Result};

use super::kernels::{Source, Units, accelerate, drift, energies, kick};
use super::{Alone, Body, Team};

const NEVER: u64 = u64::MAX;

/// The first body whose position overflowed, from [`Simulation::overflow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overflow {
    /// The step, counted from 1.
    pub step: u64,
    /// The index of the body.
    pub body: usize,
}

/// Bodies that move under their own gravity.
///
/// Positions and velocities are `f64`, and each force has the precision of `f32`. Without softening, bodies
/// closer than 10⁻¹² of the system's initial size do not act on each other.
#[derive(Debug)]
pub struct Simulation<T = Alone> {
    team: T,
    device: Device,
    softening: f64,
    units: Units,
    bodies: Buffer<Body>,
    sources: Buffer<Source>,
    accelerations: Buffer<[f32; 3]>,
    steps: u64,
    overflow: Buffer<u64>,
}

impl Simulation {
    /// Uploads `bodies` to `device`. `softening` is a length ε: a pair at distance r acts as if its squared
    /// distance were r² + ε².
    pub fn new(device: &Device, bodies: &[Body], softening: f64) -> Result<Self> {
        Self::in_team(Alone, device, bodies, softening)
    }
}

impl<T: Team> Simulation<T> {
    /// Like [`new`](Simulation::new), for one member of a [`Team`]. Every member must pass all the bodies.
    pub fn in_team(team: T, device: &Device, bodies: &[Body], softening: f64) -> Result<Self> {
        let units = units(bodies, softening);
        let sources: Vec<_> = bodies
            .iter()
            .map(|body| Source::new(body, &units))
            .collect();
        let mut simulation = Self {
            team,
            device: device.clone(),
            softening,
            units,
            bodies: device.upload(bodies)?,
            sources: device.upload(&sources)?,
            accelerations: device.zeros(bodies.len())?,
            steps: 0,
            overflow: device.filled(2, NEVER)?,
        };
        simulation.accelerate()?;
        Ok(simulation)
    }

    /// Queues one kick-drift-kick step.
    pub fn step(&mut self, dt: f64) -> Result<()> {
        self.kick(0.5 * dt)?;
        self.steps += 1;
        let grid = self.grid();
        drift::launch(
            &self.device,
            grid,
            dt,
            self.units,
            &mut self.bodies,
            &mut self.sources,
            self.steps,
            &mut self.overflow,
        )?;
        self.accelerate()?;
        self.kick(0.5 * dt)
    }

    /// Downloads the bodies, in their original order.
    pub fn bodies(&self) -> Result<Vec<Body>> {
        self.bodies.download()
    }

    /// The acceleration of each body.
    pub fn accelerations(&self) -> Result<Vec<[f64; 3]>> {
        let restore = |a: [f32; 3]| a.map(|a| f64::from(a) * self.units.acceleration);
        Ok(self
            .accelerations
            .download()?
            .into_iter()
            .map(restore)
            .collect())
    }

    /// The kinetic energy plus the softened potential energy.
    pub fn energy(&self) -> Result<f64> {
        let (mut parts, share) = (self.device.zeros(self.bodies.len())?, self.share());
        energies::launch(
            &self.device,
            Grid::linear(share.len()),
            &self.bodies,
            share.start,
            self.softening.powi(2),
            &mut *parts.slice_mut(share)?,
        )?;
        self.team.gather(&mut parts)?;
        Ok(parts.download()?.iter().sum())
    }

    /// The step and the body at which a position first overflowed, if any has. Results after that step are
    /// meaningless.
    pub fn overflow(&self) -> Result<Option<Overflow>> {
        let found = self.overflow.download()?;
        let (step, body) = (found[0], found[1] as usize);
        Ok((step != NEVER).then_some(Overflow { step, body }))
    }

    fn accelerate(&mut self) -> Result<()> {
        let share = self.share();
        accelerate::launch(
            &self.device,
            Grid::linear(share.len()),
            &self.sources,
            share.start,
            (self.softening * self.units.per_length).powi(2) as f32,
            &mut *self.accelerations.slice_mut(share)?,
        )?;
        self.team.gather(&mut self.accelerations)
    }

    fn share(&self) -> Range<usize> {
        self.team.share(self.bodies.len())
    }

    fn kick(&mut self, dt: f64) -> Result<()> {
        kick::launch(
            &self.device,
            self.grid(),
            dt,
            self.units,
            &self.accelerations,
            &mut self.bodies,
        )
    }

    fn grid(&self) -> Grid {
        Grid::linear(self.bodies.len())
    }
}

/// Chooses the system's size as the unit of length, and its largest mass as the unit of mass.
fn units(bodies: &[Body], softening: f64) -> Units {
    fn largest(values: impl Iterator<Item = f64>) -> f64 {
        values
            .map(f64::abs)
            .filter(|&value| value > 0.0)
            .reduce(f64::max)
            .unwrap_or(1.0)
    }
    let origin = bodies.first().map_or([0.0; 3], |body| body.position);
    let offsets = bodies
        .iter()
        .flat_map(|body| [0, 1, 2].map(|k| body.position[k] - origin[k]));
    let length = largest(offsets.chain([softening]));
    let mass = largest(bodies.iter().map(|body| body.mass));
    Units {
        origin,
        per_length: length.recip(),
        per_mass: mass.recip(),
        acceleration: mass / length / length,
    }
}
