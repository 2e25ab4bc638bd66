//! Simulates the flow past an obstacle, or along a channel.
//!
//! The kernels are in `examples/src/lbm/kernels.rs`, and `simulation.rs` beside them records their launches in a graph.
//! The step loop is [`simulate`], below. [`scene`] sets up the flow, and [`picture`] and [`report`] show the results.

#![forbid(unsafe_code)]

mod footprint;
mod options;
mod picture;
mod report;
mod scene;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Parser;
use warpsmith::Device;
use warpsmith_examples::lbm::{Error, Moments, Simulation};
use warpsmith_examples::output::{self, Output};
use warpsmith_examples::program;

use options::Options;
use scene::Scene;

/// The most steps between two checks that the flow is stable.
const ROUND: u64 = 5 * Simulation::REPLAY;

/// Takes the steps, in rounds that end with a check. Returns the plane at z = `middle` for each frame of the picture,
/// and how long the steps took.
fn simulate(
    device: &Device,
    options: &Options,
    flow: &mut Simulation,
    steps: u64,
    middle: usize,
) -> Result<(Vec<Vec<Moments>>, Duration)> {
    let mut sections = Vec::new();
    let end_of =
        |frame: u64| (u128::from(steps) * u128::from(frame) / u128::from(options.frames)) as u64;
    let (rounds_of_frame, mut done) = (steps.div_ceil(options.frames * ROUND).max(1), 0);
    // Recording the graph has loaded the kernels of a step, so there is nothing to rehearse.
    let (rounds, rehearsal) = (options.frames * rounds_of_frame, || Ok(()));
    let elapsed = program::advance(device, rounds, rehearsal, |round, stopwatch| {
        let count = ROUND.min(end_of(round.div_ceil(rounds_of_frame)) - done);
        flow.advance(count)?;
        done += count;
        stopwatch.pause(|| {
            flow.check().map_err(advise)?;
            if options.picture().is_some() && round % rounds_of_frame == 0 {
                sections.push(flow.section(middle)?);
            }
            Ok(())
        })
    })?;
    Ok((sections, elapsed))
}

fn run(options: &Options) -> Result<()> {
    let scene = Scene::new(options.flow, options.size, options.speed, options.reynolds)?;
    let steps = options.steps.unwrap_or(scene.usual_steps());
    let vtk = options.vtk.as_deref().map(Output::new).transpose()?;
    let picture = Output::of_flag("picture", options.picture(), &[options.vtk.as_deref()])?;

    let device = Device::best()?;
    footprint::check(&device, options, &scene)?;
    let mut flow = Simulation::new(&device, scene.size, scene.fluid(), |place| {
        scene.cell(place)
    })?;
    let middle = scene.size[2] / 2;
    let (sections, elapsed) = simulate(&device, options, &mut flow, steps, middle)?;
    let moments = flow.moments()?;

    let mut files = Vec::new();
    if let Some(picture) = picture {
        let frames = (sections.iter()).map(|section| picture::draw(&scene, middle, section));
        let frames = frames.collect::<Result<Vec<_>>>()?;
        files.push((picture, warpsmith_examples::picture::png(&frames)?));
    }
    files.extend(vtk.map(|vtk| (vtk, report::fields(&scene, &moments))));
    output::write_all(files)?;
    report::print(&device, options, &scene, &moments, steps, elapsed)
}

/// Adds the flags that may help to an error of the simulation.
fn advise(error: Error) -> anyhow::Error {
    match error {
        Error::Unstable { .. } => {
            anyhow!("{error}; try a lower --reynolds or --speed, or a larger --size")
        }
        Error::Device(error) => error.into(),
    }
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
        let lines = ["lbm --size 24x24x1 --steps 42 --frames 2"];
        super::timed::check(super::run, &[], &lines, |downloads, _| downloads == 0);
    }
}
