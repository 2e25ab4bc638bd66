//! Simulates water that collapses in a tank, in two or three dimensions.
//!
//! The kernels are those of the library's family `sph`, in `kernels-gpu/src/sph/kernels.rs`. The step loop is
//! [`simulate`], below. [`scene`] reads the tank and its contents, [`filling`] turns them into particles, [`recorder`]
//! writes the files, and [`report`] prints the results.

#![forbid(unsafe_code)]

mod filling;
mod footprint;
mod options;
mod recorder;
mod report;
mod scene;
mod span;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use warpsmith::Device;
use warpsmith_examples::{program, text};
use warpsmith_kernels::sph::{Fluid, Particle, Settings};

use filling::Filling;
use options::Options;
use recorder::Recorder;
use report::Outcome;
use scene::Scene;

/// How often the progress bar moves between two frames.
const TICKS: u64 = 32;
/// The default speed of sound, as a multiple of the speed of a fall from the top of the water. The density then varies
/// by about 1%.
const SOUND: f64 = 10.0;
/// The default time to simulate, in units of √(height / gravity). By then the wave has hit the far end of a short tank.
const DURATION: f64 = 4.0;
/// A run that needs more steps than this probably has a mistake in its units.
const MOST_STEPS: f64 = 1e9;

/// Steps the fluid until the time `end`, and records so many frames. Returns the largest relative change of density in
/// any step, and how long the steps took.
fn simulate<const D: usize>(
    device: &Device,
    fluid: &mut Fluid<D>,
    end: f64,
    frames: u64,
    recorder: &mut Recorder<D>,
) -> Result<(f64, Duration)> {
    let gaps = frames - 1;
    if gaps > 0 {
        recorder.record(fluid)?;
    }
    let (ticks, mut compression) = (TICKS * gaps.max(1), fluid.compression());
    // A step of one particle loads the kernels before the clock starts.
    let rehearsal = || {
        let (still, drop) = (Settings::water(1.0, 1.0, [0.0; D]), Particle::at([0.0; D]));
        Ok(Fluid::new(device, still, &[drop], &[])?.step(1.0)?)
    };
    let elapsed = program::advance(device, ticks, rehearsal, |tick, stopwatch| {
        // Only the last step is cut short, so the result does not depend on the frames.
        while fluid.time() < end * (tick as f64 / ticks as f64) {
            fluid.step(end)?;
            compression = compression.max(fluid.compression());
        }
        match tick % TICKS {
            0 => stopwatch.pause(|| recorder.record(fluid)),
            _ => Ok(()),
        }
    })?;
    Ok((compression, elapsed))
}

/// Fills the scene with particles, simulates them in `D` dimensions, and writes the results.
fn run_in<const D: usize>(options: &Options, scene: &Scene) -> Result<()> {
    let device = Device::best()?;
    let filling = Filling::<D>::new(scene, options.spacing, |count| {
        footprint::check::<D>(&device, options, count)
    })?;
    let (gravity, height) = (options.gravity, scene.height());
    let fall = (2.0 * gravity * height).sqrt();
    let down = std::array::from_fn(|k| if k == D - 1 { -gravity } else { 0.0 });
    let settings = Settings {
        viscosity: options.viscosity,
        ..Settings::water(
            filling.spacing,
            options.sound_speed.unwrap_or(SOUND * fall),
            down,
        )
    };
    let end = options.time.unwrap_or(DURATION * (height / gravity).sqrt());
    let mut recorder = Recorder::new(options, &filling, fall)?;

    let (water, walls) = (filling.water(settings.density * gravity), filling.walls());
    let mut fluid = Fluid::new(&device, settings, &water, &walls)?;
    let needed = end / fluid.stable_step();
    ensure!(
        needed <= MOST_STEPS,
        "this takes {needed:.1e} steps, but the limit is {MOST_STEPS:e}; lower --time, --viscosity or --sound-speed"
    );
    let (compression, elapsed) = simulate(&device, &mut fluid, end, options.frames, &mut recorder)?;

    let outcome = Outcome {
        dimensions: D,
        water: water.len(),
        walls: walls.len(),
        spacing: settings.spacing,
        sound_speed: settings.sound_speed,
        steps: fluid.steps(),
        time: fluid.time(),
        front: recorder.front(),
        compression,
        elapsed,
    };
    let written = recorder.write()?;
    report::print(&device, options, outcome, written)
}

fn run(options: &Options) -> Result<()> {
    let scene = match &options.input {
        Some(path) => text::read(path, Scene::parse)?,
        None if options.dimensions == 2 => Scene::parse(include_str!("column.csv"))?,
        None => Scene::parse(include_str!("pillar.csv"))?,
    };
    match scene.dimensions {
        2 => run_in::<2>(options, &scene),
        _ => run_in::<3>(options, &scene),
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
        let lines = [
            "dam-break --spacing 0.015 --time 0.01 --frames 1",
            "dam-break --spacing 0.015 --time 0.01 --frames 3",
        ];
        super::timed::check(super::run, &[], &lines, |downloads, launches| {
            downloads < launches
        });
    }
}
