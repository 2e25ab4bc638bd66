//! Solves a sparse linear system from a Matrix Market file, or Poisson's equation.
//!
//! The kernels are in `examples/src/cg/kernels.rs`. Beside them, `iteration.rs` records their launches in a graph, and
//! `solver.rs` has the loop that replays it. Here, [`system`] gets the matrix from [`market`] or [`poisson`], and
//! [`report`] prints the results.

#![forbid(unsafe_code)]

mod footprint;
mod market;
mod options;
mod poisson;
mod report;
mod system;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;
use indicatif::ProgressBar;
use warpsmith::Device;
use warpsmith_examples::cg::{Error, Goal, Matrix, Solution, Solver};
use warpsmith_examples::output::{self, Output};
use warpsmith_examples::program;

use options::Options;

/// Iterates until the residual is within the tolerance, and shows it on the way.
fn solve(device: &Device, options: &Options, matrix: &Matrix, b: &[f64]) -> Result<Solution> {
    let mut solver = Solver::new(device, matrix)?;
    let goal = Goal {
        tolerance: options.tolerance,
        iterations: options.max_iterations,
    };
    let progress = ProgressBar::new_spinner();
    let solution = solver.solve(b, goal, |iterations, residual| {
        progress.set_message(format!("iteration {iterations}, residual {residual:.1e}"));
    });
    progress.finish_and_clear();
    solution.map_err(advise)
}

fn run(options: &Options) -> Result<()> {
    let inputs = [options.input.as_deref(), options.rhs.as_deref()];
    let output = Output::of_flag("output", options.output.as_deref(), &inputs)?;
    let device = Device::best()?;
    let (matrix, b) = system::load(&device, options)?;
    let solution = solve(&device, options, &matrix, &b)?;
    if let Some(output) = output {
        output::write_all(vec![(output, market::column(&solution.x)?)])?;
    }
    report::print(&device, options, &matrix, &solution)
}

/// Adds the flag that may help to an error of the solver.
fn advise(error: Error) -> anyhow::Error {
    match error {
        Error::Exhausted { .. } => {
            anyhow!("{error}; the matrix may be singular, or need more --max-iterations")
        }
        Error::Stalled { .. } => {
            anyhow!("{error}; the matrix may be singular, or need a larger --tolerance")
        }
        _ => error.into(),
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
        let lines = ["cg --size 8"];
        super::timed::check(super::run, &[], &lines, |downloads, replays| {
            downloads <= 2 * replays
        });
    }
}
