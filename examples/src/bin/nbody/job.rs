//! What the first rank sends to the others, so that all take the same steps.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_kernels::nbody::{Body, Simulation};

use crate::ranks::Ranks;

#[derive(Default)]
pub struct Job {
    pub bodies: Vec<Body>,
    pub softening: f64,
    pub dt: f64,
    pub steps: u64,
}

impl Job {
    /// Puts the bodies on this rank's device.
    pub fn start<'a>(&self, ranks: &'a Ranks, device: &Device) -> Result<Simulation<&'a Ranks>> {
        Ok(Simulation::in_team(
            ranks,
            device,
            &self.bodies,
            self.softening,
        )?)
    }

    pub fn kinetic_energy(&self) -> f64 {
        let own = |body: &Body| 0.5 * body.mass * body.velocity.iter().map(|v| v * v).sum::<f64>();
        self.bodies.iter().map(own).sum()
    }
}
