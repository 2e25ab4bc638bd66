//! The memory that a run takes.

use std::f64::consts::PI;

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::memory::Need;
use warpsmith_examples::spheres;

use crate::options::Options;

/// The bytes of an atom and its name, and of its entry in the table with which the library finds coincident atoms.
const HOST_PER_ATOM: usize = 250;
/// The bytes of an atom's state in `f64`, and of the copies that sort it by cell.
const DEVICE_PER_ATOM: usize = 220;
/// The bytes of an atom's line of extended XYZ, doubled because the file's `Vec` grows by doubling.
const TEXT_PER_ATOM: usize = 2 * 160;
/// The bytes of a bond and its two ends, as they are sorted and uploaded.
const PER_BOND: usize = 250;
/// The entries of a neighbour list for each neighbour within the cutoff. A list reaches 12% past the cutoff, and has
/// room for a quarter more than the longest list, which is a little over the mean.
const NEIGHBOURS_LISTED: f64 = 1.12 * 1.12 * 1.12 * 1.25 * 1.2;

/// Fails unless there is room for a run of so many atoms and bonds, in a box of these sides.
pub fn check(
    device: &Device,
    options: &Options,
    [atoms, bonds]: [usize; 2],
    sides: [f64; 3],
) -> Result<()> {
    // A cutoff that is too long for the box must not fail here, because the library has a better error for it.
    let shares = sides.map(|side| options.cutoff / side);
    let within_cutoff = match shares.iter().all(|&share| share <= 0.5) {
        true => 4.0 / 3.0 * PI * shares.iter().product::<f64>() * atoms as f64,
        false => 0.0,
    };
    let list = (NEIGHBOURS_LISTED * within_cutoff) as usize * size_of::<u32>();
    let frames = options.frames.min(options.steps().saturating_add(1)) as usize;
    let texts =
        usize::from(options.output().is_some()) + options.trajectory.as_ref().map_or(0, |_| frames);
    let picture = options
        .picture()
        .map_or(0, |_| spheres::bytes(atoms, frames));
    let need = Need {
        host: atoms * (HOST_PER_ATOM + texts * TEXT_PER_ATOM) + bonds * PER_BOND + picture,
        device: atoms.saturating_mul(DEVICE_PER_ATOM + list),
    };
    let remedy = match texts > 1 || picture > 0 {
        true => "use fewer atoms or --frames, or a shorter --cutoff",
        false => "use fewer atoms, or a shorter --cutoff",
    };
    need.check(device, &format!("a run of {atoms} atoms"), remedy)
}
