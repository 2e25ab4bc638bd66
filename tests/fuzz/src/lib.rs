//! Random Rust functions, for `tests/compare.rs` to run on the device and on the host.
//!
//! `build/` writes the functions. This file holds what they all use. It also writes the kernels of
//! `tests/indexing`, which use none of it.

#![no_std]
#![forbid(unsafe_code)]

use warpsmith::prelude::*;

/// What a function reads, and what it writes: an array of each number type.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[allow(missing_docs)]
#[repr(C)]
pub struct Memory {
    pub u8s: [u8; 16],
    pub i8s: [i8; 16],
    pub u16s: [u16; 16],
    pub i16s: [i16; 16],
    pub u32s: [u32; 16],
    pub i32s: [i32; 16],
    pub u64s: [u64; 16],
    pub i64s: [i64; 16],
    pub u128s: [u128; 16],
    pub i128s: [i128; 16],
    pub f32s: [f32; 16],
    pub f64s: [f64; 16],
    /// The digest of each local variable at the function's end.
    pub digests: [u64; 16],
}

/// One seed's function, built for both sides.
#[cfg(not(target_os = "cuda"))]
pub struct Case {
    /// The seed from which the function was generated.
    pub seed: u64,
    /// The function's source.
    pub source: &'static str,
    /// Runs the function on the host.
    pub host: fn(&Memory, &mut Memory),
    /// Launches the function on the device over many inputs, given its seed.
    pub device: Launcher,
}

#[cfg(not(target_os = "cuda"))]
type Launcher = fn(
    &warpsmith::Device,
    warpsmith::Grid,
    u64,
    &warpsmith::Buffer<Memory>,
    &mut warpsmith::Buffer<Memory>,
) -> warpsmith::Result<()>;

/// A 64-bit hash of a value, which changes when the value does.
pub trait Digest: Copy {
    /// All NaNs have the same digest.
    fn digest(self) -> u64;

    /// The value, with any NaN replaced by one canonical NaN.
    #[inline]
    fn settled(self) -> Self {
        self
    }
}

macro_rules! digests {
    ($($integer:ty)*; $($wide:ty)*; $($float:ty)*) => {
        $(impl Digest for $integer {
            #[inline]
            fn digest(self) -> u64 {
                self as u64
            }
        })*
        $(impl Digest for $wide {
            #[inline]
            fn digest(self) -> u64 {
                mix((self >> 64) as u64, self as u64)
            }
        })*
        $(impl Digest for $float {
            #[inline]
            fn digest(self) -> u64 {
                self.settled().to_bits().into()
            }

            #[inline]
            fn settled(self) -> Self {
                // Work on the bits, since an optimiser may treat one NaN as any other.
                let is_nan = self.to_bits() << 1 > Self::INFINITY.to_bits() << 1;
                Self::from_bits(if is_nan { Self::NAN.to_bits() } else { self.to_bits() })
            }
        })*
    };
}

digests!(bool u8 i8 u16 i16 u32 i32 u64 i64; u128 i128; f32 f64);

#[inline]
fn mix(so_far: u64, next: u64) -> u64 {
    so_far.wrapping_mul(31).wrapping_add(next)
}

impl<T: Digest, const N: usize> Digest for [T; N] {
    #[inline]
    fn digest(self) -> u64 {
        (self.iter()).fold(0, |so_far, element| mix(so_far, element.digest()))
    }
}

impl<T: Digest> Digest for Option<T> {
    #[inline]
    fn digest(self) -> u64 {
        self.map_or(0, |inner| mix(1, inner.digest()))
    }
}

/// A seed's struct and enum, in the given representations.
#[cfg(feature = "arithmetic")]
macro_rules! composites {
    ($layout:tt $tag:tt $($field:ident $variant:ident $ty:ty,)*) => {
        #[derive(Clone, Copy)]
        #[repr $layout]
        struct Record { $($field: $ty),* }

        #[derive(Clone, Copy)]
        #[repr $tag]
        enum Choice { First, $($variant($ty),)* Last }

        impl Digest for Record {
            #[inline]
            fn digest(self) -> u64 {
                [$({ self.$field }.digest()),*].digest()
            }
        }

        impl Digest for Choice {
            #[inline]
            fn digest(self) -> u64 {
                match self {
                    Self::First => 1,
                    $(Self::$variant(inner) => {
                        mix(stringify!($variant).as_bytes()[1].into(), inner.digest())
                    })*
                    Self::Last => 2,
                }
            }
        }
    };
}

/// A copy of `N` elements from `start` on.
#[inline]
pub fn window<T: Copy, const N: usize>(array: &[T; 16], start: usize) -> [T; N] {
    *array[start..].first_chunk().unwrap()
}

/// A number, and then each sixteenth of the last until none is left: a loop with no known length.
pub struct Shrinking<T>(pub T);

impl<T: Copy + PartialEq + TryFrom<u8> + core::ops::Div<Output = T>> Iterator for Shrinking<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        let current = self.0;
        self.0 = current / T::try_from(16).ok()?;
        (self.0 != current).then_some(current)
    }
}

#[cfg(feature = "arithmetic")]
#[doc(hidden)]
#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
pub mod seeds {
    include!(concat!(env!("OUT_DIR"), "/seeds.rs"));
}

#[doc(hidden)]
#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
pub mod indexing {
    use warpsmith::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/indexing_kernels.rs"));
}
