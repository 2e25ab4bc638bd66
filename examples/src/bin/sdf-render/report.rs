//! What is printed at the end.

use std::time::Duration;

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::program;
use warpsmith_kernels::sdf_compute::Mesh;

use crate::options::Options;
use crate::subject::Subject;

pub fn print(
    device: &Device,
    options: &Options,
    mesh: Option<&Mesh>,
    subject: &Subject,
    trace_time: Duration,
) -> Result<()> {
    let shape @ [x, y, z] = subject.grid.lattice().shape;
    let rays = f64::from(options.width * options.height) * f64::from(options.samples.pow(2));
    let ray_rate = rays / trace_time.as_secs_f64();
    let grid_time = subject.grid_time;
    let point_rate = f64::from(x * y * z) / grid_time.as_secs_f64();
    let json = serde_json::json!({
        "device": device.to_string(),
        "triangles": mesh.map(|mesh| mesh.triangles()),
        "open_edges": mesh.map(|mesh| mesh.open_edges()),
        "grid": shape,
        "grid_points_per_second": point_rate,
        "rays_per_second": ray_rate,
    });
    let mut lines = vec![("device", device.to_string())];
    lines.extend(
        mesh.map(|mesh| match (mesh.triangles(), mesh.open_edges()) {
            (triangles, 0) => ("mesh", format!("{triangles} triangles, closed")),
            (triangles, open) => (
                "mesh",
                format!("{triangles} triangles, with {open} open edges"),
            ),
        }),
    );
    let (grid_file, picture_file) = (options.output.display(), options.picture.display());
    lines.extend([
        (
            "grid",
            format!("{grid_file}: {x} x {y} x {z} points, in {grid_time:.2?}"),
        ),
        (
            "picture",
            format!("{picture_file}: {rays} rays, in {trace_time:.2?}"),
        ),
        (
            "speed",
            format!("{ray_rate:.2e} rays per second, {point_rate:.2e} grid points per second"),
        ),
    ]);
    program::report(options.json, json, &lines)
}
