//! The results: the fields for ParaView, and what is printed at the end.

use std::time::Duration;

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::lbm::Moments;
use warpsmith_examples::program;
use warpsmith_examples::vtk::{self, Field};

use crate::options::Options;
use crate::scene::{Flow, Scene};

/// The velocity and pressure of each cell, as a VTK file.
pub fn fields(scene: &Scene, moments: &[Moments]) -> Vec<u8> {
    let velocity: Vec<_> = moments.iter().map(|cell| cell.velocity).collect();
    let pressure: Vec<_> = moments.iter().map(|cell| cell.excess / 3.0).collect();
    let fields = [
        Field::Vectors("velocity", &velocity),
        Field::Scalars("pressure", &pressure),
    ];
    vtk::grid(scene.size, [0.0; 3], 1.0, &fields)
}

pub fn print(
    device: &Device,
    options: &Options,
    scene: &Scene,
    moments: &[Moments],
    steps: u64,
    elapsed: Duration,
) -> Result<()> {
    let speeds = (moments.iter().map(|cell| cell.velocity)).map(|[x, y, z]| x.hypot(y).hypot(z));
    let fastest = speeds.fold(0.0, f32::max);
    let error = (scene.flow == Flow::Channel).then(|| scene.profile_error(moments));
    let mlups = moments.len() as f64 * steps as f64 / elapsed.as_secs_f64() / 1e6;
    let json = serde_json::json!({
        "device": device.to_string(),
        "size": scene.size,
        "steps": steps,
        "reynolds": scene.reynolds,
        "viscosity": scene.viscosity(),
        "max_speed": fastest,
        "poiseuille_error": error,
        "mlups": mlups,
    });
    let ([x, y, z], viscosity) = (scene.size, scene.viscosity());
    let mut lines = vec![
        ("device", device.to_string()),
        ("cells", format!("{x} x {y} x {z}")),
        ("steps", format!("{steps}, in {elapsed:.2?}")),
        (
            "Reynolds",
            format!("{}, with a viscosity of {viscosity:.3e}", scene.reynolds),
        ),
        ("fastest cell", format!("{fastest:.4} cells in a step")),
        (
            "speed",
            format!("{mlups:.1} million lattice updates per second (MLUPS)"),
        ),
    ];
    lines.extend(error.map(|error| {
        (
            "profile",
            format!(
                "within {:.4}% of Poiseuille's, in every cell",
                100.0 * error
            ),
        )
    }));
    lines.extend(
        options
            .picture()
            .map(|path| ("picture", path.display().to_string())),
    );
    program::report(options.json, json, &lines)
}
