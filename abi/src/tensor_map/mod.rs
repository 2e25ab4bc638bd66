//! A tiled tensor map: how the tensor memory accelerator (TMA) of sm_90 finds a box of a tensor in global memory,
//! and how it lays the box out in shared memory.
//!
//! This file has the choices that a map offers, numbered as in `cuda.h`. On the host, a `Description` holds the
//! arguments of `cuTensorMapEncodeTiled`, `rules.rs` checks them, and `encoding.rs` packs them for the simulator.
//! `driver.rs` reads them from a call in C, and `panel.rs` chooses the box for a tile of a `#[kernel]`.

#[cfg(not(target_os = "cuda"))]
mod description;
#[cfg(not(target_os = "cuda"))]
mod driver;
#[cfg(not(target_os = "cuda"))]
mod encoding;
mod panel;
#[cfg(not(target_os = "cuda"))]
mod rules;

pub use panel::{panel_bytes, panel_swizzle};
#[cfg(not(target_os = "cuda"))]
pub use {description::Description, encoding::Field, rules::TensorMapError};

/// The size of an encoded map in bytes.
pub const SIZE: usize = 128;
/// The alignment that an encoded map needs.
pub const ALIGN: usize = 64;
/// The most dimensions that a tensor can have.
pub const MAX_RANK: usize = 5;
/// The most elements that a box can span along one dimension.
pub const MAX_BOX: u32 = 256;
/// The alignment of a tensor's address, of its strides and of a row of its box, in bytes.
pub const GLOBAL_ALIGN: u64 = 16;
/// The alignment that a box needs in shared memory.
pub const SHARED_ALIGN: usize = 128;

numbered! {
    /// The type of a tensor's elements.
    #[doc(alias = "CUtensorMapDataType")]
    Element {
        /// Any type of one byte, such as fp8.
        U8,
        /// `u16`.
        U16,
        /// `u32`.
        U32,
        /// `i32`.
        I32,
        /// `u64`.
        U64,
        /// `i64`.
        I64,
        /// `f16`.
        F16,
        /// `f32`.
        F32,
        /// `f64`.
        F64,
        /// `bf16`.
        Bf16,
        /// `f32`, whose subnormal values a reduction flushes to zero.
        F32Ftz,
        /// `f32`, which a load rounds to `tf32`.
        Tf32,
        /// `f32`, which a load rounds to `tf32`, and whose subnormal values a reduction flushes to zero.
        Tf32Ftz,
    }
}

numbered! {
    /// Whether the channels of an image are stored in groups, as in the layout NC/8HWC8.
    #[doc(alias = "CUtensorMapInterleave")]
    Interleave {
        /// No interleaving.
        None,
        /// In groups of 16 bytes.
        Bytes16,
        /// In groups of 32 bytes.
        Bytes32,
    }
}

numbered! {
    /// How the 16-byte chunks of a box are permuted in shared memory, to avoid bank conflicts.
    #[doc(alias = "CUtensorMapSwizzle")]
    Swizzle {
        /// No swizzle.
        None,
        /// Within each 32 bytes. The pattern repeats after 256 bytes.
        Bytes32,
        /// Within each 64 bytes. The pattern repeats after 512 bytes.
        Bytes64,
        /// Within each 128 bytes. The pattern repeats after 1024 bytes.
        Bytes128,
    }
}

numbered! {
    /// How much the L2 cache fetches from DRAM when a copy misses it.
    #[doc(alias = "CUtensorMapL2promotion")]
    L2Promotion {
        /// Only what was asked for.
        None,
        /// 64 bytes.
        Bytes64,
        /// 128 bytes.
        Bytes128,
        /// 256 bytes.
        Bytes256,
    }
}

numbered! {
    /// What a load gives for the elements of a box that are outside the tensor.
    #[doc(alias = "CUtensorMapFloatOOBfill")]
    Fill {
        /// Zero.
        Zero,
        /// A special NaN. The elements must be floats.
        Nan,
    }
}

impl Element {
    /// Its size in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 | Self::F32Ftz | Self::Tf32 | Self::Tf32Ftz => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether it is a floating-point type.
    pub const fn is_float(self) -> bool {
        self.code() >= Self::F16.code()
    }
}

impl Swizzle {
    /// The size in bytes of the span within which chunks are permuted, which is also the longest row that a box may
    /// have. Without a swizzle it is 16, the size of one chunk, and rows may be longer.
    pub const fn span(self) -> usize {
        16 << self.code()
    }

    /// Maps an unswizzled address in shared memory to its swizzled address. The mapping is its own inverse.
    #[inline(always)]
    pub const fn apply(self, address: u32) -> u32 {
        address ^ (address >> 3 & (self.span() as u32 - 16))
    }
}
