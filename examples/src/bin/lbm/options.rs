//! The flags.

use std::path::{Path, PathBuf};

use clap::Parser;
use warpsmith_examples::program::positive;

use crate::scene::{self, Flow};

/// Simulates a flow by the lattice-Boltzmann method (D3Q19), in units of cells and steps.
#[derive(Parser)]
#[command(name = "lbm", version, allow_negative_numbers = true)]
pub struct Options {
    /// What flows where
    #[arg(long, value_enum, default_value = "cylinder")]
    pub flow: Flow,
    /// The cells along x, y and z [default: 256x64x1, or 64x28x28 for a sphere, 32x32x1 for a channel]
    #[arg(long, value_name = "XxYxZ", value_parser = scene::size)]
    pub size: Option<[usize; 3]>,
    /// The speed of the stream, or in the middle of the channel; at most 0.3
    #[arg(long, default_value_t = 0.1, value_parser = positive)]
    pub speed: f64,
    /// The Reynolds number, by the diameter or the channel's width [default: 120, or 60, 20]
    #[arg(long, value_parser = positive)]
    pub reynolds: Option<f64>,
    /// The number of steps [default: until the wake has formed, or the channel is steady]
    #[arg(long)]
    pub steps: Option<u64>,
    /// Draws the vorticity halfway along z, as a PNG [default: lbm.png, but none for a channel]
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// Makes the picture an animation of this many frames
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=200))]
    pub frames: u64,
    /// Writes the velocity and pressure after the last step, for ParaView
    #[arg(long, value_name = "FILE")]
    pub vtk: Option<PathBuf>,
    /// Reports the last step as one line of JSON
    #[arg(long)]
    pub json: bool,
}

impl Options {
    pub fn picture(&self) -> Option<&Path> {
        let is_drawn = self.flow != Flow::Channel || self.frames > 1;
        (self.picture.as_deref()).or(is_drawn.then_some(Path::new("lbm.png")))
    }
}
