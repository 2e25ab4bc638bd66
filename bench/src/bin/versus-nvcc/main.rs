//! The ten CUDA C++ baselines beside their safe Rust twins, as a Markdown table.
//!
//! On a GPU it gives their times. On the simulator it gives counts, which stand in for speed and are
//! not speed. It fails if two results disagree. The one argument is the size, as a power of four.

mod cases;
mod duel;

use std::error::Error;
use std::process::ExitCode;

use duel::{Duel, Measured};
use warpsmith::Device;
use warpsmith_bench::toolkit;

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
    let mut device = Device::best()?;
    let is_simulator = device.properties().is_simulator;
    if is_simulator {
        device = Device::counted()?;
    }
    // On a GPU, far more than its caches hold.
    let default_power = if is_simulator { 8 } else { 13 };
    let power = std::env::args()
        .nth(1)
        .map_or(Ok(default_power), |power| power.parse())?;
    if !(7..=14).contains(&power) {
        return Err(format!("the size is 4^{power}, but must be from 4^7 to 4^14").into());
    }
    let (major, minor) = device.properties().compute_capability;
    let their_ptx = toolkit::ptx("baselines.cu", &[&format!("-arch=sm_{major}{minor}")])?;
    let module = device.load_ptx(&their_ptx)?;

    println!("{device}, 4^{power} elements; each pair is ours / nvcc's\n");
    match is_simulator {
        true => println!(
            "| kernel | instructions | ratio | sectors | bank conflicts | registers | local bytes |\n|---|---|---|---|---|---|---|"
        ),
        false => println!("| kernel | median time | ratio |\n|---|---|---|"),
    }
    let resources = match is_simulator {
        true => vec![
            toolkit::resources(warpsmith_twins::PTX)?,
            toolkit::resources(&their_ptx)?,
        ],
        false => Vec::new(),
    };
    let mut product = 1.0;
    for (name, case) in cases::CASES {
        let duel = Duel {
            device: &device,
            theirs: module.function(name)?,
        };
        product *=
            match case(&duel, 1 << (2 * power)).map_err(|error| format!("{name}: {error}"))? {
                Measured::Medians([ours, theirs]) => {
                    let ratio = ours.div_duration_f64(theirs);
                    println!("| {name} | {ours:.1?} / {theirs:.1?} | {ratio:.3} |");
                    ratio
                }
                Measured::Counts(counts) => {
                    let ([a, b], [c, d]) = (*counts, [0, 1].map(|side| resources[side][name]));
                    let ratio = a.instructions as f64 / b.instructions as f64;
                    println!(
                        "| {name} | {} / {} | {ratio:.2} | {} / {} | {} / {} | {} / {} | {} / {} |",
                        a.instructions,
                        b.instructions,
                        a.sectors,
                        b.sectors,
                        a.bank_conflicts,
                        b.bank_conflicts,
                        c.registers,
                        d.registers,
                        c.local_bytes,
                        d.local_bytes,
                    );
                    ratio
                }
            };
    }
    println!(
        "\nThe geometric mean of the ratios is {:.3}.",
        product.powf(1.0 / cases::CASES.len() as f64)
    );
    Ok(())
}
