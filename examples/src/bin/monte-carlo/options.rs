//! The flags.

use clap::{Parser, value_parser};

/// Follows a beam through a slab that absorbs and scatters. Lengths are in mean free paths.
#[derive(Parser)]
#[command(name = "monte-carlo", version, allow_negative_numbers = true)]
pub struct Options {
    /// The number of particles
    #[arg(long, default_value_t = 10_000_000, value_parser = value_parser!(u64).range(2..=1 << 48))]
    pub particles: u64,
    /// The batches that they are sent in, whose spread gives the errors
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u64).range(2..=10_000))]
    pub batches: u64,
    /// The thickness of the slab, from 0.001 to 1000
    #[arg(long, default_value_t = 2.0)]
    pub thickness: f64,
    /// The share of the collisions that scatter; 0 is pure absorption
    #[arg(long, default_value_t = 0.9)]
    pub albedo: f64,
    /// The mean cosine of scattering, from -0.99 to 0.99; 0 is isotropic
    #[arg(long, default_value_t = 0.75)]
    pub anisotropy: f64,
    /// The layers for which absorption is tallied, up to 1024
    #[arg(long, default_value_t = 10)]
    pub layers: u32,
    /// Chooses the random numbers
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// The blocks of a launch, which change no bit of the results [default: what suits the device]
    #[arg(long, value_name = "BLOCKS")]
    pub grid: Option<usize>,
    /// The threads of a block, likewise
    #[arg(long, value_name = "THREADS", default_value_t = 256)]
    pub block: usize,
    /// Reports the results as one line of JSON
    #[arg(long)]
    pub json: bool,
}
