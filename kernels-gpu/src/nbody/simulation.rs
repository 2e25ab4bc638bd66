//! A system of bodies that stays on the device between steps.

use std::vec::Vec;

use warpsmith::{Buffer, Device, Grid, Result};

use super::Body;
use super::kernels::{Source, Units, accelerate, drift, energies, kick};

/// Bodies that move under their own gravity.
///
/// Positions and velocities are `f64`, and each force has the precision of `f32`. Without softening,
/// bodies closer than 10⁻¹² of the system's first size do not act on each other.
#[derive(Debug)]
pub struct Simulation {
    device: Device,
    softening: f64,
    units: Units,
    bodies: Buffer<Body>,
    sources: Buffer<Source>,
    accelerations: Buffer<[f32; 3]>,
}

impl Simulation {
    /// Puts `bodies` on `device`. `softening` is a length: a pair acts as if its squared distance
    /// were larger by the square of that.
    pub fn new(device: &Device, bodies: &[Body], softening: f64) -> Result<Self> {
        let units = units(bodies, softening);
        let sources: Vec<_> = bodies
            .iter()
            .map(|body| Source::new(body, &units))
            .collect();
        let mut simulation = Self {
            device: device.clone(),
            softening,
            units,
            bodies: device.upload(bodies)?,
            sources: device.upload(&sources)?,
            accelerations: device.zeros(bodies.len())?,
        };
        simulation.accelerate()?;
        Ok(simulation)
    }

    /// Queues one kick-drift-kick step.
    pub fn step(&mut self, dt: f64) -> Result<()> {
        self.kick(0.5 * dt)?;
        let grid = self.grid();
        drift::launch(
            &self.device,
            grid,
            dt,
            self.units,
            &mut self.bodies,
            &mut self.sources,
        )?;
        self.accelerate()?;
        self.kick(0.5 * dt)
    }

    /// The bodies as they are now, in their first order.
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
        let mut parts = self.device.zeros(self.bodies.len())?;
        energies::launch(
            &self.device,
            self.grid(),
            &self.bodies,
            self.softening.powi(2),
            &mut parts,
        )?;
        Ok(parts.download()?.iter().sum())
    }

    fn accelerate(&mut self) -> Result<()> {
        let (grid, softening2) = (
            self.grid(),
            (self.softening * self.units.per_length).powi(2),
        );
        accelerate::launch(
            &self.device,
            grid,
            &self.sources,
            softening2 as f32,
            &mut self.accelerations,
        )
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

/// The system's size and its largest mass.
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
