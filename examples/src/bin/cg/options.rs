//! The flags.

use std::path::PathBuf;

use clap::Parser;
use warpsmith_examples::program::{finite, positive};

/// Solves A x = b by conjugate gradients with Jacobi's preconditioner. A must be symmetric and positive definite.
#[derive(Parser)]
#[command(name = "cg", version, allow_negative_numbers = true)]
pub struct Options {
    /// A, as a Matrix Market file [default: Poisson's equation in a cube]
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// b, as a Matrix Market file of one column [default: all ones]
    #[arg(long, value_name = "FILE")]
    pub rhs: Option<PathBuf>,
    /// Writes x, as a Matrix Market file
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The points along an edge of the cube
    #[arg(long, default_value_t = 48, conflicts_with = "input", value_parser = clap::value_parser!(u32).range(1..=320))]
    pub size: u32,
    /// Adds this to the diagonal of A, which can make a `pattern` positive definite
    #[arg(long, default_value_t = 0.0, value_parser = finite)]
    pub shift: f64,
    /// The most that |b - A x| / |b| may be
    #[arg(long, default_value = "1e-8", value_parser = positive)]
    pub tolerance: f64,
    /// Fails after this many iterations
    #[arg(long, default_value_t = 20_000)]
    pub max_iterations: u64,
    /// Reports the result as one line of JSON
    #[arg(long)]
    pub json: bool,
}
