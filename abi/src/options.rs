//! The options on `#[kernel(..)]`.

#[cfg(not(target_os = "cuda"))]
use {
    alloc::vec::Vec,
    nanoserde::{DeBin, SerBin},
};

use crate::target::Target;

/// The options on `#[kernel(..)]`. A zero means that the option is not given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "cuda"), derive(SerBin, DeBin))]
#[repr(C)]
pub struct Options {
    /// The threads of a block.
    pub block: [usize; 3],
    /// The blocks of a cluster.
    pub cluster: [usize; 3],
    /// The most registers that a thread may use.
    pub registers: usize,
    /// The lowest target that the kernel asks for.
    pub target: Target,
    /// Whether all blocks run at once, so that they can wait for each other.
    pub cooperative: bool,
    /// Whether the kernel supports programmatic dependent launch: it may start before its predecessor has ended,
    /// and waits for the predecessor itself.
    pub dependent: bool,
    /// Whether a multiply and an add may be fused.
    pub fma: bool,
}

impl Options {
    /// The options of a plain `#[kernel]`.
    pub const NONE: Self = Self {
        block: [0; 3],
        cluster: [0; 3],
        registers: 0,
        target: Target::LOWEST,
        cooperative: false,
        dependent: false,
        fma: true,
    };

    /// The shape of a block, if the kernel fixes it.
    pub fn fixed_block(&self) -> Option<[usize; 3]> {
        (self.block[0] != 0).then_some(self.block)
    }

    /// The shape of a cluster, if the kernel runs in clusters.
    pub fn fixed_cluster(&self) -> Option<[usize; 3]> {
        (self.cluster[0] != 0).then_some(self.cluster)
    }

    /// The lowest target that has all that the options ask for.
    pub fn lowest_target(&self) -> Target {
        match self.dependent || self.fixed_cluster().is_some() {
            true => self.target.max(Target::Sm90),
            false => self.target,
        }
    }

    /// The register limit to give `ptxas`.
    ///
    /// If a register limit is too high for the declared block size, `ptxas` follows the limit, and the kernel could
    /// then never be launched. So the limit is lowered to what the block allows.
    ///
    /// When a launch's block is too large for a kernel's registers, the runtime loads the kernel again with fewer.
    /// That would duplicate a writable `static`, so a kernel that has one must fit any block from the start.
    pub fn register_limit(&self, has_writable_static: bool) -> Option<usize> {
        const LARGEST_BLOCK: usize = 1024;
        let asked = (self.registers != 0).then_some(self.registers);
        match self.fixed_block() {
            Some([x, y, z]) => asked.map(|asked| asked.min(registers_for_block(x * y * z))),
            None if has_writable_static => {
                Some(registers_for_block(LARGEST_BLOCK).min(asked.unwrap_or(usize::MAX)))
            }
            None => asked,
        }
    }
}

/// The most registers that each thread of a block this large can have, on any GPU.
pub const fn registers_for_block(threads: usize) -> usize {
    // A block's warps are spread over four schedulers. Each scheduler has 512 registers for each lane, and
    // allocates them in multiples of eight.
    let registers = 512 / threads.div_ceil(4 * 32) / 8 * 8;
    if registers > 255 { 255 } else { registers }
}
