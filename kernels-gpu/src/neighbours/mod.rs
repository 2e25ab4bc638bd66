//! Neighbour lists: for each point, the points within a given radius. Molecular dynamics and SPH sum over
//! them.
//!
//! Reading order: `space` is the arithmetic of points, and `lattice` cuts space into cells. On the host,
//! [`Bins`] puts points in the order of their cells, and [`List`] searches those.

#[cfg(not(target_os = "cuda"))]
mod host;
mod kernels;
mod lattice;
mod space;

#[cfg(not(target_os = "cuda"))]
pub use host::{Bins, Compiled, List, unsorted};
pub use kernels::Lists;
#[cfg(not(target_os = "cuda"))]
pub use lattice::Lattice;
pub use space::{Point, Real, Space, joined, place};

pub use crate::triple::{Triple, dot};
