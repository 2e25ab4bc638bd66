//! Sampling an image or a volume through the texture unit.

use core::marker::PhantomData;

use warpsmith_abi::texture::{Channel, Format};

use crate::parameter::{Parameter, by_pair, kind};
use crate::{Layout, Plain, Vector, hardware};

/// A read-only texture of one to three dimensions, which the hardware filters: CUDA's `cudaTextureObject_t`.
///
/// The launcher takes a `&TextureObject<T, D>`, whose sampler says how it is filtered, what its coordinates
/// are, and what lies beyond its edges.
#[derive(Clone, Copy)]
pub struct Texture<'a, T, const D: usize> {
    object: u64,
    shape: [usize; D],
    texels: PhantomData<&'a [T]>,
}

impl<T: Texel, const D: usize> Texture<'_, T, D> {
    /// The value at `position`, as CUDA's `tex1D`, `tex2D` and `tex3D` give it. Any position is valid.
    ///
    /// The centre of texel `i` is at `i + 0.5`, or at that over the extent in normalised coordinates.
    #[doc(alias("tex1D", "tex2D", "tex3D"))]
    #[inline(always)]
    pub fn sample(&self, position: [f32; D]) -> T::Sample {
        // SAFETY: the launcher sent a live texture of this type, and has borrowed it shared.
        T::from_channels(unsafe { hardware::texture::sample(self.object, position) })
    }

    /// The number of texels along each axis.
    #[inline(always)]
    pub fn shape(&self) -> [usize; D] {
        self.shape
    }
}

// SAFETY: the slots are a texture object and its shape, and nothing can be written through them.
unsafe impl<T: Texel, const D: usize> Parameter for Texture<'_, T, D> {
    type Kind = kind::Samples<T, D>;
    type Received<'a> = Texture<'a, T, D>;
    const LAYOUT: Layout = {
        assert!(D >= 1 && D <= 3, "a texture has 1 to 3 dimensions");
        T::LAYOUT.with_field("texture", D, u8::LAYOUT)
    };
    by_pair!(u64, [usize; D]);

    #[inline(always)]
    unsafe fn lend((object, shape): &mut Self::State) -> Texture<'_, T, D> {
        Texture {
            object: *object,
            // SAFETY: the caller's promise.
            shape: unsafe { <[usize; D]>::lend(shape) },
            texels: PhantomData,
        }
    }
}

/// What a texture can hold: `f32`, `u8` or `u16`, an array of two or four of one of those, or a `Vector<f32, 4>`.
///
/// A sample has an `f32` for each channel. An integer is divided by its largest value, as in CUDA's
/// `cudaReadModeNormalizedFloat`.
#[diagnostic::on_unimplemented(
    message = "a texture cannot hold `{Self}`",
    label = "not a texel",
    note = "a texel is `f32`, `u8` or `u16`, or an array of two or four of one of those; pad three channels to four"
)]
pub trait Texel: Plain + Sealed {
    /// What [`Texture::sample`] gives.
    type Sample: Plain;
    #[doc(hidden)]
    const FORMAT: Format;

    #[doc(hidden)]
    fn from_channels(channels: [f32; 4]) -> Self::Sample;
}

/// Seals [`Texel`], because the runtime relies on a texel having exactly the bytes of its format.
pub trait Sealed {}

macro_rules! texel {
    ($texel:ty, $channel:ident, $channels:literal, $sample:ty, $all:pat => $value:expr) => {
        impl Sealed for $texel {}

        impl Texel for $texel {
            type Sample = $sample;
            const FORMAT: Format = Format {
                channel: Channel::$channel,
                channels: $channels,
            };

            #[inline(always)]
            fn from_channels($all: [f32; 4]) -> $sample {
                $value
            }
        }

        const _: () = assert!(size_of::<$texel>() == <$texel>::FORMAT.size());
    };
}

macro_rules! texels {
    ($($number:ty => $channel:ident),*) => {$(
        texel!($number, $channel, 1, f32, [r, ..] => r);
        texel!([$number; 2], $channel, 2, [f32; 2], [r, g, ..] => [r, g]);
        texel!([$number; 4], $channel, 4, [f32; 4], all => all);
    )*};
}

texels!(u8 => U8, u16 => U16, f32 => F32);
texel!(Vector<f32, 4>, F32, 4, Self, all => Vector(all));
