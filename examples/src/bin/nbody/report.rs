//! What is printed at the end.

use std::time::Duration;

use anyhow::Result;
use warpsmith_examples::program;
use warpsmith_kernels::nbody::Body;

use crate::options::Options;

pub struct Outcome {
    /// The name of each rank's device.
    pub devices: Vec<String>,
    pub end: Vec<Body>,
    pub initial_energy: f64,
    pub energy: f64,
    pub elapsed: Duration,
}

pub fn print(options: &Options, outcome: Outcome) -> Result<()> {
    let Outcome {
        devices,
        end,
        initial_energy,
        energy,
        elapsed,
    } = outcome;
    let drift = (initial_energy != 0.0).then(|| (energy - initial_energy) / initial_energy.abs());
    let rate = (end.len() as f64).powi(2) * options.steps as f64 / elapsed.as_secs_f64();
    let time = options.steps as f64 * options.dt;
    let json = serde_json::json!({
        "device": devices[0],
        "ranks": devices.len(),
        "devices": devices,
        "bodies": end.len(),
        "steps": options.steps,
        "time": time,
        "initial_energy": initial_energy,
        "energy": energy,
        "energy_drift": drift,
        "interactions_per_second": rate,
    });
    let drift = drift.map_or("none can be given, as the energy was 0".into(), |d| {
        format!("{d:.2e}")
    });
    let mut lines = vec![
        ("device", tally(&devices)),
        ("bodies", end.len().to_string()),
        (
            "steps",
            format!("{} of {}, in {elapsed:.2?}", options.steps, options.dt),
        ),
        (
            "energy",
            format!("{initial_energy:.9e} at the start, {energy:.9e} at the end"),
        ),
        ("energy drift", drift),
        ("speed", format!("{rate:.2e} interactions per second")),
    ];
    lines.extend(
        options
            .picture()
            .map(|path| ("picture", path.display().to_string())),
    );
    program::report(options.json, json, &lines)
}

/// Each kind of device, with the number of ranks on it if there are several.
fn tally(devices: &[String]) -> String {
    let mut sorted = devices.to_vec();
    sorted.sort();
    let kind = |same: &[String]| match devices.len() {
        1 => same[0].clone(),
        _ => format!("{} x {}", same.len(), same[0]),
    };
    let kinds: Vec<_> = sorted.chunk_by(|a, b| a == b).map(kind).collect();
    kinds.join(", ")
}
