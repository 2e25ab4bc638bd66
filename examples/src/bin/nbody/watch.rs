//! Notices when the energy of a run blows up, and finds the step in which that happened.

use anyhow::{Result, ensure};
use warpsmith::Device;

use crate::job::Job;
use crate::ranks::Ranks;

/// A run has blown up once its energy has changed by this many times the sum of the sizes of its initial kinetic and
/// potential energies. A close pass that the steps just resolve stays far below that.
const BLOWN_UP: f64 = 10.0;

pub struct Watch<'a> {
    job: &'a Job,
    ranks: &'a Ranks,
    device: &'a Device,
    pub initial_energy: f64,
    /// The energy at the latest check.
    pub energy: f64,
    /// The step of the latest check.
    checked: u64,
    /// The largest change of energy that is not a blow-up.
    tolerance: f64,
}

impl<'a> Watch<'a> {
    pub fn new(job: &'a Job, ranks: &'a Ranks, device: &'a Device, energy: f64) -> Self {
        Self {
            job,
            ranks,
            device,
            initial_energy: energy,
            energy,
            checked: 0,
            tolerance: BLOWN_UP * (2.0 * job.kinetic_energy() - energy),
        }
    }

    /// Fails on the first rank if `energy`, which is that after `step`, shows a blow-up. All ranks must call it.
    pub fn check(&mut self, step: u64, energy: f64) -> Result<()> {
        if self.is_blown_up(energy) {
            let (first, initial_energy) = (self.first_bad_step(step)?, self.initial_energy);
            ensure!(
                !self.ranks.is_first(),
                "the run blew up at step {first}: its energy went from {initial_energy:.3e} to \
                {energy:.3e}, as bodies passed too close for the step; try a smaller --dt, or more --softening"
            );
        }
        (self.checked, self.energy) = (step, energy);
        Ok(())
    }

    fn is_blown_up(&self, energy: f64) -> bool {
        (energy - self.initial_energy).abs() > self.tolerance
    }

    /// Runs the job again, and checks the energy after every step between the latest check and `bad`. This finds the
    /// same blow-up, because every run gives the same bits.
    fn first_bad_step(&self, bad: u64) -> Result<u64> {
        let mut simulation = self.job.start(self.ranks, self.device)?;
        for step in 1..bad {
            simulation.step(self.job.dt)?;
            if step > self.checked && self.is_blown_up(simulation.energy()?) {
                return Ok(step);
            }
        }
        Ok(bad)
    }
}
