//! What is printed at the end.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use warpsmith::Device;
use warpsmith_examples::monte_carlo::{Estimate, Results};
use warpsmith_examples::program;

use crate::options::Options;

pub fn print(
    device: &Device,
    options: &Options,
    results: &Results,
    elapsed: Duration,
) -> Result<()> {
    let &Options {
        particles,
        batches,
        thickness,
        layers,
        seed,
        ..
    } = options;
    let (rate, law) = (particles as f64 / elapsed.as_secs_f64(), (-thickness).exp());
    let object =
        |estimate: &Estimate| json!({ "mean": estimate.mean(), "error": estimate.error() });
    let json = json!({
        "device": device.to_string(),
        "particles": particles,
        "seed": seed,
        "reflected": object(&results.reflected),
        "transmitted": object(&results.transmitted),
        "unscattered": object(&results.unscattered),
        "exponential_law": law,
        "absorbed": object(&results.absorbed),
        "layers": results.layers.iter().map(object).collect::<Vec<_>>(),
        "particles_per_second": rate,
    });
    let step = thickness / f64::from(layers);
    // Enough to tell one layer from the next.
    let decimals = (1.0 - step.log10()).ceil().max(3.0) as usize;
    let depth = |layer: u32| format!("{:.decimals$}", step * f64::from(layer));
    let depths: Vec<_> = (0..layers)
        .map(|i| format!("  {} to {}", depth(i), depth(i + 1)))
        .collect();
    let mut lines = vec![
        ("device", device.to_string()),
        (
            "particles",
            format!("{particles} in {batches} batches, in {elapsed:.2?}"),
        ),
        ("reflected", text(&results.reflected)),
        ("transmitted", text(&results.transmitted)),
        (
            "  unscattered",
            format!(
                "{}; the exponential law gives {law:.5e}",
                text(&results.unscattered)
            ),
        ),
        ("absorbed", text(&results.absorbed)),
    ];
    lines.extend(
        depths
            .iter()
            .map(String::as_str)
            .zip(results.layers.iter().map(text)),
    );
    lines.push(("speed", format!("{rate:.2e} particles per second")));
    program::report(options.json, json, &lines)
}

fn text(estimate: &Estimate) -> String {
    match estimate.mean() == 0.0 {
        // An error of 0 would claim that it cannot happen.
        true => "none was seen".into(),
        false => format!("{:.5e} ± {:.1e}", estimate.mean(), estimate.error()),
    }
}
