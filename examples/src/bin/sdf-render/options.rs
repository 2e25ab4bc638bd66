//! The flags.

use std::path::PathBuf;

use clap::{Parser, value_parser};
use warpsmith_examples::program::finite;

use crate::subject::Up;

/// Draws a signed distance field by sphere tracing, and saves it on a grid.
#[derive(Parser)]
#[command(name = "sdf-render", version, allow_negative_numbers = true)]
pub struct Options {
    /// A mesh, as a Wavefront OBJ file [default: a scene of blended shapes]
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Writes the distance and its gradient on the grid, as a VTK file in the mesh's own coordinates
    #[arg(long, value_name = "FILE", default_value = "sdf-render.vtk")]
    pub output: PathBuf,
    /// Writes the picture, as a PNG
    #[arg(long, value_name = "FILE", default_value = "sdf-render.png")]
    pub picture: PathBuf,
    /// The grid's points along its longest side
    #[arg(long, default_value_t = 96, value_parser = value_parser!(u32).range(16..=512))]
    pub resolution: u32,
    /// The picture's width
    #[arg(long, default_value_t = 900, value_parser = value_parser!(u32).range(1..=8192))]
    pub width: u32,
    /// The picture's height
    #[arg(long, default_value_t = 540, value_parser = value_parser!(u32).range(1..=8192))]
    pub height: u32,
    /// The rays along each side of a pixel; 2 or more smooths the edges
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=16))]
    pub samples: u32,
    /// The mesh's axis that points up in the picture
    #[arg(long, value_enum, default_value_t = Up::Y, requires = "input")]
    pub up: Up,
    /// Turns the subject about that axis, in degrees
    #[arg(long, default_value_t = 0.0, value_parser = finite)]
    pub turn: f64,
    /// Reports as one line of JSON
    #[arg(long)]
    pub json: bool,
}
