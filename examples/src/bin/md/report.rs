//! What is printed at the end.

use std::time::Duration;

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::program::{self, Line};
use warpsmith_kernels::md_force::Observables;

use crate::options::Options;

pub struct Outcome {
    /// The name of the float type that the kernels used.
    pub precision: &'static str,
    pub atoms: usize,
    pub start: Observables,
    pub end: Observables,
    /// The pairs in the neighbour lists at the end.
    pub listed_pairs: u64,
    pub list_builds: u64,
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
        precision,
        atoms,
        start,
        end,
        elapsed,
        ..
    } = outcome;
    let (steps, dynamics) = (options.steps(), options.dynamics());
    let rate = atoms as f64 * steps as f64 / elapsed.as_secs_f64();
    let json = serde_json::json!({
        "device": device.to_string(),
        "precision": precision,
        "atoms": atoms,
        "steps": steps,
        "time": steps as f64 * dynamics.dt,
        "potential_energy": end.potential_energy(),
        "coulomb_energy": end.coulomb_energy,
        "bond_energy": end.bond_energy,
        "kinetic_energy": end.kinetic_energy,
        "initial_energy": start.energy(),
        "energy": end.energy(),
        "virial": end.virial,
        "temperature": end.temperature,
        "pressure": end.pressure,
        "listed_pairs": outcome.listed_pairs,
        "list_builds": outcome.list_builds,
        "atom_steps_per_second": rate,
    });
    let change =
        |before: f64, after: f64| format!("{before:.7} at the start, {after:.7} at the end");
    let bath = (dynamics.thermostat).map_or("no thermostat".into(), |bath| {
        format!("a thermostat at {}", bath.temperature)
    });
    let mut lines = vec![
        ("device", device.to_string()),
        ("atoms", format!("{atoms}, in {precision}, with {bath}")),
        (
            "steps",
            format!("{steps} of {}, in {elapsed:.2?}", dynamics.dt),
        ),
        (
            "potential energy",
            change(start.potential_energy(), end.potential_energy()),
        ),
    ];
    let parts = [
        ("  of charges", start.coulomb_energy, end.coulomb_energy),
        ("  of bonds", start.bond_energy, end.bond_energy),
    ];
    for (label, before, after) in parts {
        lines.extend((before != 0.0 || after != 0.0).then(|| (label, change(before, after))));
    }
    lines.extend([
        ("total energy", change(start.energy(), end.energy())),
        ("virial", change(start.virial, end.virial)),
        ("temperature", change(start.temperature, end.temperature)),
        ("pressure", change(start.pressure, end.pressure)),
        ("speed", format!("{rate:.2e} atom-steps per second")),
    ]);
    lines.extend(written);
    program::report(options.json, json, &lines)
}
