//! A fluid that stays on the device between steps.

use core::mem;
use std::vec::Vec;

use warpsmith::{Buffer, Device};

use super::particles::Particles;
use super::units::Units;
use super::{Error, Particle, Settings};
use crate::neighbours::{List, Point, unsorted};
use crate::sph::kernels::{Material, accelerate_fluid, compress_fluid, move_fluid, press_walls};
use crate::sph::smoothing::{H, REACH};

/// The skin: how far the neighbour lists reach beyond the smoothing kernel, in spacings. It lasts for a few
/// steps of the fastest flow.
const SKIN: f32 = 0.6;
/// How far a particle may move before the lists could miss a pair. Two particles can approach each other, so
/// each gets half the skin, less a little for rounding.
const LEEWAY: f32 = 0.49 * SKIN;
/// The Courant number: the fraction of the smoothing length that sound may cross in a step.
const COURANT: f32 = 0.8;
/// The relative change in density at which a run has blown up. A stable run stays within a few hundredths.
const MOST_COMPRESSION: f32 = 0.5;

/// A fluid in `D` dimensions, which is 2 or 3, among walls that do not move.
#[derive(Debug)]
pub struct Fluid<const D: usize> {
    device: Device,
    units: Units<D>,
    material: Material,
    fluid: Particles,
    walls: Particles,
    ids: Buffer<u32>,
    accelerations: Buffer<Point<f32>>,
    next_points: Buffer<Point<f32>>,
    fluid_near_fluid: List,
    walls_near_fluid: List,
    fluid_near_walls: List,
    peaks: Buffer<u32>,
    /// The greatest speed, acceleration and change in density.
    greatest: [f32; 3],
    /// An upper bound on how far any particle has moved since the lists were built.
    travelled: f32,
    /// The time by which the velocities are behind the positions: half the last step.
    lag: f32,
    time: f64,
    steps: u64,
}

impl<const D: usize> Fluid<D> {
    /// Uploads the fluid and its walls to `device`. Both should fill their space with particles at the
    /// spacing of `settings`, and the walls should be [`Settings::WALL_LAYERS`] particles thick. Together
    /// they may span at most 16,384 spacings along each axis.
    pub fn new(
        device: &Device,
        settings: Settings<D>,
        fluid: &[Particle<D>],
        walls: &[[f64; D]],
    ) -> Result<Self, Error> {
        const { assert!(D == 2 || D == 3, "a fluid has two or three dimensions") };
        let walls: Vec<_> = walls.iter().copied().map(Particle::at).collect();
        let units = Units::new(settings, fluid, &walls)?;
        let mut this = Self {
            device: device.clone(),
            material: units.material(),
            fluid: Particles::new(device, &units, REACH + SKIN, fluid)?,
            walls: Particles::new(device, &units, REACH + SKIN, &walls)?,
            units,
            ids: device.upload(&(0..fluid.len() as u32).collect::<Vec<_>>())?,
            accelerations: device.zeros(fluid.len())?,
            next_points: device.empty(fluid.len())?,
            fluid_near_fluid: List::new(device, fluid.len())?,
            walls_near_fluid: List::new(device, fluid.len())?,
            fluid_near_walls: List::new(device, walls.len())?,
            peaks: device.empty(3)?,
            greatest: [0.0; 3],
            travelled: 0.0,
            lag: 0.0,
            time: 0.0,
            steps: 0,
        };
        (this.walls.bins).sort(&mut this.walls.points, &mut [], &mut [])?;
        this.build_lists()?;
        this.accelerate()?;
        Ok(this)
    }

    /// Takes one step, the longest that is stable and does not pass the time `until`, and waits for it.
    ///
    /// If a particle outruns sound, or its density changes by half, it returns [`Error::BlowUp`].
    pub fn step(&mut self, until: f64) -> Result<(), Error> {
        self.check()?;
        let end = (self.time + self.stable_step()).min(until);
        if end <= self.time {
            return Ok(());
        }
        let dt = ((end - self.time) / self.units.time()) as f32;
        let (kick, [speed, acceleration, _]) = (self.lag + 0.5 * dt, self.greatest);
        let stride = (speed + acceleration * kick) * dt;
        if self.travelled + stride > LEEWAY {
            self.build_lists()?;
        }
        let (device, fluid) = (&self.device, &mut self.fluid);
        move_fluid::launch(
            device,
            fluid.grid(),
            kick,
            dt,
            &self.accelerations,
            &mut fluid.points,
            &mut fluid.velocities,
        )?;
        compress_fluid::launch(
            device,
            fluid.grid(),
            self.material,
            dt,
            fluid.through(&self.fluid_near_fluid),
            self.walls.through(&self.walls_near_fluid),
            &mut self.next_points,
        )?;
        mem::swap(&mut fluid.points, &mut self.next_points);
        (self.travelled, self.lag) = (self.travelled + stride, 0.5 * dt);
        (self.time, self.steps) = (end, self.steps + 1);
        self.accelerate()
    }

