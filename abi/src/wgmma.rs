//! The options of a `wgmma` matrix product. The device library chooses them, and the compiler turns them into
//! instructions.

/// The threads of a warp group.
pub const GROUP_THREADS: u32 = 128;
/// The depth (K) of one `wgmma` instruction, in bytes of a factor.
pub const STEP_BYTES: usize = 32;
/// The maximum number of `wgmma` instructions in one product.
pub const MOST_STEPS: usize = 16;

numbered! {
    /// The type of a factor's elements.
    Format {
        /// `f16`.
        F16,
        /// `bf16`.
        Bf16,
        /// `f32`, of which only the upper 19 bits are read.
        Tf32,
        /// fp8 with four bits of exponent.
        E4m3,
        /// fp8 with five bits of exponent.
        E5m2,
    }
}

numbered! {
    /// Where a factor is.
    Factor {
        /// In registers, which is possible only for the left factor.
        Registers,
        /// In shared memory, with the product's depth contiguous.
        KMajor,
        /// In shared memory, with its other axis contiguous.
        MnMajor,
    }
}

impl Format {
    /// Its name in PTX, and the size of an element in bytes.
    pub const fn name_and_size(self) -> (&'static str, usize) {
        match self {
            Self::F16 => ("f16", 2),
            Self::Bf16 => ("bf16", 2),
            Self::Tf32 => ("tf32", 4),
            Self::E4m3 => ("e4m3", 1),
            Self::E5m2 => ("e5m2", 1),
        }
    }

    /// Whether the two formats can be multiplied: they are equal, or both are fp8.
    pub const fn goes_with(self, other: Self) -> bool {
        self.code() == other.code() || self.name_and_size().1 + other.name_and_size().1 == 2
    }
}
