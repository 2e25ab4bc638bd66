//! Simulates a star cluster, or the bodies in a CSV file.
//!
//! The kernels are those of the library's family `nbody`, in `kernels-gpu/src/nbody/kernels.rs`. The step loop is
//! [`simulate`], below. [`bodies`] reads the file, [`plummer`] makes the cluster, and [`picture`] and [`report`] show
//! the results. With the feature `mpi`, [`ranks`] shares the work among processes; without it there is one rank.

#![forbid(unsafe_code)]

mod bodies;
mod job;
mod options;
mod picture;
mod plummer;
#[cfg_attr(not(feature = "mpi"), path = "one_rank.rs")]
mod ranks;
mod report;
mod watch;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use warpsmith_examples::output::{self, Output};
use warpsmith_examples::program;
use warpsmith_kernels::nbody::{Overflow, Simulation};

use job::Job;
use options::Options;
use ranks::Ranks;
use report::Outcome;
use watch::Watch;

/// The steps between two checks for an overflow. Each check waits for the device.
const CHECK_INTERVAL: u64 = 64;

/// Takes all the steps. Every rank runs this, and computes the forces on its share of the bodies.
fn simulate(
    job: &Job,
    ranks: &Ranks,
    on_overflow: impl Fn(Overflow) -> Result<()>,
) -> Result<Outcome> {
    let device = ranks.device()?;
    let mut simulation = job.start(ranks, &device)?;
    let mut watch = Watch::new(job, ranks, &device, simulation.energy()?);
    // A step of one body loads the kernels before the clock starts.
    let rehearsal = || Ok(Simulation::new(&device, &job.bodies[..1], 1.0)?.step(0.0)?);
    let elapsed = program::advance(&device, job.steps, rehearsal, |step, stopwatch| {
        simulation.step(job.dt)?;
        if step % CHECK_INTERVAL != 0 && step != job.steps {
            return Ok(());
        }
        stopwatch.pause(|| {
            simulation.overflow()?.map_or(Ok(()), &on_overflow)?;
            // The energy costs more than a step, so it is checked at ever longer intervals.
            if step.is_power_of_two() || step == job.steps {
                watch.check(step, simulation.energy()?)?;
            }
            Ok(())
        })
    })?;
    Ok(Outcome {
        end: simulation.bodies()?,
        initial_energy: watch.initial_energy,
        energy: watch.energy,
        elapsed,
        devices: ranks.collect(device.to_string()),
    })
}

/// The first rank's work. Only it reads and writes files, so the other ranks need no access to them.
fn lead(options: &Options, ranks: &Ranks) -> Result<()> {
    let softening = options.softening();
    let mut table = match &options.input {
        Some(path) => bodies::read(path, softening, options.output.is_some())?,
        None => {
            bodies::check_room(options.bodies as usize, options.output.as_ref().map(|_| 0))?;
            bodies::table(&plummer::sphere(options.bodies as usize))
        }
    };
    let output = options.output.as_deref().map(Output::new).transpose()?;
    let others = [options.input.as_deref(), options.output.as_deref()];
    let picture = Output::of_flag("picture", options.picture(), &others)?;

    let job = ranks.broadcast(Job {
        bodies: bodies::of(&table),
        softening,
        dt: options.dt,
        steps: options.steps,
    });
    let outcome = simulate(&job, ranks, |Overflow { body, step }| {
        Err(bodies::overflowed(table.rows[body].line, step))
    })?;
    bodies::update(&mut table, &outcome.end, options.steps)?;
    ensure!(
        outcome.energy.is_finite(),
        "the energy is not finite; try other units, or some --softening"
    );

    let mut files = Vec::new();
    if let Some(picture) = picture {
        files.push((picture, picture::draw(&outcome.end)?));
    }
    if let Some(output) = output {
        files.push((output, table.to_csv()?));
    }
    output::write_all(files)?;
    report::print(options, outcome)
}

fn main() -> ExitCode {
    let options = Options::parse();
    Ranks::run(|ranks| match ranks.is_first() {
        true => lead(&options, ranks),
        // The first rank has the same bodies, so it is the one that reports an overflow.
        false => simulate(&ranks.broadcast(Job::default()), ranks, |_| Ok(())).map(drop),
    })
}

#[cfg(all(test, not(feature = "mpi")))]
#[path = "../../../tests/timed/mod.rs"]
mod timed;

#[cfg(all(test, not(feature = "mpi")))]
mod stand_in {
    #[test]
    fn only_the_work_is_timed() {
        let lines = ["nbody --bodies 8 --steps 70"];
        super::timed::check(
            |options| super::lead(options, &super::Ranks),
            &[],
            &lines,
            |downloads, _| downloads == 0,
        );
    }
}
