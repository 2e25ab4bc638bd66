//! What is printed at the end.

use std::time::Duration;

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::program;

use crate::model::Model;
use crate::options::Options;
use crate::spirals;

/// `results` has `width` numbers for each row.
pub fn print(
    device: &Device,
    options: &Options,
    model: &Model,
    results: &[f32],
    width: usize,
    elapsed: Duration,
) -> Result<()> {
    let rows = results.len() / width;
    let rate = rows as f64 / elapsed.as_secs_f64();
    let flops = 2.0 * model.products() as f64 * rate;
    let accuracy = options
        .weights
        .is_none()
        .then(|| spirals::accuracy(results));
    let json = serde_json::json!({
        "device": device.to_string(),
        "layers": model.items,
        "rows": rows,
        "inputs": model.inputs,
        "outputs": width,
        "accuracy": accuracy,
        "inferences_per_second": rate,
        "flops_per_second": flops,
    });
    let mut lines = vec![
        ("device", device.to_string()),
        ("layers", model.items.join(", ")),
        (
            "rows",
            format!(
                "{rows} of {} inputs and {width} outputs, in {elapsed:.2?}",
                model.inputs
            ),
        ),
        (
            "speed",
            format!(
                "{rate:.2e} inferences per second, {:.2} GFLOP/s",
                flops / 1e9
            ),
        ),
        ("results", options.output.display().to_string()),
        ("picture", options.picture.display().to_string()),
    ];
    lines.extend(accuracy.map(|share| ("accuracy", format!("{:.1}%", 100.0 * share))));
    program::report(options.json, json, &lines)
}
