//! The memory that a run takes.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::memory::Need;
use warpsmith_examples::picture;
use warpsmith_kernels::rigid::Body;

use crate::options::Options;

/// The bytes of a body's row and its copies, and of the three contacts that it has in a pile, as they are downloaded.
const HOST_PER_BODY: usize = 3500;
/// The bytes of a body's state, and of its contacts in this step and the last.
const DEVICE_PER_BODY: usize = 3000;
/// The bytes of a body's surface, as lists and then in the VTK file.
const VTK_PER_SPHERE: usize = 33_000;
const VTK_PER_BOX: usize = 2500;
/// The bytes of the samples for the view and the shadows, to be multiplied by the square of the picture's width.
const PER_PIXEL: usize = 56;

/// Fails unless there is room for a run of so many bodies, of which `spheres` are round.
pub fn check(device: &Device, options: &Options, bodies: usize, spheres: usize) -> Result<()> {
    let (is_heap, mut host) = (options.input.is_none(), bodies * HOST_PER_BODY);
    let mut remedy = String::from("use fewer bodies");
    if is_heap || options.vtk.is_some() {
        host += spheres * VTK_PER_SPHERE + (bodies - spheres) * VTK_PER_BOX;
    }
    if is_heap || options.picture.is_some() {
        options.check_frames(bodies)?;
        let (width, frames) = (options.width as usize, options.frames as usize);
        host += frames * bodies * size_of::<Body>() + width * width * PER_PIXEL;
        host += picture::bytes([width, width * 3 / 4], frames);
        remedy += " or --frames, or a smaller --width";
    }
    let need = Need {
        host,
        device: bodies * DEVICE_PER_BODY,
    };
    need.check(device, &format!("a run of {bodies} bodies"), &remedy)
}
