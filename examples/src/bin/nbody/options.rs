//! The flags.

use std::path::{Path, PathBuf};

use clap::Parser;
use warpsmith_examples::program::{finite, non_negative};

/// The softening of the generated cluster: about the distance between its stars at the centre.
const CLUSTER_SOFTENING: f64 = 0.05;

/// Simulates gravity between all pairs of bodies, with G = 1 and kick-drift-kick steps.
#[derive(Parser)]
#[command(name = "nbody", version, allow_negative_numbers = true)]
pub struct Options {
    /// A CSV file with the columns x,y,z,vx,vy,vz,mass [default: a Plummer sphere]
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Writes the bodies after the last step, with the columns of the input
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The number of steps
    #[arg(long, default_value_t = 200)]
    pub steps: u64,
    /// The time of one step
    #[arg(long, default_value_t = 0.01, value_parser = finite)]
    pub dt: f64,
    /// The Plummer softening, as a length [default: 0, or 0.05 with no input]
    #[arg(long, value_parser = non_negative)]
    softening: Option<f64>,
    /// The number of stars in the Plummer sphere
    #[arg(long, default_value_t = 2048, conflicts_with = "input", value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    pub bodies: u32,
    /// Draws the bodies after the last step, as a PNG [default: nbody.png, with no input]
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// Reports the last step as one line of JSON
    #[arg(long)]
    pub json: bool,
}

impl Options {
    pub fn softening(&self) -> f64 {
        let default = if self.input.is_none() {
            CLUSTER_SOFTENING
        } else {
            0.0
        };
        self.softening.unwrap_or(default)
    }

    pub fn picture(&self) -> Option<&Path> {
        (self.picture.as_deref()).or(self.input.is_none().then_some(Path::new("nbody.png")))
    }
}
