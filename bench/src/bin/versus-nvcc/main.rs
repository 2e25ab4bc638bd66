//! Kernels in CUDA C++ beside their twins in safe Rust, as a Markdown table.
//!
//! On a GPU it gives their times. On the simulator it gives estimated machine instructions and other counts,
//! which stand in for speed and are not speed. It fails if two results disagree, or if a count misses its target
//! and `known` does not list that.
//!
//! `cases` has the pairs, `duel` runs one pair, and `measure` counts or times it. The library's `figures`
//! turns the counts of PTX into counts of machine code, `stand_ins` compares them with the targets, and
//! `listing` prints the code.

mod cases;
mod duel;
mod known;
mod listing;
mod measure;
mod options;
mod stand_ins;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use duel::Duel;
use measure::Measured;
use options::Options;
use rayon::prelude::*;
use stand_ins::Pair;
use warpsmith::{Device, Module, Simulator};
use warpsmith_bench::{figures, toolkit};

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let options = Options::parse(std::env::args().skip(1))?;
    let mut device = Device::best()?;
    let is_simulator = device.properties().is_simulator;
    if is_simulator {
        // With a seed, the counts repeat even where threads race, as in a compare-and-swap loop.
        device = Simulator::new().count(true).seed(0).open()?;
    } else if options.machine_code || options.ptx {
        return Err(
            "the counts of a listing come from the simulator; set WARPSMITH_DEVICE=sim".into(),
        );
    }
    // On a GPU, the default size is far larger than its caches.
    let power = options.power.unwrap_or(if is_simulator { 8 } else { 13 });
    let modules = their_modules(&device, &options)?;

    let out = &mut io::stdout().lock();
    writeln!(
        out,
        "{device}, 4^{power} elements; each pair is ours / nvcc's\n"
    )?;
    if !is_simulator {
        writeln!(
            out,
            "| kernel | median time, µs | ratio | spread |\n|---|---|---|---|"
        )?;
    }
    let (mut time_ratios, mut counted) = (Vec::new(), Vec::new());
    for case in &options.cases {
        let name = case.name;
        let duel = Duel {
            device: &device,
            theirs: modules[case.source].function(name)?,
        };
        match (case.run)(&duel, 1 << (2 * power)).map_err(|error| format!("{name}: {error}"))? {
            Measured::Times(race) => {
                let [ours, theirs] = [race.ours, race.theirs].map(|time| time.seconds * 1e6);
                let (ratio, noise) = (race.ratio(), race.noise());
                writeln!(
                    out,
                    "| {name} | {ours:.1} / {theirs:.1} | {ratio:.3} | {noise} |"
                )?;
                time_ratios.push(ratio);
            }
            Measured::Counts(sides) => counted.extend(*sides),
        }
    }
    if let Some(mean) = stand_ins::geometric_mean(time_ratios) {
        return Ok(writeln!(
            out,
            "\nThe geometric mean of the ratios is {mean:.3}."
        )?);
    }

    let figures = figures::of_all(&counted)?;
    let pairs = options.cases.iter().zip(figures.as_chunks().0);
    let pairs: Vec<_> = pairs.map(|(case, sides)| Pair { case, sides }).collect();
    stand_ins::write_table(out, &pairs)?;
    for pair in &pairs {
        listing::write(out, pair, &options)?;
    }
    let is_whole_suite = options.cases.len() == cases::CASES.len();
    let mut misses = stand_ins::misses(&pairs, is_whole_suite);
    if is_whole_suite && options.power.is_none() && stand_ins::is_stock() {
        misses = known::set_aside(out, misses)?;
    }
    match misses.is_empty() {
        true => Ok(()),
        false => Err(format!("targets are missed\n  {}", misses.join("\n  ")).into()),
    }
}

/// Compiles with nvcc each file that the chosen cases need.
fn their_modules(
    device: &Device,
    options: &Options,
) -> Result<BTreeMap<&'static str, Module>, Box<dyn Error>> {
    let (major, minor) = device.properties().compute_capability;
    let arch = format!("-arch=sm_{major}{minor}");
    let sources = BTreeSet::from_iter(options.cases.iter().map(|case| case.source));
    let compiled: Vec<_> = (sources.into_par_iter())
        .map(|source| (source, toolkit::ptx(source, &[&arch])))
        .collect();
    (compiled.into_iter())
        .map(|(source, ptx)| Ok((source, device.load_ptx(&ptx?)?)))
        .collect()
}
