//! The flags.

use std::path::{Path, PathBuf};

use clap::{Parser, value_parser};
use warpsmith_examples::program::{non_negative, positive};

/// Simulates water that collapses in a closed tank, as smoothed particles, in metres and seconds.
///
/// With no --input it writes dam-break.png and dam-break.vtk.
#[derive(Parser)]
#[command(name = "dam-break", version, allow_negative_numbers = true)]
pub struct Options {
    /// A CSV file of boxes, with the columns kind,xmin,xmax,ymin,ymax and, for 3-D, zmin,zmax. A kind is
    /// tank, water or solid, and the last axis points up
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// With no input: 2 for the column of Martin and Moyce, or 3 for a wave that hits a pillar
    #[arg(long, default_value_t = 2, conflicts_with = "input", value_parser = value_parser!(u8).range(2..=3))]
    pub dimensions: u8,
    /// The distance between particles [default: what gives some 1200 of water]
    #[arg(long, value_parser = positive)]
    pub spacing: Option<f64>,
    /// The time to simulate [default: 4 √(height of the water / gravity)]
    #[arg(long, value_parser = non_negative)]
    pub time: Option<f64>,
    /// The acceleration of free fall
    #[arg(long, default_value_t = 9.81, value_parser = positive)]
    pub gravity: f64,
    /// The kinematic viscosity
    #[arg(long, default_value_t = 1e-6, value_parser = non_negative)]
    pub viscosity: f64,
    /// The speed of sound [default: ten times that of a fall from the top of the water]
    #[arg(long, value_parser = positive)]
    pub sound_speed: Option<f64>,
    /// Writes the water after the last step, with its velocity and pressure, as VTK
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Writes the time and the front of each frame, as CSV
    #[arg(long, value_name = "FILE")]
    pub history: Option<PathBuf>,
    /// Draws the frames, as an animated PNG
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// The number of frames; with 1, only the last step
    #[arg(long, default_value_t = 61, value_parser = value_parser!(u64).range(1..=1000))]
    pub frames: u64,
    /// Reports the last step as one line of JSON
    #[arg(long)]
    pub json: bool,
}

impl Options {
    pub fn output(&self) -> Option<&Path> {
        (self.output.as_deref()).or(self.input.is_none().then_some(Path::new("dam-break.vtk")))
    }

    pub fn picture(&self) -> Option<&Path> {
        (self.picture.as_deref()).or(self.input.is_none().then_some(Path::new("dam-break.png")))
    }
}
