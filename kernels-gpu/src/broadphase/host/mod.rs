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

/// The most boxes or rays that one call takes. The tree's nodes and the grid's slots are twice as many, and
/// must be indexed in 32 bits.
pub const MOST_BOXES: usize = 1 << 30;
