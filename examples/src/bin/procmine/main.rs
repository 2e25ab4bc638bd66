//! Mines a process from a log of events.
//!
//! The kernels are in `examples/src/procmine/`, and `miner.rs` there launches them; [`mine`], below, calls it.
//! [`input`] reads the [`log`] and the [`model`]. [`study`] gives the results their names back, and [`summary`],
//! [`json`] and [`dot`] write them out.

#![forbid(unsafe_code)]

mod clock;
mod dot;
mod footprint;
mod input;
mod json;
mod lifecycle;
mod log;
mod model;
mod names;
mod options;
mod orders;
mod report;
mod spelling;
mod study;
mod summary;

use std::io::{Write, stdout};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use warpsmith::Device;
use warpsmith_examples::output::{self, Output};
use warpsmith_examples::procmine::{self, Event, Mined, Miner, Step};
use warpsmith_examples::{program, stopwatch};

use options::Options;
use study::Study;

/// Mines the events, and checks each case against the steps that a model `allows`. Returns the results, and how long
/// they took once the events were on the device.
fn mine(device: &Device, events: &[Event], allows: Option<&[Step]>) -> Result<(Mined, Duration)> {
    // A log of two events loads the kernels before the clock starts.
    let rehearsal = || procmine::mine(device, &[events[0]; 2], allows).map(drop);
    let miner = Miner::new(device, events, allows)?;
    let (found, elapsed) = stopwatch::time(device, rehearsal, |_| miner.run())?;
    Ok((found.download()?, elapsed))
}

fn run(options: &Options) -> Result<()> {
    let (input, model) = (options.input.as_deref(), options.model.as_deref());
    let dot_path =
        (options.dot.as_deref()).or(input.is_none().then_some(Path::new("procmine.dot")));
    let prints_dot = dot_path == Some(Path::new("-"));
    let dot_path = dot_path.filter(|_| !prints_dot);
    let cases_path = options.case_report.as_deref();
    let flags = [("dot", dot_path), ("case-report", cases_path)];
    let [dot, cases] = Output::of_flags(flags, &[input, model])?;
    let device = Device::best()?;

    let progress = program::spinner("reading");
    let (log, model) = input::load(&device, options)?;
    progress.set_message(format!("mining {} events", log.events.len()));
    let steps = model.as_ref().map(|model| &model.steps[..]);
    let (mined, elapsed) = mine(&device, &log.events, steps)?;
    let study = Study { log, model, mined };

    footprint::check_reports(&device, options, &study)?;
    progress.set_message("writing");
    let mut files = Vec::new();
    files.extend(dot.map(|file| (file, dot::graph(&study).into_bytes())));
    files.extend(cases.map(|file| (file, json::cases(&study).into_bytes())));
    progress.finish_and_clear();
    output::write_all(files)?;

    if prints_dot {
        (stdout().write_all(dot::graph(&study).as_bytes())).context("cannot print the graph")?;
        if !options.json {
            return Ok(());
        }
    }
    report::print(&device, options, &study, elapsed, output::listed(&flags))
}

fn main() -> ExitCode {
    program::exit(run(&Options::parse()))
}

#[cfg(test)]
#[path = "../../../tests/timed/mod.rs"]
mod timed;

#[cfg(test)]
mod stand_in {
    #[test]
    fn only_the_work_is_timed() {
        let lines = ["procmine --orders 300"];
        super::timed::check(super::run, &[], &lines, |downloads, _| downloads <= 2 * 3);
    }
}
