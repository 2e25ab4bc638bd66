//! A library of GPU kernels in safe Rust.
//!
//! Each family of kernels is a module with a typed host API. [`KernelFamily`] names all but `attention`,
//! `matmul` and `nbody`.
//!
//! - `attention`: fused attention, on the tensor cores.
//! - [`broadphase`]: the boxes that overlap, and that rays meet.
//! - [`matmul`]: matrix multiply (GEMM), as in cuBLAS.
//! - [`md_force`]: molecular dynamics.
//! - [`nbody`]: gravity between all pairs of bodies.
//! - [`neural_compute`]: inference with dense neural networks.
//! - [`primitives`]: reduce, scan, select, histogram and sort, as in CUB and Thrust. Its other name is `grid_reduce`.
//! - [`rigid`]: spheres and boxes in contact.
//! - [`sdf_compute`]: signed distance fields of shapes and meshes, and sphere tracing.
//! - [`sph`]: fluids, as smoothed particles.
//!
//! # Features
//!
//! Each family has a Cargo feature of the same name, and all but `attention` are on by default. A build compiles
//! every kernel of the families that are on, so name only those that you use:
//!
//! ```toml
//! warpsmith-kernels = { git = "URL", default-features = false, features = ["primitives"] }
//! ```
//!
//! `broadphase` and `rigid` also export `glam`. The feature `sort` gives the module `primitives` with only its
//! sorts, and `sm80` adds the kernels of `matmul` that need compute capability 8.0.

#![no_std]
#![forbid(unsafe_code)]
// The list above links to families that a feature may leave out.
#![cfg_attr(not(feature = "default"), allow(rustdoc::broken_intra_doc_links))]

#[cfg(not(target_os = "cuda"))]
extern crate std;

#[cfg(feature = "attention")]
pub mod attention;
#[cfg(feature = "broadphase")]
pub mod broadphase;
#[cfg(any(feature = "broadphase", feature = "md_force", feature = "sph"))]
mod cell_sort;
#[cfg(not(target_os = "cuda"))]
#[allow(unused, reason = "some sets of features have no family with errors")]
mod error;
mod family;
#[cfg(feature = "matmul")]
#[doc(alias("blas", "cublas"))]
pub mod matmul;
#[cfg(feature = "md_force")]
pub mod md_force;
#[cfg(feature = "nbody")]
pub mod nbody;
#[cfg(any(feature = "md_force", feature = "sph"))]
#[cfg_attr(
    not(all(feature = "md_force", feature = "sph")),
    allow(dead_code, unused_imports, reason = "each of the two uses a part")
)]
mod neighbours;
#[cfg(feature = "neural_compute")]
pub mod neural_compute;
#[cfg(feature = "sort")]
#[doc(alias("cub", "thrust"))]
pub mod primitives;
#[cfg(feature = "rigid")]
pub mod rigid;
#[cfg(all(feature = "sort", not(target_os = "cuda")))]
mod scratch;
#[cfg(feature = "sdf_compute")]
pub mod sdf_compute;
#[cfg(feature = "sph")]
pub mod sph;
#[cfg(any(feature = "attention", feature = "sm80"))]
mod tile_io;
#[cfg(any(feature = "md_force", feature = "sdf_compute", feature = "sph"))]
mod triple;

pub use family::KernelFamily;
#[cfg(feature = "broadphase")]
pub use glam;
#[cfg(feature = "sort")]
pub use primitives as grid_reduce;
