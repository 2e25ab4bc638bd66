//! The description of a texture, and the limits that hold on every supported GPU.

use alloc::vec::Vec;
use core::fmt;

use super::{AddressMode, Filter, Format};

/// The largest texture of one, two and three dimensions. The CUDA Programming Guide gives these for every compute
/// capability from 7.5 on.
const MAX_EXTENTS: [&[usize]; 3] = [&[131_072], &[131_072, 65_536], &[16_384; 3]];

/// One dimension of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The number of texels along it.
    pub extent: usize,
    /// How coordinates outside the texture are handled along this axis.
    pub address_mode: AddressMode,
}

/// Everything about a texture except its contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// The type of its texels.
    pub format: Format,
    /// The axes, starting with x, which varies fastest.
    pub axes: Vec<Axis>,
    /// How it is sampled.
    pub filter: Filter,
    /// Whether a coordinate runs from 0 to 1 across it, and not from 0 to its extent.
    pub normalized: bool,
}

/// Why a texture cannot be made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextureError {
    /// The texture has this many dimensions, instead of 1 to 3.
    Dimensions(usize),
    /// A texel has this many channels, instead of 1, 2 or 4.
    Channels(usize),
    /// An extent is zero, or too large.
    Extent {
        /// The extents that were asked for.
        shape: Vec<usize>,
        /// The largest that are allowed.
        limit: &'static [usize],
    },
    /// This address mode needs normalised coordinates. With coordinates in texels, a GPU would silently clamp
    /// instead.
    NeedsNormalized(AddressMode),
    /// The shape does not suit the number of texels.
    Texels {
        /// The extents.
        shape: Vec<usize>,
        /// The texels that were given.
        len: usize,
    },
}

impl Description {
    /// The extent of each axis.
    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }

    /// The number of texels. It must have passed [`check`](Self::check).
    pub fn texels(&self) -> usize {
        self.axes.iter().map(|axis| axis.extent).product()
    }

    /// Their size in bytes.
    pub fn bytes(&self) -> usize {
        self.texels() * self.format.size()
    }

    /// Refuses a description that a GPU would reject, or would sample differently from what it says.
    pub fn check(&self) -> Result<(), TextureError> {
        let (shape, channels) = (self.shape(), self.format.channels);
        let limit = (MAX_EXTENTS.into_iter())
            .find(|limit| limit.len() == shape.len())
            .ok_or(TextureError::Dimensions(shape.len()))?;
        if !matches!(channels, 1 | 2 | 4) {
            return Err(TextureError::Channels(channels));
        }
        if (shape.iter().zip(limit)).any(|(&extent, &most)| extent == 0 || extent > most) {
            return Err(TextureError::Extent { shape, limit });
        }
        let mut modes = self.axes.iter().map(|axis| axis.address_mode);
        match modes.find(|mode| matches!(mode, AddressMode::Wrap | AddressMode::Mirror)) {
            Some(mode) if !self.normalized => Err(TextureError::NeedsNormalized(mode)),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for TextureError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Dimensions(count) => {
                write!(f, "a texture has 1 to 3 dimensions, not {count}")
            }
            Self::Channels(count) => write!(f, "a texel has 1, 2 or 4 channels, not {count}"),
            Self::Extent { shape, limit } => write!(
                f,
                "a texture cannot have the shape {shape:?}: each extent must be at least 1, and at most {limit:?}"
            ),
            Self::NeedsNormalized(mode) => write!(
                f,
                "`AddressMode::{mode:?}` needs normalised coordinates, or a GPU would clamp; use `Sampler::normalized`"
            ),
            Self::Texels { shape, len } => write!(
                f,
                "a texture of shape {shape:?} has {} texels, but {len} are given",
                shape.iter().product::<usize>()
            ),
        }
    }
}

impl core::error::Error for TextureError {}
