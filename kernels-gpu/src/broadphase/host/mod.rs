//! The host's side: checks the boxes, keeps the memory, and launches.

mod bvh;
mod error;
mod grid;
mod pairs;
mod surveyor;

pub use bvh::Bvh;
pub use error::Error;
pub use grid::UniformGrid;
pub use pairs::Pairs;

/// The most boxes, or rays, of one call. Twice as many nodes or slots are still counted in 32 bits.
pub const MOST_BOXES: usize = 1 << 30;
