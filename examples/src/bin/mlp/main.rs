//! Runs a dense neural network from a safetensors file on the rows of a CSV or NumPy file.
//!
//! The kernels are those of the library's families `matmul` and `neural_compute`: `kernels-gpu/src/matmul/scalar.rs`
//! and `kernels-gpu/src/neural_compute/kernels.rs`. The loop over the rows is [`infer`], below. [`model`] reads the
//! weights and [`rows`] the inputs, or [`spirals`] makes both up. [`picture`] and [`report`] show the results.

#![forbid(unsafe_code)]

mod footprint;
mod model;
mod npy;
mod options;
mod picture;
mod report;
mod rows;
mod spirals;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Parser;
use indicatif::ProgressBar;
use warpsmith::Device;
use warpsmith_examples::output::{self, Output};
use warpsmith_examples::program;
use warpsmith_examples::stopwatch::{self, Stopwatch};
use warpsmith_kernels::neural_compute::{Error, Network};

use model::Model;
use options::Options;
use rows::Rows;

/// The network is run on ever larger parts of the rows, until a part takes this long. That keeps the progress bar moving
/// on a slow device, and keeps the waits few on a fast one.
const PART_TIME: Duration = Duration::from_millis(200);
/// The rows of the first part.
const FIRST_PART: usize = 1024;

/// Runs the network on all the rows. Returns the results, and how long they took once the rows were on the device.
fn infer(
    device: &Device,
    network: &mut Network,
    model: &Model,
    rows: &Rows,
) -> Result<(Vec<f32>, Duration)> {
    let (from, to) = (network.inputs(), network.outputs());
    let (inputs, mut results) = (
        device.upload(&rows.numbers)?,
        device.empty(rows.len() * to)?,
    );
    let mut forward = |start: usize, end: usize| -> Result<()> {
        let part = inputs.slice(start * from..end * from)?;
        match network.forward(&part, &mut *results.slice_mut(start * to..end * to)?) {
            Err(Error::NotFinite { row, layer }) => bail!(
                "{}: its numbers overflow f32 in {}; are the inputs scaled as they were in training?",
                rows.place(start + row),
                model.place(layer)
            ),
            other => Ok(other?),
        }
    };
    // A GPU is slow to allocate and quick to compute, so there the rehearsal grows the scratch memory in full.
    match device.properties().is_simulator {
        true => forward(0, 1)?,
        false => forward(0, rows.len())?,
    }

    let progress = ProgressBar::new(rows.len() as u64);
    let in_parts = |_: &mut Stopwatch| {
        let (mut done, mut part) = (0, FIRST_PART);
        while done < rows.len() {
            let (end, part_began) = (rows.len().min(done + part), Instant::now());
            forward(done, end)?;
            if part_began.elapsed() < PART_TIME {
                part *= 4;
            }
            done = end;
            progress.set_position(done as u64);
        }
        anyhow::Ok(())
    };
    let ((), elapsed) = stopwatch::time(device, || Ok(()), in_parts)?;
    progress.finish_and_clear();
    Ok((results.download()?, elapsed))
}

fn run(options: &Options) -> Result<()> {
    let (weights, input) = (options.weights.as_deref(), options.input.as_deref());
    let output = Output::of_flag("output", Some(&options.output), &[weights, input])?;
    let others = [weights, input, Some(&options.output)];
    let picture = Output::of_flag("picture", Some(&options.picture), &others)?;
    let device = Device::best()?;
    let (model, rows) = match weights.zip(input) {
        Some((weights, input)) => {
            let model =
                Model::read(weights, options).with_context(|| weights.display().to_string())?;
            let rows = Rows::read(input, &options.columns, model.inputs)?;
            footprint::check(&device, options, &model, rows.len(), rows.text_bytes())?;
            (model, rows)
        }
        None => {
            let (model, count) = (spirals::model(), options.points as usize);
            footprint::check(&device, options, &model, count, count * spirals::PER_POINT)?;
            (model, spirals::points(count))
        }
    };

    let mut network = Network::new(&device, model.inputs, &model.layers)?;
    let (results, elapsed) = infer(&device, &mut network, &model, &rows)?;

    let width = network.outputs();
    let table = match npy::is_named(&options.output) {
        true => npy::write(&results, width)?,
        false => rows.to_csv(&results, width)?,
    };
    let drawing = picture::draw(&mut network, &rows.numbers, &results, options.map as usize)?;
    let files = [output.zip(Some(table)), picture.zip(Some(drawing))];
    output::write_all(files.into_iter().flatten().collect())?;
    report::print(&device, options, &model, &results, width, elapsed)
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
        let lines = ["mlp --points 30 --map 2"];
        super::timed::check(super::run, &[], &lines, |downloads, _| downloads <= 2);
    }
}
