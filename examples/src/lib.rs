//! The examples' own kernels, and what their programs share. Each program is a folder in `src/bin/`.
//!
//! Reading order: [`program`] is the frame of each program, [`memory`] sees that its job fits, and [`stopwatch`]
//! times it. [`text`], [`sheet`] and [`table`] read its input, [`picture`], [`spheres`] and [`vtk`] make its
//! files, and [`output`] writes them safely. [`lbm`], [`cg`], [`monte_carlo`] and [`procmine`] are jobs with
//! kernels of their own, each behind the feature that is named after its program.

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
