//! The kernels behind the primitives. They are public so that a `no_std` library can precompile them for its own
//! types, with `warpsmith::instances!`.
//!
//! [`Workspace`](super::Workspace) launches them, with the grid and the zeroed `status` that each needs.

#[cfg(feature = "primitives")]
mod binning;
#[cfg(feature = "primitives")]
pub(super) mod compaction;
pub(super) mod counting;
pub(super) mod digits;
#[cfg(feature = "primitives")]
pub(super) mod grouping;
#[cfg(feature = "primitives")]
pub(super) mod reduction;
#[cfg(feature = "primitives")]
pub(super) mod scanning;
pub(super) mod sorting;

#[cfg(feature = "primitives")]
pub use binning::histogram;
#[cfg(feature = "primitives")]
pub use compaction::compact;
#[cfg(feature = "primitives")]
pub use grouping::reduce_by_key;
#[cfg(feature = "primitives")]
pub use reduction::{reduce, reduce_segments};
#[cfg(feature = "primitives")]
pub use scanning::scan;

pub use super::columns::Columns;
#[cfg(not(target_os = "cuda"))]
pub use super::columns::ColumnsArguments;
