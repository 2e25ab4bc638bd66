//! The kernels of a step, in the order in which they run.

pub mod collision;
pub mod colouring;
pub mod solver;

pub mod motion;

/// The threads of a block. Two warps for each scheduler, and each thread may have all its registers.
pub const THREADS: usize = 256;
