//! The memory that a run takes.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::lbm::Moments;
use warpsmith_examples::memory::Need;

use crate::options::Options;
use crate::picture;
use crate::scene::Scene;

/// The bytes of a cell's two sets of populations, its site, and its moments.
const DEVICE_PER_CELL: usize = 172;
/// The bytes of a cell's first state as it is uploaded, or of its last as it is downloaded.
const HOST_PER_CELL: usize = 40;
/// The bytes of a cell's fields, as lists and then in a file whose `Vec` grows by doubling.
const VTK_PER_CELL: usize = 3 * 16;

/// Fails unless there is room to simulate the scene, and to write its files.
pub fn check(device: &Device, options: &Options, scene: &Scene) -> Result<()> {
    let ([x, y, z], frames) = (scene.size, options.frames as usize);
    let each = HOST_PER_CELL + options.vtk.as_ref().map_or(0, |_| VTK_PER_CELL);
    // Each frame keeps its plane of cells, and the vorticity of one frame at a time needs room too.
    let drawing = (frames + 1) * x * y * size_of::<Moments>() + picture::bytes(frames);
    let need = Need {
        host: x * y * z * each + options.picture().map_or(0, |_| drawing),
        device: x * y * z * DEVICE_PER_CELL,
    };
    let job = format!("a flow of {x} x {y} x {z} cells");
    need.check(device, &job, "use a smaller --size, or fewer --frames")
}
