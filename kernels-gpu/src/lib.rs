//! A library of GPU kernels in safe Rust.
//!
//! Each family is a folder, with its kernels in `kernels.rs` and a typed host API beside them:
//!
//! - [`nbody`]: gravity between all pairs of bodies.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
extern crate std;

pub mod nbody;
