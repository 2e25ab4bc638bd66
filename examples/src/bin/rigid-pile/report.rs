//! What is printed at the end.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::program;
use warpsmith_kernels::rigid::{Body, ContactPoint, Settings};

use crate::overlap;

pub struct Outcome<'a> {
    pub device: Device,
    pub settings: Settings,
    pub steps: u64,
    /// How long the steps took.
    pub elapsed: Duration,
    pub start: &'a [Body],
    pub end: &'a [Body],
    pub contacts: Vec<ContactPoint>,
}

impl Outcome<'_> {
    pub fn report(&self, as_json: bool, files: [(&str, Option<&Path>); 2]) -> Result<()> {
        let (
            Settings {
                gravity,
                dt,
                substeps,
            },
            steps,
        ) = (self.settings, self.steps);
        let energy =
            |bodies: &[Body], gravity| bodies.iter().map(|body| body.energy(gravity)).sum::<f64>();
        let (initial, last) = (energy(self.start, gravity), energy(self.end, gravity));
        let kinetic = energy(self.end, gravity * 0.0);
        let loaded = self
            .contacts
            .iter()
            .filter(|point| point.force > 0.0)
            .count();
        let overlaps = self
            .contacts
            .iter()
            .map(|point| overlap::share(point, self.end));
        let overlap = overlaps.filter(|&share| share > 0.0).fold(0.0, f32::max);
        let rate = self.end.len() as f64 * steps as f64 / self.elapsed.as_secs_f64();
        let json = serde_json::json!({
            "device": self.device.to_string(),
            "bodies": self.end.len(),
            "steps": steps,
            "substeps": substeps,
            "time": (steps as f64 * f64::from(dt)) as f32,
            "initial_energy": initial,
            "energy": last,
            "kinetic_energy": kinetic,
            "contact_points": loaded,
            "deepest_overlap": overlap,
            "body_steps_per_second": rate,
        });
        let mut lines = vec![
            ("device", self.device.to_string()),
            ("bodies", self.end.len().to_string()),
            (
                "steps",
                format!(
                    "{steps} of {dt:.3e}, with {substeps} substeps, in {:.2?}",
                    self.elapsed
                ),
            ),
            (
                "energy",
                format!(
                    "{initial:.4e} at the start, {last:.4e} at the end, of which {kinetic:.2e} is kinetic"
                ),
            ),
            ("contacts", format!("{loaded} points bear a load")),
            (
                "overlap",
                format!("at most {:.2}% of a body's thickness", 100.0 * overlap),
            ),
            ("speed", format!("{rate:.2e} body steps per second")),
        ];
        for (label, path) in files {
            lines.extend(path.map(|path| (label, path.display().to_string())));
        }
        program::report(as_json, json, &lines)
    }
}
