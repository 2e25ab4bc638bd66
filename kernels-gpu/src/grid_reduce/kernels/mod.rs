//! The kernels, for a `no_std` library to ship for its own types with `warpsmith::instances!`.
//!
//! [`Workspace`](super::Workspace) launches them, with the grid and the zeroed `status` that each needs.

#[cfg(feature = "grid_reduce")]
mod binning;
#[cfg(feature = "grid_reduce")]
pub(super) mod compaction;
pub(super) mod counting;
pub(super) mod digits;
#[cfg(feature = "grid_reduce")]
pub(super) mod grouping;
#[cfg(feature = "grid_reduce")]
pub(super) mod reduction;
#[cfg(feature = "grid_reduce")]
pub(super) mod scanning;
pub(super) mod sorting;

#[cfg(feature = "grid_reduce")]
pub use binning::histogram;
#[cfg(feature = "grid_reduce")]
pub use compaction::compact;
#[cfg(feature = "grid_reduce")]
pub use grouping::reduce_by_key;
#[cfg(feature = "grid_reduce")]
pub use reduction::{reduce, reduce_segments};
#[cfg(feature = "grid_reduce")]
pub use scanning::scan;

pub use super::columns::Columns;
#[cfg(not(target_os = "cuda"))]
pub use super::columns::ColumnsArguments;
