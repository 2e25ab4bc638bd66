//! Sorts items by their grid cell. Neighbour lists and the uniform grid are both built on this.
//!
//! The sort is stable, so a sum over a cell's items has the same bits on every run.

mod kernels;
#[cfg(not(target_os = "cuda"))]
mod sorter;

#[cfg(not(target_os = "cuda"))]
pub use sorter::CellSort;
