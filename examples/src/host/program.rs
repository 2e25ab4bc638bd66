//! What every example does alike: numbers in flags, progress, the report, and the exit status.

use std::io::{Write, stdout};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use warpsmith::Device;

use crate::stopwatch::{self, Stopwatch};

/// How often to wait for the device, so that the progress shown is work done and not work queued.
const PROGRESS_INTERVAL: u64 = 16;

/// A line of a report: its label, and its text.
pub type Line = (&'static str, String);

/// Prints the error, if there is one.
pub fn exit(result: Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Parses a flag's number.
pub fn finite(text: &str) -> Result<f64> {
    let number: f64 = text.parse()?;
    ensure!(number.is_finite(), "it must be a finite number");
    Ok(number)
}

/// Parses a flag's number, which may be zero.
pub fn non_negative(text: &str) -> Result<f64> {
    let number = finite(text)?;
    ensure!(number >= 0.0, "it cannot be negative");
    Ok(number)
}

/// Parses a flag's number, which may not be zero.
pub fn positive(text: &str) -> Result<f64> {
    let number = finite(text)?;
    ensure!(number > 0.0, "it must be more than 0");
    Ok(number)
}

/// Calls `step` with 1 to `steps`, shows progress on a terminal, and returns how long the steps took. `rehearsal` runs
/// before the clock starts, to load the kernels; see [`stopwatch::time`].
pub fn advance(
    device: &Device,
    steps: u64,
    rehearsal: impl FnOnce() -> Result<()>,
    mut step: impl FnMut(u64, &mut Stopwatch) -> Result<()>,
) -> Result<Duration> {
    let progress = ProgressBar::new(steps);
    let ((), elapsed) = stopwatch::time(device, rehearsal, |stopwatch| {
        for number in 1..=steps {
            step(number, stopwatch)?;
            if number % PROGRESS_INTERVAL == 0 && !progress.is_hidden() {
                device.synchronize()?;
                progress.set_position(number);
            }
        }
        Ok(())
    })?;
    progress.finish_and_clear();
    Ok(elapsed)
}

/// Shows `message` on a terminal beside a sign that keeps turning, for work that has no steps to count.
pub fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(message);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner
}

/// Prints `json` on one line if it is asked for, and otherwise the labelled lines.
pub fn report(as_json: bool, json: serde_json::Value, lines: &[(&str, String)]) -> Result<()> {
    let width = lines.iter().map(|(label, _)| label.len()).max();
    let line = |(label, text): &(&str, String)| format!("{label:0$}  {text}\n", width.unwrap_or(0));
    let text = match as_json {
        true => format!("{json}\n"),
        false => lines.iter().map(line).collect(),
    };
    (stdout().write_all(text.as_bytes())).context("cannot print the report")
}
