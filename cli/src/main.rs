//! `cargo warpsmith`. Each subcommand is a module.

mod doctor;
mod ptx;
mod run;
mod setup;

use std::env;
use std::process::ExitCode;

use clap::Parser;

/// Tools for GPU kernels written in Rust.
#[derive(Parser)]
#[command(name = "cargo-warpsmith", bin_name = "cargo warpsmith", version)]
enum Command {
    Setup(setup::Options),
    Doctor(doctor::Options),
    Ptx(ptx::Options),
    Run(run::Options),
}

fn main() -> ExitCode {
    let mut arguments: Vec<_> = env::args_os().collect();
    // Cargo passes on the name that it was called with.
    if arguments.get(1).is_some_and(|word| word == "warpsmith") {
        arguments.remove(1);
    }
    let result = match Command::parse_from(arguments) {
        Command::Setup(options) => setup::run(&options),
        Command::Doctor(_) => doctor::run(),
        Command::Ptx(options) => ptx::run(&options),
        Command::Run(options) => run::run(&options),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::from(if error.is::<run::Usage>() { 2 } else { 1 })
        },
        |()| ExitCode::SUCCESS,
    )
}
