//! Sorts items by the cell that each is in, which is how every family here finds what is near what.
//!
//! The sort is stable, so a sum over a cell's items has the same bits on every run.

mod kernels;
#[cfg(not(target_os = "cuda"))]
mod sorter;

#[cfg(not(target_os = "cuda"))]
pub use sorter::CellSort;
