//! The steps of a run, which every rank takes.

use std::time::Duration;

use anyhow::Result;
use warpsmith_examples::program;
use warpsmith_kernels::nbody::{Body, Overflow, Simulation};

use crate::ranks::Ranks;

/// The steps between looks for an overflow, each of which waits for the device.
const LOOK_INTERVAL: u64 = 64;

#[derive(Default)]
pub struct Job {
    pub bodies: Vec<Body>,
    pub softening: f64,
    pub dt: f64,
    pub steps: u64,
}

pub struct Outcome {
    /// The name of each rank's device.
    pub devices: Vec<String>,
    pub end: Vec<Body>,
    pub initial_energy: f64,
    pub energy: f64,
    pub elapsed: Duration,
}

impl Job {
    pub fn run(
        &self,
        ranks: &Ranks,
        on_overflow: impl Fn(Overflow) -> Result<()>,
    ) -> Result<Outcome> {
        let device = ranks.device()?;
        let mut simulation = Simulation::in_team(ranks, &device, &self.bodies, self.softening)?;
        let initial_energy = simulation.energy()?;
        let elapsed = program::advance(&device, self.steps, |step| {
            simulation.step(self.dt)?;
            if step % LOOK_INTERVAL == 0 || step == self.steps {
                simulation.overflow()?.map_or(Ok(()), &on_overflow)?;
            }
            Ok(())
        })?;
        Ok(Outcome {
            end: simulation.bodies()?,
            initial_energy,
            energy: simulation.energy()?,
            elapsed,
            devices: ranks.collect(device.to_string()),
        })
    }
}
