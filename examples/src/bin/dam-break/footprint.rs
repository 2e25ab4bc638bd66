//! The memory that a run takes.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::memory::Need;
use warpsmith_examples::spheres;

use crate::options::Options;

/// The bytes of a particle's lattice site, its copies on the way to the device and back, and its part of the VTK file.
const HOST_PER_PARTICLE: usize = 400;
/// The bytes of a particle's state and neighbour lists, in two dimensions and in three.
const DEVICE_PER_PARTICLE: [usize; 2] = [450, 1000];

/// Fails unless there is room for a run of so many particles.
pub fn check<const D: usize>(device: &Device, options: &Options, particles: usize) -> Result<()> {
    let picture =
        (options.picture()).map_or(0, |_| spheres::bytes(particles, options.frames as usize));
    let need = Need {
        host: particles * HOST_PER_PARTICLE + picture,
        device: particles * DEVICE_PER_PARTICLE[D - 2],
    };
    let job = format!("a run of some {particles} particles");
    need.check(device, &job, "use a larger --spacing, or fewer --frames")
}
