//! Drops a heap of boxes and spheres into a bin, or simulates the bodies in a CSV file.
//!
//! The kernels are those of the library's family `rigid`, in `kernels-gpu/src/rigid/kernels/`. The step loop is
//! [`simulate`], below. [`bodies`] reads the file or the built-in [`heap`], and [`picture`], [`mesh`] and [`report`]
//! show the results.

#![forbid(unsafe_code)]

mod bodies;
mod footprint;
mod heap;
mod mesh;
mod options;
mod overlap;
mod picture;
mod report;
mod room;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::Parser;
use warpsmith::Device;
use warpsmith_examples::output::{self, Output};
use warpsmith_examples::program;
use warpsmith_kernels::glam::{DVec3, Vec3};
use warpsmith_kernels::rigid::{Body, Error, Partner, Settings, Shape, World};

use bodies::Bodies;
use options::Options;
use report::Outcome;
use room::Room;

/// Takes all the steps. Returns up to `wanted` evenly spaced frames, of which the last is the end, and how long the steps
/// took.
fn simulate(
    device: &Device,
    world: &mut World,
    table: &Bodies,
    steps: u64,
    wanted: u32,
) -> Result<(Vec<Vec<Body>>, Duration)> {
    let frame_of = |step: u64| u128::from(step) * u128::from(wanted - 1) / u128::from(steps);
    let mut frames = Vec::from_iter((wanted > 1 || steps == 0).then(|| table.bodies.clone()));
    let mut watch = overlap::Watch::default();
    // A step of one ball loads the kernels before the clock starts.
    let rehearsal = || {
        let ball = [Body::solid(Shape::Sphere { radius: 1.0 }, 1.0, DVec3::ZERO)];
        let settings = Settings::suited_to(&ball, Vec3::NEG_Z);
        Ok(World::new(device, &ball, &[], settings)?.step()?)
    };
    let elapsed = program::advance(device, steps, rehearsal, |step, stopwatch| {
        world.step().map_err(|error| explain(error, table))?;
        if step == steps || frame_of(step) > frame_of(step - 1) {
            frames.push(stopwatch.pause(|| world.bodies())?);
        }
        let look = || anyhow::Ok(watch.look(&world.contacts()?, &table.bodies));
        if overlap::is_due(step, steps)
            && let Some((body, partner)) = stopwatch.pause(look)?
        {
            let partner = match partner {
                Partner::Body(other) => table.name(other),
                Partner::Plane(_) => "the floor or a wall".into(),
            };
            bail!(
                "in step {step}, {} is stuck deep in {partner}; give it room, or try more --substeps",
                table.name(body)
            );
        }
        Ok(())
    })?;
    Ok((frames, elapsed))
}

fn run(options: &Options) -> Result<()> {
    let (device, is_heap) = (Device::best()?, options.input.is_none());
    let room = Room {
        has_floor: !options.no_floor,
        bin: (options.bin).or(is_heap.then(|| heap::bin(options.bodies))),
    };
    let table = Bodies::load(&device, options, room)?;
    let (start, (settings, steps)) = (&table.bodies, options.schedule(&table.bodies));

    let by_default = |name: &'static str| is_heap.then_some(Path::new(name));
    let picture_path = options.picture.as_deref().or(by_default("rigid-pile.png"));
    let vtk_path = options.vtk.as_deref().or(by_default("rigid-pile.vtk"));
    let others = [
        options.input.as_deref(),
        options.output.as_deref(),
        vtk_path,
    ];
    let csv = options.output.as_deref().map(Output::new).transpose()?;
    let vtk = Output::of_flag("vtk", vtk_path, &others[..2])?;
    let picture = Output::of_flag("picture", picture_path, &others)?;

    let world = World::new(&device, start, &room.planes(), settings);
    let mut world = world.map_err(|error| explain(error, &table))?;
    options.check_schedule(settings, steps)?;
    let wanted = if picture.is_some() { options.frames } else { 1 };
    let (frames, elapsed) = simulate(&device, &mut world, &table, steps, wanted)?;
    let end = &frames[frames.len() - 1];

    let mut files = Vec::new();
    if let Some(picture) = picture {
        // The heap falls into view.
        let subjects = if is_heap {
            end.clone()
        } else {
            [&frames[0][..], end].concat()
        };
        files.push((
            picture,
            picture::draw(&frames, &subjects, room, options.width)?,
        ));
    }
    files.extend(vtk.map(|vtk| (vtk, mesh::vtk(end))));
    if let Some(csv) = csv {
        files.push((csv, table.to_csv(end)?));
    }
    let contacts = world.contacts()?;
    output::write_all(files)?;

    let outcome = Outcome {
        device,
        settings,
        steps,
        elapsed,
        start,
        end,
        contacts,
    };
    outcome.report(
        options.json,
        [("picture", picture_path), ("VTK file", vtk_path)],
    )
}

/// Replaces the index of a body in an error with its line in the file.
fn explain(error: Error, table: &Bodies) -> anyhow::Error {
    match error {
        Error::Body { index, rule } => anyhow!("{}: {rule}", table.name(index)),
        Error::BlownUp { index, step } => anyhow!(
            "the motion of {} overflowed in step {step}; try a smaller --dt",
            table.name(index)
        ),
        other => other.into(),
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
            "rigid-pile --bodies 4 --steps 4 --width 16 --frames 1",
            "rigid-pile --bodies 4 --steps 4 --width 16 --frames 4",
        ];
        super::timed::check(super::run, &[], &lines, |downloads, launches| {
            downloads < launches
        });
    }
}
