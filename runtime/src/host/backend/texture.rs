//! A texture as a backend knows it.

use warpsmith_abi::texture::Description;

/// The two objects that make a texture.
#[derive(Clone, Copy)]
pub struct Texture {
    /// The texture object, which a kernel samples.
    pub object: u64,
    /// What holds the texels: the driver's `CUarray`, or an address on the simulator.
    pub array: u64,
    /// The width in bytes, the height in rows, and the depth in planes.
    pub extents: [usize; 3],
}

impl Texture {
    pub fn new(object: u64, array: u64, description: &Description) -> Self {
        let extent = |k: usize| description.axes.get(k).map_or(1, |axis| axis.extent);
        let [width, height, depth] = [0, 1, 2].map(extent);
        Self {
            object,
            array,
            extents: [width * description.format.size(), height, depth],
        }
    }
}
