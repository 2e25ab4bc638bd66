//! The applications' own kernels, and the host code that their programs share.
//!
//! Start at a program's `main.rs`, in `src/bin/`. It says where the program's kernels are, and begins with its step loop.
//! Four programs have their kernels here, each behind the feature that is named after the program: [`lbm`], [`cg`],
//! [`monte_carlo`] and [`procmine`]. The other six use `warpsmith-kernels`.
//!
//! The rest of this crate is ordinary host code, in `src/host/`. [`program`] shows progress and prints the report,
//! [`memory`] checks that a job fits, and [`stopwatch`] times it. [`text`], [`sheet`] and [`table`] read input files.
//! [`picture`], [`spheres`] and [`vtk`] make output files, and [`output`] writes them safely.

#![cfg_attr(target_os = "cuda", no_std)]
#![forbid(unsafe_code)]
// The text above links to modules that a feature may leave out.
#![cfg_attr(not(feature = "default"), allow(rustdoc::broken_intra_doc_links))]

#[cfg(feature = "cg")]
pub mod cg;
#[cfg(not(target_os = "cuda"))]
mod host;
#[cfg(feature = "lbm")]
pub mod lbm;
#[cfg(feature = "monte-carlo")]
pub mod monte_carlo;
#[cfg(feature = "procmine")]
pub mod procmine;

#[cfg(not(target_os = "cuda"))]
pub use host::*;
