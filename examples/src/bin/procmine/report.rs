//! What is printed at the end.

use std::time::Duration;

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::program::{self, Line};

use crate::options::Options;
use crate::study::Study;
use crate::{json, summary};

/// `written` has a line for each file that was written.
pub fn print(
    device: &Device,
    options: &Options,
    study: &Study,
    elapsed: Duration,
    written: Vec<Line>,
) -> Result<()> {
    let rate = study.log.events.len() as f64 / elapsed.as_secs_f64();
    let mut lines = vec![("device", device.to_string())];
    lines.extend(summary::lines(study, options.top as usize));
    lines.push(("speed", format!("{rate:.2e} events per second")));
    lines.extend(written);
    let json = options.json.then(|| json::report(study, device));
    program::report(options.json, json.unwrap_or_default(), &lines)
}
