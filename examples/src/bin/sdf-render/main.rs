//! Draws a signed distance field, of built-in shapes or of a mesh, and saves it as a grid.
//!
//! The kernels are those of the library's family `sdf_compute`, in `kernels-gpu/src/sdf_compute/kernels.rs`. There are
//! two launches: [`subject`] samples the field on a grid, and [`render`], below, traces the picture. [`obj`] reads the
//! mesh, and [`report`] prints the results.

#![forbid(unsafe_code)]

mod footprint;
mod obj;
mod options;
mod report;
mod stage;
mod subject;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use tiny_skia::{Color, Pixmap};
use warpsmith::Device;
use warpsmith_examples::output::{self, Output};
use warpsmith_examples::{picture, program};
use warpsmith_kernels::sdf_compute::{Scene, kernels};

use obj::Model;
use options::Options;
use subject::Subject;

/// Draws the subject by sphere tracing. Returns the picture, and how long the tracing took.
fn render(device: &Device, options: &Options, subject: &Subject) -> Result<(Pixmap, Duration)> {
    let size = [options.width as usize, options.height as usize];
    let (shape, camera) = subject.staged(options.turn, size, options.samples);
    let scene = Scene::new(device, &shape)?;
    let mut pixels = device.empty(size[0] * size[1])?;
    let ((), trace_time) = stage::run(device, "tracing", kernels::render::function, || {
        scene.render(&camera, &mut pixels)
    })?;

    let pixels = pixels.download()?;
    let frame = picture::paint([options.width, options.height], |column, row| {
        let [red, green, blue] = pixels[(row * options.width + column) as usize];
        Color::from_rgba8(red, green, blue, u8::MAX)
    })?;
    Ok((frame, trace_time))
}

fn run(options: &Options) -> Result<()> {
    let input = options.input.as_deref();
    let output = Output::of_flag("output", Some(&options.output), &[input])?;
    let picture = Output::of_flag(
        "picture",
        Some(&options.picture),
        &[input, Some(&options.output)],
    )?;
    let model = input.map(Model::read).transpose()?;

    let device = Device::best()?;
    let lattice = Subject::lattice(model.as_ref(), options.resolution);
    footprint::check(&device, options, lattice)?;
    let subject = match &model {
        Some(model) => Subject::of_model(&device, model, lattice, options.up)?,
        None => Subject::built_in(&device, lattice)?,
    };
    let (frame, trace_time) = render(&device, options, &subject)?;

    let files = [
        output.zip(Some(subject.vtk()?)),
        picture.zip(Some(picture::png(&[frame])?)),
    ];
    output::write_all(files.into_iter().flatten().collect())?;
    let mesh = model.as_ref().map(|model| &model.mesh);
    report::print(&device, options, mesh, &subject, trace_time)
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
            "sdf-render --resolution 16 --width 4 --height 4",
            "sdf-render --resolution 16 --width 4 --height 4 --input open.obj",
        ];
        super::timed::check(
            super::run,
            &[("open.obj", "v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n")],
            &lines,
            |downloads, launches| (downloads, launches) == (0, 2),
        );
    }
}
