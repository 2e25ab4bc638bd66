//! What is printed at the end.

use std::time::Duration;

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::program::{self, Line};

use crate::options::Options;

pub struct Outcome {
    pub dimensions: usize,
    /// The number of particles of water.
    pub water: usize,
    /// The number of particles of walls.
    pub walls: usize,
    pub spacing: f64,
    pub sound_speed: f64,
    pub steps: u64,
    /// The time that was simulated.
    pub time: f64,
    /// The greatest x that the water has at the end.
    pub front: f64,
    /// The largest relative change of density in any step.
    pub compression: f64,
    pub elapsed: Duration,
}

/// `written` has a line for each file that was written.
pub fn print(
    device: &Device,
    options: &Options,
    outcome: Outcome,
    written: Vec<Line>,
) -> Result<()> {
    let Outcome {
        dimensions,
        water,
        walls,
        spacing,
        sound_speed,
        steps,
        time,
        front,
        compression,
        elapsed,
    } = outcome;
    let rate = water as f64 * steps as f64 / elapsed.as_secs_f64();
    let json = serde_json::json!({
        "device": device.to_string(),
        "dimensions": dimensions,
        "particles": water,
        "wall_particles": walls,
        "spacing": spacing,
        "sound_speed": sound_speed,
        "steps": steps,
        "time": time,
        "front": front,
        "peak_compression": compression,
        "particle_steps_per_second": rate,
    });
    let mut lines = vec![
        ("device", device.to_string()),
        (
            "particles",
            format!(
                "{water} of water and {walls} of walls, {spacing:.3e} m apart, in {dimensions}-D"
            ),
        ),
        (
            "steps",
            format!("{steps} for {time:.4} s, in {elapsed:.2?}"),
        ),
        ("front", format!("at x = {front:.4} m")),
        (
            "density",
            format!(
                "within {:.1}% of that at rest, in every step",
                100.0 * compression
            ),
        ),
        ("speed", format!("{rate:.2e} particle-steps per second")),
    ];
    lines.extend(written);
    program::report(options.json, json, &lines)
}
