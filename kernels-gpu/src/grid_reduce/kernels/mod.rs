//! The kernels, for `warpsmith::instances!` to compile for your own types.
//!
//! [`Workspace`](super::Workspace) launches them, with the grid and the zeroed `status` that each needs.

pub(super) mod compaction;
pub(super) mod counting;
pub(super) mod grouping;
pub(super) mod reduction;
pub(super) mod scanning;
pub(super) mod sorting;

pub use compaction::compact;
pub use counting::histogram;
pub use grouping::reduce_by_key;
pub use reduction::{reduce, reduce_segments};
pub use scanning::scan;

pub use super::columns::Columns;
#[cfg(not(target_os = "cuda"))]
pub use super::columns::ColumnsArguments;
