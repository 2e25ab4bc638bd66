//! The factors of a product, and how each type of them reaches shared memory as 16-bit floats.

use half::{bf16, f16};
use warpsmith::hopper::Element;
use warpsmith::mma::Half;
use warpsmith::prelude::*;
use warpsmith::{F8E4M3, F8E5M2};

#[cfg(not(target_os = "cuda"))]
use super::choice::OnHopper;
use crate::tile_io::{Aligned, VECTOR};

/// A or B, for all the products of a batch.
#[derive(Clone, Copy, Parameter)]
pub struct Operand<'a, T: Factor> {
    /// All its matrices.
    pub elements: &'a [T],
    /// The elements from the start of one to that of the next.
    pub batch_stride: usize,
    /// Whether each is stored by columns.
    pub is_transposed: bool,
}

/// A stage, or a part of one, in shared memory.
pub type Stage<H> = Shared<Vector<H, VECTOR>>;

/// The GPU build's empty version of the host's trait, which chooses a kernel to launch.
#[cfg(target_os = "cuda")]
pub trait OnHopper {}
#[cfg(target_os = "cuda")]
impl<T> OnHopper for T {}

/// The element types of A and B in a `Gemm`: `half::f16`, `half::bf16`, [`F8E4M3`] and [`F8E5M2`].
pub trait Factor: Element + Default + OnHopper {
    /// The type that is stored in shared memory. It differs from `Self` for fp8, which is widened to `f16`.
    #[doc(hidden)]
    type Staged: Half;
    /// What a thread holds of a vector between `start` and `finish`.
    #[doc(hidden)]
    type Pending: Copy + Default;
    /// The ratio of a value to its staged form. The result is multiplied by it to compensate.
    #[doc(hidden)]
    const SCALE: f32 = 1.0;

    /// One element, as it is staged.
    #[doc(hidden)]
    fn staged(self) -> Self::Staged;
    /// Starts to bring a vector to the cell at `index`, and does not wait for memory.
    #[doc(hidden)]
    fn start(
        from: Aligned<Self>,
        at: [u32; 2],
        to: Stage<Self::Staged>,
        index: usize,
    ) -> Self::Pending;
    /// Completes the move that `start` began. An asynchronous copy also needs `pipeline::wait`.
    #[doc(hidden)]
    fn finish(pending: Self::Pending, to: Stage<Self::Staged>, index: usize);
}

macro_rules! halves {
    ($($half:ty),*) => {$(
        impl Factor for $half {
            type Staged = Self;
            type Pending = ();

            #[inline(always)]
            fn staged(self) -> Self {
                self
            }

            #[inline(always)]
            fn start(from: Aligned<Self>, at: [u32; 2], to: Stage<Self::Staged>, index: usize) {
                from.copy(at, to, index);
            }

            #[inline(always)]
            fn finish((): (), _: Stage<Self::Staged>, _: usize) {}
        }
    )*};
}
halves!(f16, bf16);

macro_rules! bytes {
    ($($byte:ty, $scale:literal, $widen:path;)*) => {$(
        impl Factor for $byte {
            type Staged = f16;
            type Pending = u64;
            const SCALE: f32 = $scale;

            #[inline(always)]
            fn staged(self) -> f16 {
                f16::from_bits($widen(spread(self.to_bits().into())) as u16)
            }

            #[inline(always)]
            fn start(from: Aligned<Self>, at: [u32; 2], _: Stage<Self::Staged>, _: usize) -> u64 {
                u64::from_le_bytes(from.get(at).map(Self::to_bits))
            }

            #[inline(always)]
            fn finish(bytes: u64, to: Stage<Self::Staged>, index: usize) {
                let mut words = [0; 4];
                unrolled!(for i in 0..4 => words[i] = $widen(spread((bytes >> (16 * i)) as u32)));
                to.cast().set(index, Vector(words));
            }
        }
    )*};
}
bytes! {
    F8E4M3, 256.0, widen_e4m3;
    // An `F8E5M2` is exactly the upper byte of an `f16`.
    F8E5M2, 1.0, core::convert::identity;
}

/// Puts each of the two lowest bytes at the top of one half.
#[inline(always)]
fn spread(bytes: u32) -> u32 {
    (bytes & 0xff) << 8 | (bytes & 0xff00) << 16
}

/// Two values as `f16`, each exactly 256 times too small: the exponent gains a leading zero, and keeps its bias.
#[inline(always)]
fn widen_e4m3(pair: u32) -> u32 {
    let (signs, sizes) = (pair & 0x8000_8000, pair >> 1 & 0x3f80_3f80);
    // An `F8E4M3` NaN is all ones, so only a NaN carries into the new leading exponent bit, which makes it an `f16`
    // NaN.
    let nans = (sizes + 0x0080_0080) & 0x4000_4000;
    signs | sizes | nans
}
