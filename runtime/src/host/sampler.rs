//! How a texture is to be sampled.

use warpsmith_abi::texture::{AddressMode, Axis, Description, Filter, Format};

/// How kernels sample a texture of `D` dimensions, like CUDA's `cudaTextureDesc`.
///
/// By default, coordinates are in texels and are clamped along every axis.
///
/// ```
/// use warpsmith::{AddressMode, Sampler};
///
/// let tiled = Sampler::<2>::linear().normalized().address_mode(AddressMode::Wrap);
/// let globe = tiled.address_modes([AddressMode::Wrap, AddressMode::Clamp]);
/// assert_ne!(tiled, globe);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Sampler<const D: usize> {
    filter: Filter,
    normalized: bool,
    address_modes: [AddressMode; D],
}

impl<const D: usize> Sampler<D> {
    /// Nearest-neighbour sampling: a sample is the texel that contains the position.
    #[doc(alias = "nearest")]
    pub const fn point() -> Self {
        Self {
            filter: Filter::Point,
            normalized: false,
            address_modes: [AddressMode::Clamp; D],
        }
    }

    /// Linear filtering: a sample blends the two nearest texels along each axis, with weights that are multiples of
    /// 1/256.
    #[doc(alias("bilinear", "trilinear"))]
    pub const fn linear() -> Self {
        Self {
            filter: Filter::Linear,
            ..Self::point()
        }
    }

    /// Uses normalised coordinates, which run from 0 to 1 across the texture instead of from 0 to its extent.
    pub const fn normalized(self) -> Self {
        Self {
            normalized: true,
            ..self
        }
    }

    /// Sets how coordinates outside the texture are handled, along every axis.
    pub const fn address_mode(self, mode: AddressMode) -> Self {
        self.address_modes([mode; D])
    }

    /// Sets the address mode for each axis separately.
    pub const fn address_modes(self, address_modes: [AddressMode; D]) -> Self {
        Self {
            address_modes,
            ..self
        }
    }

    pub(super) fn describe(self, format: Format, shape: [usize; D]) -> Description {
        let axis = |(extent, address_mode)| Axis {
            extent,
            address_mode,
        };
        let axes = shape.into_iter().zip(self.address_modes);
        Description {
            format,
            axes: axes.map(axis).collect(),
            filter: self.filter,
            normalized: self.normalized,
        }
    }
}
