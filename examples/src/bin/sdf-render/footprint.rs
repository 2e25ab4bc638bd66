//! The memory that a run takes.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::memory::Need;
use warpsmith_examples::picture;
use warpsmith_kernels::sdf_compute::{Lattice, Sample};

use crate::options::Options;

/// Fails unless there is room for this grid and the picture.
pub fn check(device: &Device, options: &Options, lattice: Lattice) -> Result<()> {
    let ([x, y, z], [width, height]) = (lattice.shape, [options.width, options.height]);
    let grid = (x * y * z) as usize * size_of::<Sample>();
    let pixels = (width * height) as usize * size_of::<[u8; 3]>();
    let need = Need {
        // The grid is downloaded, split into its fields, and written to a file that grows by doubling.
        host: 4 * grid + pixels + picture::bytes([width, height].map(|n| n as usize), 1),
        // A mesh is drawn from the scene's copy of its grid, or of that grid without its signs.
        device: grid * if options.input.is_some() { 3 } else { 1 } + pixels,
    };
    let job = format!("a grid of {x} x {y} x {z} with a picture of {width} x {height}");
    need.check(
        device,
        &job,
        "use a lower --resolution, --width or --height",
    )
}