    /// The longest stable time step at present. It is the least of the limits set by the speed of sound, the
    /// accelerations, the viscosity and the skin of the neighbour lists.
    pub fn stable_step(&self) -> f64 {
        let [speed, acceleration, _] = self.greatest;
        // The artificial viscosity resists compression three times as much as shear.
        let viscosity = self.material.viscosity + 3.0 * self.material.damping / (2 * D + 4) as f32;
        let longest = (COURANT * H / (1.0 + speed))
            .min(0.25 * (H / acceleration).sqrt())
            .min(0.125 * H * H / viscosity);
        let fastest = speed + acceleration * (self.lag + 0.5 * longest);
        f64::from(longest.min(LEEWAY / fastest)) * self.units.time()
    }

    /// The time since the start.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The steps since the start.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The largest relative difference between a particle's present density and the density at rest.
    pub fn compression(&self) -> f64 {
        self.greatest[2].into()
    }

    /// Downloads the fluid's particles, in their original order.
    pub fn particles(&self) -> Result<Vec<Particle<D>>, Error> {
        self.check()?;
        let (points, accelerations) = (
            self.fluid.points.download()?,
            self.accelerations.download()?,
        );
        let velocities = self.fluid.velocities.download()?;
        let particle = |i: usize| {
            (self.units).particle(points[i], velocities[i] + accelerations[i] * self.lag)
        };
        Ok(unsorted(&self.ids)?.map(particle).collect())
    }

    /// The acceleration of each particle.
    pub fn accelerations(&self) -> Result<Vec<[f64; D]>, Error> {
        self.check()?;
        let accelerations = self.accelerations.download()?;
        let acceleration = |i: usize| self.units.acceleration(accelerations[i]);
        Ok(unsorted(&self.ids)?.map(acceleration).collect())
    }

    fn build_lists(&mut self) -> Result<(), Error> {
        let (fluid, walls) = (&mut self.fluid, &self.walls.bins);
        let vectors = &mut [&mut fluid.velocities, &mut self.accelerations];
        (fluid.bins).sort(&mut fluid.points, vectors, &mut [&mut self.ids])?;
        self.fluid_near_fluid.build(&fluid.bins, &fluid.bins)?;
        self.walls_near_fluid.build(&fluid.bins, walls)?;
        self.fluid_near_walls.build(walls, &fluid.bins)?;
        self.travelled = 0.0;
        Ok(())
    }

    fn accelerate(&mut self) -> Result<(), Error> {
        press_walls::launch(
            &self.device,
            self.walls.grid(),
            self.material,
            self.fluid.through(&self.fluid_near_walls),
            &mut self.walls.points,
            &mut self.walls.velocities,
        )?;
        self.peaks.clear()?;
        accelerate_fluid::launch(
            &self.device,
            self.fluid.grid(),
            self.material,
            self.fluid.through(&self.fluid_near_fluid),
            self.walls.through(&self.walls_near_fluid),
            &mut self.accelerations,
            &mut self.peaks,
        )?;
        let peaks = self.peaks.download()?;
        let [speed2, acceleration2, compression] = [0, 1, 2].map(|k| f32::from_bits(peaks[k]));
        self.greatest = [speed2.sqrt(), acceleration2.sqrt(), compression];
        self.check()
    }

    fn check(&self) -> Result<(), Error> {
        let [speed, acceleration, compression] = self.greatest;
        match speed < 1.0 && acceleration.is_finite() && compression < MOST_COMPRESSION {
            true => Ok(()),
            false => Err(Error::BlowUp { step: self.steps }),
        }
    }
}
