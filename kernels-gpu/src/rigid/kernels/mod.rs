//! The kernels of a step, in the order in which they run.

pub mod collision;
pub mod colouring;
pub mod solver;

pub mod motion;

/// The threads of a block. This gives each scheduler two warps, and still lets a thread have 255 registers.
pub const THREADS: usize = 256;
