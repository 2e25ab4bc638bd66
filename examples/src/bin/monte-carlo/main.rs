//! Sends particles through a slab, and tallies what becomes of them.
//!
//! The kernels are in `examples/src/monte_carlo/kernels.rs`, and `experiment.rs` beside them launches a batch. The loop
//! over the batches is [`simulate`], below, and [`report`] prints the results.

#![forbid(unsafe_code)]

mod options;
mod report;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use warpsmith::{Device, Grid};
use warpsmith_examples::monte_carlo::{Experiment, Results, Slab};
use warpsmith_examples::program;

use options::Options;

/// A thread gets at least this many particles, so that the long and short histories of a warp even out.
const PARTICLES_OF_THREAD: usize = 16;

/// Sends all the batches. Returns what became of the particles, and how long that took.
fn simulate(device: &Device, options: &Options, slab: Slab) -> Result<(Results, Duration)> {
    let (particles, batches, seed) = (options.particles, options.batches, options.seed);
    let threads = ((particles / batches) as usize).div_ceil(PARTICLES_OF_THREAD);
    let grid = (options.grid).map_or(Grid::strided(threads), |blocks| {
        Grid::blocks([blocks, 1, 1])
    });
    let grid = grid.block([options.block, 1, 1]);

    let mut experiment = Experiment::new(device, slab, seed)?;
    let end_of = |batch: u64| (particles * batch / batches) as usize;
    // A batch of one particle loads the kernels before the clock starts.
    let rehearsal = || Ok(Experiment::new(device, slab, seed)?.run_batch(Grid::strided(1), 1)?);
    let elapsed = program::advance(device, batches, rehearsal, |batch, _| {
        Ok(experiment.run_batch(grid, end_of(batch) - end_of(batch - 1))?)
    })?;
    Ok((experiment.results()?, elapsed))
}

fn run(options: &Options) -> Result<()> {
    let (particles, batches) = (options.particles, options.batches);
    ensure!(
        particles >= batches,
        "{particles} --particles are too few for {batches} --batches"
    );
    let device = Device::best()?;
    let slab = Slab {
        thickness: options.thickness,
        albedo: options.albedo,
        anisotropy: options.anisotropy,
        layers: options.layers,
    };
    let (results, elapsed) = simulate(&device, options, slab)?;
    report::print(&device, options, &results, elapsed)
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
        let lines = ["monte-carlo --particles 100 --batches 5"];
        super::timed::check(super::run, &[], &lines, |downloads, launches| {
            (downloads, launches) == (0, 2 * 5)
        });
    }
}
