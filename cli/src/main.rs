//! `cargo warpsmith`. Each subcommand is a module. `cargo` is how they call Cargo, and `package` is
//! how `ptx` and `inspect` come by a package's kernels.

#![warn(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "those macros panic if nobody reads the pipe"
)]

/// Prints a line on stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
macro_rules! note {
    ($($text:tt)*) => {{
        use std::io::Write as _;
        _ = writeln!(std::io::stderr(), $($text)*);
    }};
}

mod cargo;
mod doctor;
mod inspect;
mod new;
mod package;
mod ptx;
mod run;
mod setup;

use std::env;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

/// Tools for GPU kernels written in Rust.
#[derive(Parser)]
#[command(name = "cargo-warpsmith", bin_name = "cargo warpsmith", version)]
enum Command {
    New(new::Options),
    Setup(setup::Options),
    Doctor(doctor::Options),
    Ptx(ptx::Options),
    Inspect(inspect::Options),
    Run(run::Options),
}

fn main() -> ExitCode {
    let mut arguments: Vec<_> = env::args_os().collect();
    // Cargo passes on the name that it was called with.
    if arguments.get(1).is_some_and(|word| word == "warpsmith") {
        arguments.remove(1);
    }
    let result = match Command::parse_from(arguments) {
        Command::New(options) => new::run(&options),
        Command::Setup(options) => setup::run(&options),
        Command::Doctor(_) => doctor::run(),
        Command::Ptx(options) => ptx::run(&options),
        Command::Inspect(options) => inspect::run(&options),
        Command::Run(options) => run::run(&options),
    };
    result.map_or_else(
        |error| {
            // A broken pipe, as under `| head`, means that the reader has all that it wants.
            if (error.downcast_ref::<io::Error>())
                .is_some_and(|e| e.kind() == ErrorKind::BrokenPipe)
            {
                return ExitCode::SUCCESS;
            }
            note!("error: {error:#}");
            ExitCode::from(if error.is::<run::Usage>() { 2 } else { 1 })
        },
        |()| ExitCode::SUCCESS,
    )
}
