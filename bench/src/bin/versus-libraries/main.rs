//! Times the kernel library beside CUB and cuBLAS on a GPU, and prints two Markdown tables.
//!
//! `versus-libraries [LOG2_ELEMENTS [MATRIX_SIDE]]`; the defaults are 28 and 4096. It needs nvcc, and cuBLAS
//! where the loader or `WARPSMITH_CUBLAS` finds it. A result that differs is an error; a missed target is
//! only shown.

mod cub;
mod cublas;
mod primitives;
mod products;
mod race;

use std::process::ExitCode;

use warpsmith::Device;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The argument at `position`, or `default`. CUB and cuBLAS count in `int`, which sets the limits.
fn argument(position: usize, name: &str, default: usize, most: usize) -> Result<usize> {
    let Some(text) = std::env::args().nth(position) else {
        return Ok(default);
    };
    let number = text.parse().ok().filter(|n| (1..=most).contains(n));
    Ok(number.ok_or(format!("{name} is `{text}`, but must be from 1 to {most}"))?)
}

fn run() -> Result {
    let elements = 1 << argument(1, "LOG2_ELEMENTS", 28, 30)?;
    let side = argument(2, "MATRIX_SIDE", 4096, 32768)?;
    let device = Device::cuda(0)?;
    let mut track = race::Track::new(&device, elements)?;
    println!(
        "{}: medians of {} interleaved runs.\n",
        device.properties().name,
        race::RUNS
    );
    primitives::compare(&mut track, elements)?;
    println!();
    products::compare(&mut track, side)
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
