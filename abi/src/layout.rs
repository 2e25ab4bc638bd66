//! A type's layout as numbers, so that the two builds of a kernel can be compared.

#[cfg(not(target_os = "cuda"))]
use {
    alloc::vec::Vec,
    nanoserde::{DeBin, SerBin},
};

/// What the host and the GPU must agree on about a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "cuda"), derive(SerBin, DeBin))]
#[repr(C)]
pub struct Layout {
    /// The size in bytes.
    pub size: usize,
    /// The alignment in bytes.
    pub align: usize,
    /// A hash of the names, offsets and types of the fields, to any depth.
    pub fingerprint: u64,
}

// The constants of 64-bit FNV-1a, which is short enough to be a `const fn`.
const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0100_0000_01b3;

impl Layout {
    /// The layout of `T`, told apart from others of its size by `name`.
    pub const fn of<T>(name: &str) -> Self {
        Self {
            size: size_of::<T>(),
            align: align_of::<T>(),
            fingerprint: FNV_OFFSET,
        }
        .tagged(name)
    }

    /// Adds a field to the fingerprint.
    pub const fn with_field(self, name: &str, offset: usize, field: Layout) -> Self {
        self.tagged(name)
            .hash(&(offset as u64).to_le_bytes())
            .hash(&(field.size as u64).to_le_bytes())
            .hash(&field.fingerprint.to_le_bytes())
    }

    /// Adds a word to the fingerprint.
    pub const fn tagged(self, tag: &str) -> Self {
        self.hash(tag.as_bytes()).hash(&[0xff])
    }

    const fn hash(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.fingerprint = (self.fingerprint ^ *byte as u64).wrapping_mul(FNV_PRIME);
            bytes = rest;
        }
        self
    }
}
