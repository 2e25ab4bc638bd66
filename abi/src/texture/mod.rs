//! What a texture holds, and how it is sampled.

#[cfg(not(target_os = "cuda"))]
mod description;

#[cfg(not(target_os = "cuda"))]
pub use description::{Axis, Description, TextureError};

/// The type of one channel of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// An 8-bit integer, which is read as a float from 0 to 1.
    U8,
    /// A 16-bit integer, which is read as a float from 0 to 1.
    U16,
    /// A float, which is read unchanged.
    F32,
}

/// The type of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The type of each channel.
    pub channel: Channel,
    /// How many there are: 1, 2 or 4.
    pub channels: usize,
}

/// How a sample is made of the texels around a position.
#[doc(alias = "cudaTextureFilterMode")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The texel that the position is in.
    Point,
    /// A blend of the two nearest texels along each axis, with weights that are multiples of 1/256.
    Linear,
}

/// How a texture handles coordinates beyond its edges along one axis, like `cudaTextureAddressMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    /// Repeats the texel at the edge.
    Clamp,
    /// Repeats the whole texture. It needs normalised coordinates.
    Wrap,
    /// Repeats the whole texture, reflected at each edge. It needs normalised coordinates.
    Mirror,
    /// Zero in every channel.
    Border,
}

impl Channel {
    /// Its size in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::F32 => 4,
        }
    }
}

impl Format {
    /// The size of a texel in bytes.
    pub const fn size(self) -> usize {
        self.channel.size() * self.channels
    }
}
