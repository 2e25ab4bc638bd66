//! What is printed at the end.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::cg::{Matrix, Solution};
use warpsmith_examples::program;

use crate::options::Options;

pub fn print(
    device: &Device,
    options: &Options,
    matrix: &Matrix,
    solution: &Solution,
) -> Result<()> {
    let (rows, entries) = (matrix.rows(), matrix.entries());
    let (iterations, residual, elapsed) =
        (solution.iterations, solution.residual, solution.elapsed);
    let rate = iterations as f64 / elapsed.as_secs_f64().max(f64::MIN_POSITIVE);
    // An iteration has a product with A, one with the preconditioner, three dot products and three updates.
    let gflops = rate * (2 * entries + 13 * rows) as f64 / 1e9;
    let json = serde_json::json!({
        "device": device.to_string(),
        "rows": rows,
        "entries": entries,
        "iterations": iterations,
        "restarts": solution.restarts,
        "residual": residual,
        "tolerance": options.tolerance,
        "iterations_per_second": rate,
        "gflops": gflops,
    });
    let lines = [
        ("device", device.to_string()),
        ("matrix", format!("{rows} rows, {entries} entries")),
        ("iterations", format!("{iterations}, in {elapsed:.2?}")),
        (
            "residual",
            format!("{residual:.2e} of b, as the host computes it"),
        ),
        (
            "speed",
            format!("{gflops:.3} GFLOP/s, {rate:.1} iterations per second"),
        ),
    ];
    program::report(options.json, json, &lines)
}
