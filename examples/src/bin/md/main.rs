//! Simulates the atoms in an XYZ file, the melt of LAMMPS's benchmark, or two liquids that unmix.
//!
//! The kernels are those of the library's family `md_force`, in `kernels-gpu/src/md_force/`: `forces.rs` and
//! `verlet.rs`. The step loop is [`simulate`], below. [`sample`] builds the system, with [`xyz`] or [`crystal`],
//! [`recorder`] writes the files, and [`report`] prints the results.

#![forbid(unsafe_code)]

mod crystal;
mod footprint;
mod options;
mod recorder;
mod report;
mod sample;
mod xyz;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use warpsmith::Device;
use warpsmith_examples::program;
use warpsmith_kernels::md_force::{Atom, Compiled, Dynamics, Real, Simulation, System};

use options::Options;
use recorder::Recorder;
use report::Outcome;
use sample::Sample;

/// Takes all the steps in the precision `T`, and gives the recorder the frames that it wants.
fn simulate<T: Real>(
    device: &Device,
    options: &Options,
    sample: &Sample,
    recorder: &mut Recorder,
) -> Result<Outcome>
where
    (): Compiled<T>,
{
    let mut simulation = Simulation::<T>::new(device, &sample.system, options.dynamics())
        .map_err(|error| sample.explain(options, error))?;
    let start = simulation.observe()?;
    if recorder.wants(0) {
        recorder.record(0, &simulation.atoms()?)?;
    }
    // A step of one atom loads the kernels before the clock starts.
    let rehearsal = || {
        let alone = System::new([4.0; 3], vec![Atom::at([0.0; 3])], 1.0);
        Ok(Simulation::<T>::new(device, &alone, Dynamics::new(1.0))?.step()?)
    };
    let elapsed = program::advance(device, options.steps(), rehearsal, |step, stopwatch| {
        simulation.step()?;
        match recorder.wants(step) {
            true => stopwatch.pause(|| recorder.record(step, &simulation.atoms()?)),
            false => Ok(()),
        }
    })?;
    Ok(Outcome {
        precision: std::any::type_name::<T>(),
        atoms: sample.system.atoms.len(),
        start,
        end: simulation.observe()?,
        listed_pairs: simulation.listed_pairs()?,
        list_builds: simulation.list_builds(),
        elapsed,
    })
}

fn run(options: &Options) -> Result<()> {
    let device = Device::best()?;
    let sample = Sample::new(&device, options)?;
    let mut recorder = Recorder::new(options, &sample)?;
    let outcome = match options.single {
        true => simulate::<f32>(&device, options, &sample, &mut recorder)?,
        false => simulate::<f64>(&device, options, &sample, &mut recorder)?,
    };
    let written = recorder.write()?;
    report::print(&device, options, outcome, written)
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
            "md --melt 3 --steps 21",
            "md --melt 3 --steps 21 --frames 3 --trajectory t.xyz",
        ];
        super::timed::check(super::run, &[], &lines, |_, launches| launches > 3 * 21);
    }
}
